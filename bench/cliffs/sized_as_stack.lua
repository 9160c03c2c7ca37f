-- Tables that were given a size, and are then used as stacks well below it.
local scale = tonumber((...)) or 1

local items, sum = {}, 0
for i = 1, 1000 do items[i] = "item" end
for _ = 1, 300 * scale do
  local stack = { table.unpack(items) }
  while #stack > 0 do stack[#stack] = nil end
  for _ = 1, 900 do table.insert(stack, "again") end
  sum = sum + #stack
end
print(sum)
