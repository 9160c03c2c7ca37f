-- Interning, when no short string is ever made twice and many stay a while.
local scale = tonumber((...)) or 1

local recent, length = {}, 0
for index = 1, 300000 * scale do
  local name = "id" .. index
  recent[index % 50000 + 1] = name
  length = length + #name
end
print(length)
