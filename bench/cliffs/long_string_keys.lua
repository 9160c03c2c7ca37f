-- Hashing, when every key is a new long string.
local scale = tonumber((...)) or 1

local padding, counts, distinct = ("-"):rep(400), {}, 0
for index = 1, 100000 * scale do
  local key = padding .. index % 500
  distinct = distinct + (counts[key] and 0 or 1)
  counts[key] = index
end
print(distinct)
