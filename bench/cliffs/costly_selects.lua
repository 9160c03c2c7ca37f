-- Selects, when the way that is seldom taken does slow arithmetic.
local scale = tonumber((...)) or 1

local total = 1.5
for index = 1, 5000000 * scale do
  if index < 3000 and index % 2 == 0 then total = total % 1000.5 / 7 % 3.1 / 3 / 5 + 1000 else total = total + 1 end
end
print(total)
