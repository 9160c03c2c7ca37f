-- Thresholds, when each of many loops stops just after it has been compiled.
local scale = tonumber((...)) or 1

local total = 0
for round = 1, 60 * scale do
  local lines = { "local sum, items = 0, {}" }
  for loop = 1, 20 do
    lines[#lines + 1] = ("for i = 1, %d do items[i %% 9] = i if i %% 5 == 0 then sum = sum + items[i %% 9] end end"):format(round * 100 % 9000 + loop)
  end
  total = total + load(table.concat(lines, "\n") .. " return sum")()
end
print(total)
