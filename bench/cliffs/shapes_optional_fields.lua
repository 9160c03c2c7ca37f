-- Records that each have another subset of many optional fields.
local scale = tonumber((...)) or 1

local source = { "local record, wanted = {}, ..." }
for i = 0, 29 do source[#source + 1] = ("if wanted >> %d & 1 == 1 then record.option%d = %d end"):format(i, i, i) end
local build = load(table.concat(source, "\n") .. " return record")
local kept, sum, seed = {}, 0, 1
for i = 1, 40000 * scale do
  seed = seed * 48271 % 2147483647
  local record = build(seed)
  kept[i % (10000 * scale) + 1] = record
  sum = sum + (record.option1 or 0) + (record.option29 or 0)
end
print(sum)
