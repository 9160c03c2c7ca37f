-- Arrays of numbers whose last element makes them convert.
local scale = tonumber((...)) or 1

local count = 0
for _ = 1, 4000 * scale do
  local row = {}
  for i = 1, 1000 do row[i] = i end
  row[1001] = "end"
  count = count + #row
end
print(count)
