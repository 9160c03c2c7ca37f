-- Arrays and maps that each have a metatable of their own.
local scale = tonumber((...)) or 1

local all, sum = {}, 0
for i = 1, 80000 * scale do
  local map = setmetatable({}, { __index = { fallback = i } })
  map[-i] = i
  all[i] = map
  sum = sum + map.fallback + map[-i]
end
print(sum)
