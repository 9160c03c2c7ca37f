-- Objects that each have a metatable that indexes itself, and that gain their fields afterwards.
local scale = tonumber((...)) or 1

local objects, sum = {}, 0
for i = 1, 40000 * scale do
  local own = { rank = i }
  own.__index = own
  local object = setmetatable({}, own)
  object.a, object.b, object.c, object.d, object.e, object.f, object.g, object.h = i, 2, 3, 4, 5, 6, 7, 8
  objects[i] = object
end
for _ = 1, 20 do
  for _, object in ipairs(objects) do sum = sum + object.rank + object.h end
end
print(sum)
