-- A class that can have no shape, because it also has keys that are not names.
local scale = tonumber((...)) or 1

local class, sum = {}, 0
for i = 1, 500 do class["constant" .. i] = i end
class[print], class.__index = true, class
local objects = {}
for i = 1, 50 do objects[i] = setmetatable(load(("return { own%d = true }"):format(i))(), class) end
for _ = 1, 50000 * scale do
  for i = 1, #objects do sum = sum + objects[i].constant9 end
end
print(sum)
