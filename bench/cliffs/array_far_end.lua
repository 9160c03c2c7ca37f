-- A key well past the end of an array that is set and cleared, beside other integer keys.
local scale = tonumber((...)) or 1

local size, cells, count = 2000 * scale, {}, 0
for i = 1, size + 1 do cells[i] = "cell" end
for i = 1, 1024 do cells[1000000 * i] = "far" end
for _ = 1, 2000000 * scale do
  cells[size + 30] = "mark"
  if cells[size + 30] then count = count + 1 end
  cells[size + 30] = nil
end
print(count)
