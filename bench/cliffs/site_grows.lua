-- One constructor whose first tables stay empty, and whose later ones gain fields and elements.
local scale = tonumber((...)) or 1

local sum = 0
for i = 1, 120000 * scale do
  local node = {}
  if i > 5000 then
    node.a, node.b, node.c, node.d, node.e, node.f = 1, 2, 3, 4, 5, i
    node[1], node[2], node[3] = "x", "y", "z"
  end
  sum = sum + #node + (node.f or 0)
end
print(sum)
