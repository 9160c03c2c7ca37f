-- A variable from further out than a closure's own function, which is another one in each closure.
local scale = tonumber((...)) or 1

local function family(outer)
  return function(inner) return function(n) return n + outer + inner end end
end

local sum = 0
for round = 1, 1000 * scale do
  local add = family(round)(1)
  for _ = 1, 300 do sum = add(sum) % 1000003 end
end
print(sum)
