-- The table library's raw paths, if every list is reached through metamethods.
local scale = tonumber((...)) or 1

local items = {}
for index = 1, 50 do items[index] = index % 2 == 0 and index or index + 0.5 end
local proxy = setmetatable({}, { __index = items, __newindex = items, __len = function() return #items end })
local total = 0
for round = 1, 3000 * scale do
  table.insert(proxy, 1, round % 97)
  table.sort(proxy)
  table.remove(proxy, round % 50 + 1)
  total = total + #table.concat(proxy, ",") + select("#", table.unpack(proxy))
end
print(total)
