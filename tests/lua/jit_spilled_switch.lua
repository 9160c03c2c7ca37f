-- A dense switch whose key has been pushed out of the registers by the values that are live beside it.
local cases = {}
for index = 1, 12 do cases[index] = ("if key == %d then total = total + %d"):format(index, index * index) end
for count = 4, 24, 4 do
  local names = {}
  for index = 1, count do names[index] = "v" .. index end
  local live = table.concat(names, ", ")
  local run = load(([[
    local total, wave = 0, 0.0
    for pass = 1, 3000 do
      local key = pass * 7 %% 12 + 1
      local %s = %s
      wave = math.sin(pass)
      total = total + (%s) - (%s)
      %s end
    end
    return total]]):format(live, live:gsub("v(%d+)", "pass * pass // %1"), live:gsub(",", " ~"),
    live:gsub("(v%d+)", "(%1 + 1 - pass ~ -1) * -1 + pass - 2"):gsub(",", " ~"), table.concat(cases, " else")))
  assert(run() == 250 * 650)
end
