-- Arrays that are filled from the end or by strides, and so begin as dictionaries.
local scale = tonumber((...)) or 1

local size, sum = 100000 * scale, 0
for _ = 1, 4 do
  local backwards, strided = {}, {}
  for i = size, 1, -1 do backwards[i] = i end
  for first = 1, 10 do
    for i = first, size, 10 do strided[i] = i end
  end
  sum = sum + #backwards + #strided
end
print(sum)
