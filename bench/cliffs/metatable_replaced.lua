-- Objects that are given one new metatable after another.
local scale = tonumber((...)) or 1

local objects, sum = {}, 0
for i = 1, 1000 do objects[i] = { a = 1, b = 2, c = 3, d = i } end
for turn = 1, 300 * scale do
  for _, object in ipairs(objects) do
    setmetatable(object, { __index = { turn = turn } })
    sum = sum + object.turn + object.d
  end
end
print(sum)
