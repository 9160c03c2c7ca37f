-- The bet that objects die young: each of these outlives a young collection, and then dies.
local scale = tonumber((...)) or 1

local ring, total = {}, 0
for index = 1, 400000 * scale do
  local place = index % 30000 + 1
  total = total + (ring[place] and ring[place][1] or 0)
  ring[place] = { index, "item" }
end
print(total)
