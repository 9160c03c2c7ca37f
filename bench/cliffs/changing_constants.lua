-- Watched fields, when each of hundreds changes just after code has come to rely on it.
local scale = tonumber((...)) or 1

local names = {}
for index = 1, 150 do
  names[index] = "SETTING" .. index
  _G[names[index]] = index
end
local sum_all = load("local sum = 0 for _ = 1, 200 do sum = sum + " .. table.concat(names, " + ") .. " end return sum")

local total = 0
for round = 1, 300 * scale do
  _G[names[round % #names + 1]] = round
  total = total + sum_all()
end
print(total)
