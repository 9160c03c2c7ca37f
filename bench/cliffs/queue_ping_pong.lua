-- A queue that never holds more than one element, so that its dictionary is compacted all the time.
local scale = tonumber((...)) or 1

local queue, sum = {}, 0
for i = 2, 2500000 * scale do
  queue[i] = i
  sum = sum + queue[i]
  queue[i] = nil
end
print(sum)
