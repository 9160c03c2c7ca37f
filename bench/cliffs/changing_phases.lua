-- Copies of a loop, when it changes its way every few thousand passes.
local scale = tonumber((...)) or 1

local values = { 1, 2.5, "3", 4, 5.5, true }
local total = 0
for index = 1, 1000000 * scale do
  local value = values[index // 3000 % #values + 1]
  if math.type(value) then total = total + value elseif value == true then total = total - 1 else total = total + #value end
end
print(total)
