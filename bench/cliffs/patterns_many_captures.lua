-- The fast forms of matching, if they find out late that they must leave the work to the full ones.
local scale = tonumber((...)) or 1

local stamp = "2024-03-09 12:30:45.250 +01:00 alpha beta"
local fields = "(%d+)%-(%d+)%-(%d+) (%d+):(%d+):(%d+)%.(%d+) ([+-]%d+):(%d+)"
local names = setmetatable({ alpha = "a" }, { __index = function(_, word) return word:upper() end })
local total = 0
for index = 1, 30000 * scale do
  total = total + select("#", stamp:match(fields .. (" "):rep(index % 2)))
  total = total + #stamp:gsub("%a+", names) + #stamp:gsub("%a+$", string.upper)
end
print(total)
