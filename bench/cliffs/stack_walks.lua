-- The landmarks of a stack, if it is walked at random levels, in several coroutines, and keeps changing.
local scale = tonumber((...)) or 1

local total = 0

---@param depth integer
---@param work function
local function sink(depth, work)
  if depth == 0 then work() else sink(depth - 1, work) end
end

local function look_far() total = total + debug.getinfo(total % 500 + 500, "l").currentline end

local walkers = {}
for index = 1, 3 do
  walkers[index] = coroutine.wrap(function()
    sink(1000, function()
      while true do
        look_far()
        sink(80, look_far)
        coroutine.yield()
      end
    end)
  end)
end
for round = 1, 12000 * scale do walkers[round % 3 + 1]() end
print(total)
