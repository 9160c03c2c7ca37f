-- Appending to an array whose table also has integer keys further on.
local scale = tonumber((...)) or 1

local sum = 0
for _ = 1, 40 * scale do
  local cells = { [100] = 0 }
  for far = 1, 20 do cells[far * 1000000] = far end
  for i = 1, 100000 do cells[i] = i end
  sum = sum + cells[100000]
end
print(sum)
