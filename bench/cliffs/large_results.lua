-- Building a string in place, if its size keeps changing and each result stays a while.
local scale = tonumber((...)) or 1

local pieces = {}
for index = 1, 400 do pieces[index] = index % 50 == 0 and index or ("x"):rep(10000) end
local kept, total = {}, 0
for round = 1, 100 * scale do
  kept[round % 3] = table.concat(pieces, ",", 1, round * 37 % 390 + 10)
  total = total + #kept[round % 3]
end
print(total)
