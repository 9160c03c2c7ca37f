-- What Lua 5.5 changes in __close, __pairs, __call and errors.
local PASSES = 400

-- Only an error gives __close a second argument.
local seen
local guard = setmetatable({}, { __close = function(...) seen = table.pack(...) end })
for pass = 1, PASSES do
  local fails = pass % 150 == 0
  assert(pcall(function()
    local held <close> = guard
    if fails then error("stop", 0) end
  end) ~= fails)
  assert(seen.n == (fails and 2 or 1) and seen[2] == (fails and "stop" or nil))
end

-- The fourth result of __pairs is closed. The loop begins to have one when it is hot.
local closed, closing = 0, nil
local counter = setmetatable({}, { __close = function() closed = closed + 1 end })
local list = setmetatable({}, { __pairs = function() return next, { 1, 2, 3 }, nil, closing end })
for pass = 1, PASSES do
  closing = pass > 300 and counter or nil
  local total = 0
  for _, value in pairs(list) do
    total = total + value
    if pass % 2 == 0 then break end
  end
  assert(total == (pass % 2 == 0 and 1 or 6) and closed == math.max(0, pass - 300))
end
assert(select("#", pairs {}) == 4)

local function chain(length)
  local callee = function(...) return select("#", ...), debug.getinfo(1, "t").extraargs end
  for _ = 1, length do callee = setmetatable({}, { __call = callee }) end
  return callee
end
local short, longest, too_long = chain(2), chain(15), chain(16)
for pass = 1, PASSES do
  local is_ok, count, extra = pcall(function()
    local count, extra = (pass == 300 and longest or pass == 350 and too_long or short)("x")
    return count, extra
  end)
  assert(is_ok == (pass ~= 350))
  assert(is_ok and extra == (pass == 300 and 15 or 2) and count == extra + 1 or count:find "'__call' chain too long")
end

for pass = 1, PASSES do
  local _, problem = pcall(error, pass < 300 and pass or nil)
  assert(problem == (pass < 300 and pass or "<no error object>"))
end

-- A coroutine can close itself, and then does not go on.
for pass = 1, PASSES do
  local reached = false
  closed = 0
  local thread = coroutine.create(function()
    local held <close> = counter
    if pass > 300 then pcall(coroutine.close) end
    reached = true
  end)
  assert(coroutine.resume(thread) and coroutine.status(thread) == "dead" and closed == 1 and reached == (pass <= 300))
end
assert(select(2, pcall(coroutine.close)):find "cannot close main thread")
