-- Long strings that are each in use at one young collection, and so all become old garbage.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 15000 do records[index] = { key = "record" .. index, index } end

local line, length = ("-"):rep(299) .. "\n", 0
for _ = 1, 10 * scale do
  local page = ""
  for _ = 1, 1200 do page = page .. line end
  length = length + #page
end
print(length, #records)
