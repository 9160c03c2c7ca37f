-- Freed pages, when a heap of small objects makes way for one of large blocks and few of the old stay.
local scale = tonumber((...)) or 1

local kept = {}
for round = 1, scale do
  local small, large = {}, {}
  for index = 1, 300000 do small[index] = { index } end
  for index = 1, #small, 200 do kept[index // 200 + 1] = small[index] end
  small = nil
  collectgarbage()
  for index = 1, 12000 do large[index] = ("x"):rep(2000 + round) end
  large = nil
  collectgarbage()
end
print(#kept)
