-- More classes at one inherited field than the state's cache holds.
local scale = tonumber((...)) or 1

local base = { weight = 1 }
base.__index = base
local objects, sum = {}, 0
for i = 1, 5000 do
  local class = setmetatable({ rank = i }, base)
  class.__index = class
  objects[i] = setmetatable({ id = i }, class)
end
for _ = 1, 250 * scale do
  for i = 1, #objects do sum = sum + objects[i].rank + objects[i].weight end
end
print(sum)
