-- A dictionary that was once large, and is then walked again and again with few keys left.
local scale = tonumber((...)) or 1

local map, sum = {}, 0
for i = 1, 50000 * scale do map[-i] = i end
for i = 1, 50000 * scale do map[-i] = i % (5000 * scale) == 0 and i or nil end
for _ = 1, 200 do
  for _, value in pairs(map) do sum = sum + value end
end
print(sum)
