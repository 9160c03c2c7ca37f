-- Following ephemerons, when each key is reachable only through an entry that comes later.
local scale = tonumber((...)) or 1

local total = 0
for _ = 1, 8 * scale do
  local links, keys = setmetatable({}, { __mode = "k" }), {}
  for index = 1, 4000 do keys[index] = {} end
  for index = 3999, 1, -1 do links[keys[index]] = keys[index + 1] end
  local key = keys[1]
  keys = nil
  for index = 1, 10000 do keys = { index } end
  while key do key, total = links[key], total + 1 end
end
print(total)
