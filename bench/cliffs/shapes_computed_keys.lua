-- Small maps of a few names out of many, which no shape repeats.
local scale = tonumber((...)) or 1

local names, maps, sum, seed = {}, {}, 0, 1
for i = 1, 200 do names[i] = "word" .. i end
for i = 1, 150000 * scale do
  local map = {}
  for _ = 0, i % 5 do
    seed = seed * 48271 % 2147483647
    map[names[seed % #names + 1]] = i
  end
  maps[i % (50000 * scale) + 1] = map
  sum = sum + (map.word7 or 0)
end
print(sum)
