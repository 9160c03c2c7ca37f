-- The cache of patterns, if more take turns than it holds, and most fail at once.
local scale = tonumber((...)) or 1

local rules = {}
for index = 1, 1500 do rules[index] = "^" .. index .. ":%s*([%a_][%w_]*)%s*=%s*([%x%-]+)%s*;?$" end

local total = 0
for round = 1, 1400 * scale do
  local entry = round * 7 % #rules + 1 .. ": colour = ff-00;"
  for index, rule in ipairs(rules) do
    if entry:find(rule) then
      total = total + index
      break
    end
  end
end
print(total)
