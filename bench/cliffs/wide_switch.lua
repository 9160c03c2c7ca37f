-- A switch, when it has hundreds of cases and all are equally rare.
local scale = tonumber((...)) or 1

local lines = { "local code, sum = ..." }
for case = 1, 600 do
  lines[#lines + 1] = ("%s code == %d then sum = sum + %d"):format(case == 1 and "if" or "elseif", case, case % 17)
end
local dispatch = load(table.concat(lines, "\n") .. " end return sum")

local total = 0
for index = 1, 50000 * scale do total = dispatch(index * 7919 % 600 + 1, total) end
print(total)
