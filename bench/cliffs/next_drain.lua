-- Emptying dictionaries, records and arrays by taking the first key each time.
local scale = tonumber((...)) or 1

local sum = 0
for _ = 1, 20 * scale do
  local map, record, array = {}, { a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8 }, {}
  for i = 1, 1000 do map["key" .. i], array[i] = i, i end
  for _, each in ipairs { map, record, array } do
    local key, value = next(each)
    while key do
      sum, each[key] = sum + value, nil
      key, value = next(each)
    end
  end
end
print(sum)
