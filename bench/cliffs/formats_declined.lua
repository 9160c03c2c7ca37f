-- The fast form of string.format, if the last item of each call needs the full one.
local scale = tonumber((...)) or 1

local point = setmetatable({}, { __tostring = function() return "(1, 2)" end })
local total = 0
for index = 1, 50000 * scale do
  total = total + #("%d %5.2f %-10s %x %s"):format(index, index / 7, "name", index, point)
  total = total + #("%s %q %d"):format("a label", "two\nlines", tostring(index)) + #tostring(point)
end
print(total)
