-- Inherited fields that keep changing, so that nothing about them can be cached.
local scale = tonumber((...)) or 1

local base = { level = 0 }
base.__index = base
local middle = setmetatable({}, base)
middle.__index = middle
local objects, sum = {}, 0
for i = 1, 50 do objects[i] = setmetatable(load(("return { own%d = true }"):format(i))(), middle) end
for turn = 1, 40000 * scale do
  base.level = turn
  for i = 1, #objects do sum = sum + objects[i].level end
end
print(sum)
