-- More shapes at one field access than any cache holds.
local scale = tonumber((...)) or 1

local records, sum = {}, 0
for i = 1, 6000 do records[i] = load(("return { own%d = 0, size = %d }"):format(i, i))() end
for _ = 1, 300 * scale do
  for i = 1, #records do
    local record = records[i]
    record.size = record.size + (record.bonus or 1)
  end
end
for _, record in ipairs(records) do sum = sum + record.size end
print(sum)
