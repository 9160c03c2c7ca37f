-- A queue that gains a little more than it loses, so that it is mostly cleared and yet ever longer.
local scale = tonumber((...)) or 1

local queue, head, tail, sum = {}, 1, 0, 0
for i = 1, 1000000 * scale do
  for _ = 1, i % 10 == 0 and 2 or 1 do
    tail = tail + 1
    queue[tail] = i
  end
  sum = sum + queue[head]
  queue[head] = nil
  head = head + 1
end
print(sum)
