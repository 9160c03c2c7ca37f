-- A growing queue of young objects, in an old table that also has its ends as fields.
local scale = tonumber((...)) or 1

local queue, sum = { first = 1, last = 0 }, 0
for i = 1, 200000 * scale do
  for _ = 1, i % 2 + 1 do
    queue.last = queue.last + 1
    queue[queue.last] = { cost = i }
  end
  sum = sum + queue[queue.first].cost
  queue[queue.first] = nil
  queue.first = queue.first + 1
end
print(sum)
