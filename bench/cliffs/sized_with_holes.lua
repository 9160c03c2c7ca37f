-- `#` and `table.unpack` of tables that were given a size and end in nils, so that each searches.
local scale = tonumber((...)) or 1

local items, sum = {}, 0
for i = 1, 100 do items[i] = "item" end
local sparse = { table.unpack(items, 1, 200) }
for i = 1, 1000000 * scale do
  local short = { i, "b", nil, nil }
  sum = sum + #sparse + #short
end
print(sum)
