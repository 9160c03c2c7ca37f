-- One constructor whose first tables are large, well into compiled code, and whose later ones stay small.
local scale = tonumber((...)) or 1

local nodes = {}
for i = 1, 500000 * scale do
  local node = {}
  if i <= 5000 then
    for child = 1, 16 do node[child] = "leaf" end
    node.a, node.b, node.c, node.d, node.e, node.f, node.g, node.h, node.i, node.j = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
  end
  nodes[i] = node
end
print(#nodes)
