-- Loops that get vector code, whose first block always breaks: they are short, overlap or branch.
local scale = tonumber((...)) or 1

local function shift(to, from, count) for i = 1, count do to[i + 1] = from[i] ~ i end end
local function clear_odd(values) for i = 1, #values do if values[i] & 4 == 4 then values[i] = values[i] + 1 end end end

local values, others = {}, {}
for i = 1, 101 do values[i], others[i] = i, 0 end
for _ = 1, 5000 * scale do
  for count = 1, 6 do shift(others, values, count) end
  shift(values, values, 100)
  clear_odd(values)
end
print(values[101], others[7])
