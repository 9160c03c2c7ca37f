-- A stack that was once long, and now takes a value of another type each time that it is empty.
local scale = tonumber((...)) or 1

local stack, values, count = {}, { 1, true, 2.5, false }, 0
for i = 1, 100000 * scale do stack[i] = i end
for i = #stack, 1, -1 do stack[i] = nil end
for i = 1, 1500000 * scale do
  stack[1] = values[i % 4 + 1]
  count = count + #stack
  stack[1] = nil
end
print(count)
