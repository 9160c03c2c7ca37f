-- Many small sets, each of which has had more members than it has.
local scale = tonumber((...)) or 1

local sets, count = {}, 0
for i = 1, 40000 * scale do sets[i] = {} end
for member = 1, 20 do
  for _, set in ipairs(sets) do set[-member], set[1 - member] = true, nil end
end
for _, set in ipairs(sets) do count = count + (set[-20] and 1 or 0) end
print(count)
