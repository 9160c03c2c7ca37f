-- An array that gains two elements at its end for each that is cleared at its head.
local scale = tonumber((...)) or 1

local queue, head, tail, sum = {}, 1, 0, 0
for i = 1, 1000000 * scale do
  queue[tail + 1], queue[tail + 2] = i, i
  tail = tail + 2
  sum = sum + queue[head]
  queue[head] = nil
  head = head + 1
end
print(sum)
