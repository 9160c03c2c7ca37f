-- Young collections, when each finds a large array that is still being filled.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 40000 do records[index] = { key = "record" .. index, index } end

local length = 0
for _ = 1, 150 * scale do
  local samples = {}
  for index = 1, 40000 do samples[index] = records end
  length = length + #samples
end
print(length)
