-- The metatables of basic types as constants, when one is set and removed all the time.
local scale = tonumber((...)) or 1

local Nothing = { __index = function() return 0 end }
local total = 0
for round = 1, 6000 * scale do
  debug.setmetatable(nil, Nothing)
  total = total + (nil).field
  debug.setmetatable(nil, nil)
  for index = 1, 1000 do total = total + index % 7 + round end
end
print(total)
