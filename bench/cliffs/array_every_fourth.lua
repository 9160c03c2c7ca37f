-- Arrays with the longest holes that the array part takes.
local scale = tonumber((...)) or 1

local rows = {}
for row = 1, 1000 * scale do
  local cells = {}
  for i = 1, 16 do cells[i] = i end
  for i = 20, 4200, 4 do cells[i] = i end
  rows[row] = cells
end
print(#rows)
