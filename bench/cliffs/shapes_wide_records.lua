-- Records with more fields than a shared shape may have.
local scale = tonumber((...)) or 1

local source = { "local record = {}" }
for i = 1, 110 do source[#source + 1] = ("record.column%d = %d"):format(i, i) end
local build = load(table.concat(source, "\n") .. " return record")
local kept, sum = {}, 0
for i = 1, 10000 * scale do
  kept[i % (2000 * scale) + 1] = build()
  sum = sum + kept[2].column110
end
print(sum)
