-- Young collections, when each finds a long string that only a new table holds.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 15000 do records[index] = { key = "record" .. index, index } end

local body, length = ("-"):rep(300000), 0
for index = 1, 3000 * scale do
  local request = { body = body .. index }
  local response = { request = request, body = request.body .. "\n" }
  length = length + #response.body
end
print(length, #records)
