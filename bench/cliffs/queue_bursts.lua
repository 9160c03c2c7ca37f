-- A queue that is filled and emptied in turn, and never starts again at 1.
local scale = tonumber((...)) or 1

local queue, head, tail, sum = {}, 1, 0, 0
for round = 1, 20 do
  for i = 1, 5000 * scale * round do
    tail = tail + 1
    queue[tail] = i
  end
  while head <= tail do
    sum = sum + queue[head]
    queue[head] = nil
    head = head + 1
  end
end
print(sum)
