-- The remembered set, when new objects are stored all over a large old heap.
local scale = tonumber((...)) or 1

local rows = {}
for index = 1, 500 do
  rows[index] = {}
  for column = 1, 200 do rows[index][column] = false end
end
local seed = 1
for index = 1, 300000 * scale do
  seed = (seed * 1103515245 + 12345) % 2147483648
  rows[seed // 256 % 500 + 1][seed // 131072 % 200 + 1] = { index }
end
print(seed)
