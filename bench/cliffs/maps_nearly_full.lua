-- A dictionary that stays just under a power of two while its keys come and go.
local scale = tonumber((...)) or 1

local size, map, keys, count = 1 << math.floor(math.log(65536 * scale, 2)), {}, {}, 0
size = size * 7 // 10
for i = 1, 8 * size do
  local place, key = i % size + 1, {}
  if keys[place] then map[keys[place]] = nil end
  keys[place], map[key] = key, true
end
for _ in pairs(map) do count = count + 1 end
print(count)
