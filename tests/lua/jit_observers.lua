-- What looks at or changes a frame from outside must see compiled and inlined code as if it were interpreted.
local PASSES = 400

local function local_named(level, wanted)
  for index = 1, 255 do
    local name, value = debug.getlocal(level + 1, index)
    if name == wanted then return index, value end
  end
end

do -- A caller's variable, and a table that was never allocated, are changed from two inlined calls down.
  local function meddle(i)
    if i % 100 ~= 0 then return end
    local _, box = local_named(3, "box")
    box.size = -box.size
    debug.setlocal(3, local_named(3, "step"), 0.5)
  end
  local function relay(i) meddle(i) return i end
  local sum = 0
  for i = 1, PASSES do
    local box, step = { size = i }, 1
    relay(i)
    sum = sum + box.size + step
  end
  assert(sum == 80200 - 2000 + 398 and math.type(sum) == "float", sum)
end

do -- A variable that no code assigns is a constant, until the debug library assigns it from either side.
  local scale = 2
  local function scaled(n) return n * scale end
  local sum = 0
  for i = 1, PASSES do
    if i == 201 then debug.setupvalue(scaled, 1, 3) end
    if i == 301 then debug.setlocal(1, local_named(1, "scale"), 5) end
    sum = sum + scaled(1) + scale
  end
  assert(sum == 2 * (400 + 300 + 500), sum)
end

do -- A finalizer changes a constant of the loop that is waiting for it.
  Settings = { done = false }
  setmetatable({}, { __gc = function() Settings.done = true end })
  local function wait() while not Settings.done do local _ = { 1 } end end
  wait()
end

do -- A weak value goes while a loop holds only the table.
  local weak = setmetatable({ key = {} }, { __mode = "v" })
  while weak.key do local _ = {} end
end

do -- A metamethod replaces itself, and the callee that it is inlined beside, half way through an expression.
  local Class = {}
  function Class.weight() return 1 end
  local object = setmetatable({}, Class)
  function Class.__add(_, i)
    if i == 250 then Class.weight, Class.__add = function() return 100 end, function() return 10 end end
    return 0
  end
  local sum = 0
  for i = 1, PASSES do sum = sum + Class.weight() + (object + i) + Class.weight() end
  assert(sum == 249 * 2 + 101 + 150 * 210, sum)
end

do -- A suspended coroutine is in code whose constant changes before it is resumed.
  Limit = 1
  local function give(...) return coroutine.yield(...) end
  local counter = coroutine.wrap(function() while true do give(Limit + (give(0) or 0) + Limit) end end)
  for i = 1, PASSES do
    counter()
    if i == 300 then Limit = 2 end
    assert(counter(0) == (i < 300 and 2 or i == 300 and 3 or 4))
  end
end

do -- An error leaves inlined frames with varargs and shared variables, and the handler sees them all.
  local function fail(i, ...) if i % 50 == 0 then error(select("#", ...)) end return ... end
  local function handler(count) return count + select(2, local_named(3, "i")) + select(2, debug.getlocal(3, -2)) end
  local seen = 0
  for i = 1, PASSES do
    local progress = 0
    local is_done, result = xpcall(function() progress = 1 local first = fail(i, 7, 8) progress = 2 return first end, handler)
    assert(progress == (is_done and 2 or 1))
    seen = seen + result
  end
  assert(seen == 392 * 7 + 8 * 10 + 1800, seen)
end

do -- Recursion in compiled code overflows the stack, again and again, with a variable to close at the bottom.
  local closed = 0
  local closer = setmetatable({}, { __close = function() closed = closed + 1 end })
  local function dive(n, ...) return 1 + dive(n + 1, ...) end
  for size = 0, 2 do
    local _, problem = pcall(function() local _ <close> = closer dive(1, table.unpack({}, 1, size * 30)) end)
    assert(problem:find("stack overflow"))
  end
  assert(closed == 3)
end

do -- A hook on another coroutine is set while that one waits inside compiled code.
  local thread = coroutine.create(function()
    while true do
      coroutine.yield()
    end
  end)
  local lines = 0
  for i = 1, PASSES do
    if i == 301 then debug.sethook(thread, function() lines = lines + 1 end, "l") end
    coroutine.resume(thread)
  end
  assert(lines == 100, lines)
end
