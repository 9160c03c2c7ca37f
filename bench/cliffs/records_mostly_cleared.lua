-- Records that have had many fields, and are walked when few are left.
local scale = tonumber((...)) or 1

local source = { "local record = {}" }
for i = 1, 90 do source[#source + 1] = ("record.field%d = %d"):format(i, i) end
local record, sum = load(table.concat(source, "\n") .. " return record")(), 0
for i = 1, 60 do record["field" .. i] = nil end
for _ = 1, 1500000 * scale do
  if next(record) then sum = sum + 1 end
end
print(sum)
