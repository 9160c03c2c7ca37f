-- A large map of integer keys in order, too sparse for the array part.
local scale = tonumber((...)) or 1

local size, map, sum = 200000 * scale, {}, 0
for i = 1, size do map[1000 + 5 * i] = i end
for _ = 1, 3 do
  for key = 1, 5 * size do sum = sum + (map[key] or 0) end
end
print(sum)
