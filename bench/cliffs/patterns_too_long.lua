-- Matching from the text, for patterns that are too long to compile and that backtrack.
local scale = tonumber((...)) or 1

local row = "^" .. ("%s*[%w%.]+%s*,"):rep(80) .. "(.*);(.-)$"
local good = ("3.5 , x,"):rep(40) .. "tail;" .. ("note "):rep(20)
local total = 0
for index = 1, 60000 * scale do
  local first = (index % 6 == 0 and good or "# a comment"):match(row)
  total = total + #(first or "")
end
print(total)
