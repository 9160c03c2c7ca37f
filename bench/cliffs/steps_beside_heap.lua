-- The cost of a step, when a game asks for one in every frame and has a large heap.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 50000 do records[index] = { index } end

local last
for frame = 1, 20000 * scale do
  for index = 1, 20 do last = { frame, index } end
  collectgarbage "step"
end
print(last[1], #records)
