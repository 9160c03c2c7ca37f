-- The keys of a weak-valued cache, which are strong, and new at each store.
local scale = tonumber((...)) or 1

local cache = setmetatable({}, { __mode = "v" })
local total = 0
for index = 1, 200000 * scale do
  local entry = { index }
  cache["entry:" .. index] = entry
  total = total + entry[1]
end
print(total)
