-- Warm functions whose code takes for a table what is a string at each call.
local scale = tonumber((...)) or 1

local readers = {}
for number = 1, 300 do readers[number] = load("local s = ... return s.len and s.rep and s.byte and " .. number) end

local total = 0
for _ = 1, 3000 * scale do
  for number = 1, #readers do total = total + readers[number] "text" end
end
print(total)
