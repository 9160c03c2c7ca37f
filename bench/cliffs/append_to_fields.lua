-- Young collections, when each finds a string of a megabyte in a field or an upvalue, which is soon replaced.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 15000 do records[index] = { key = "record" .. index, index } end

local connection, log = { unsent = "" }, ""
local packet = ("-"):rep(8000)
local function send()
  connection.unsent = connection.unsent .. packet
  log = log .. packet
end

for _ = 1, scale do
  connection.unsent, log = "", ""
  for _ = 1, 200 do send() end
end
print(#connection.unsent, #log, #records)
