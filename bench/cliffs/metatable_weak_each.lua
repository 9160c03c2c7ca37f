-- Many small weak tables, each with a metatable of its own.
local scale = tonumber((...)) or 1

local all, key = {}, {}
for i = 1, 150000 * scale do
  local cache = setmetatable({}, { __mode = "k" })
  cache[key] = i
  all[i] = cache
end
print(#all)
