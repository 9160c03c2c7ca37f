-- One constructor whose first tables are lists of integers, and whose later ones hold one string.
local scale = tonumber((...)) or 1

local lists = {}
for i = 1, 300000 * scale do
  local list = {}
  if i <= 100 then
    for index = 1, 12 do list[index] = index end
  else
    list[1] = "only"
  end
  lists[i] = list
end
print(#lists)
