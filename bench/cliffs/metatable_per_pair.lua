-- Classes that have only two objects each, so that their shapes are hardly shared.
local scale = tonumber((...)) or 1

local objects, sum = {}, 0
for i = 1, 20000 * scale do
  local class = { rank = i }
  class.__index = class
  for _ = 1, 2 do
    local object = setmetatable({}, class)
    object.a, object.b, object.c, object.d, object.e, object.f, object.g, object.h = i, 2, 3, 4, 5, 6, 7, 8
    objects[#objects + 1] = object
  end
end
for _ = 1, 20 do
  for _, object in ipairs(objects) do sum = sum + object.rank + object.h end
end
print(sum)
