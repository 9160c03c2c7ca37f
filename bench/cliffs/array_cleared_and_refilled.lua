-- An array of numbers that is cleared from the front and filled again, far below its room.
local scale = tonumber((...)) or 1

local buffer, sum = {}, 0
for i = 1, 100000 * scale do buffer[i] = i end
for i = 1, #buffer do buffer[i] = nil end
for turn = 1, 300000 * scale do
  for i = 1, 4 do buffer[i] = turn end
  for i = 1, 4 do sum, buffer[i] = sum + buffer[i], nil end
end
print(sum)
