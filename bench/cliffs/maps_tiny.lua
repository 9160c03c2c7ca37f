-- Very many dictionaries of one or two keys.
local scale = tonumber((...)) or 1

local maps = {}
for i = 1, 300000 * scale do
  local map = { [maps] = i }
  if i % 4 == 0 then map[-i] = true end
  maps[i] = map
end
print(#maps)
