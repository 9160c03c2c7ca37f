-- Each level of a deep stack is found, however the stack has changed since the last walk.
local descend

---@param depth integer
---@param work function
local function through_varargs(depth, work, ...) descend(depth - 1, work) end

---@param depth integer
---@param work function
local function through_pcall(depth, work) assert(pcall(descend, depth - 1, work)) end

local forwarder = setmetatable({}, { __index = function(_, job) descend(job[1], job[2]) end })

-- The depths of the `descend` frames under way, and which way they go down.
local depths, style = {}, 0

---@param depth integer
---@param work function
function descend(depth, work)
  depths[#depths + 1] = depth
  if depth <= 0 then
    work()
  elseif (depth + style) % 7 == 0 then
    through_varargs(depth, work, 1, 2, 3)
  elseif (depth + style) % 41 == 0 then
    through_pcall(depth, work)
  elseif (depth + style) % 43 == 0 then
    local _ = forwarder[{ depth - 1, work }]
  else
    descend(depth - 1, work)
  end
  depths[#depths] = nil
end

local FIRST_LINE = debug.getinfo(descend, "S").linedefined

-- Walks up and then down, and compares with `depths`.
local function check()
  local levels, level = {}, 2
  while debug.getinfo(level, "f") do
    if debug.getinfo(level, "f").func == descend then levels[#levels + 1] = level end
    level = level + 1
  end
  assert(#levels == #depths and not debug.getinfo(level + 100))
  for index = #levels, 1, -1 do
    local _, depth = debug.getlocal(levels[index], 1)
    assert(depth == depths[#depths + 1 - index])
    assert((debug.getinfo(levels[index], "l").currentline == FIRST_LINE + 3) == (depth <= 0))
  end
end

for _, depth in ipairs { 0, 3, 6, 30, 62, 63, 64, 65, 130, 700, 20, 300 } do
  for _ = 1, 3 do
    style = style + 1
    descend(depth, check)
  end
end

-- The stack grows and shrinks above frames that stay, in a loop that gets hot.
descend(150, function()
  for round = 1, 120 do descend(round * 7 % 40, check) end
end)

do -- Each coroutine has landmarks of its own, and may be walked from outside.
  ---@param depth integer
  local function sink(depth)
    if depth == 0 then coroutine.yield() else sink(depth - 1) end
  end
  local threads = {}
  for index = 1, 3 do
    threads[index] = coroutine.create(function()
      for depth = 100 * index, 0, -30 do sink(depth) end
    end)
  end
  for round = 0, 3 do
    for index, thread in ipairs(threads) do
      assert(coroutine.resume(thread))
      local deepest = 100 * index - 30 * round
      for level = deepest + 1, 1, -1 do assert(select(2, debug.getlocal(thread, level, 1)) == level - 1) end
      assert(debug.getinfo(thread, deepest + 2) and not debug.getinfo(thread, deepest + 3))
    end
  end
end
