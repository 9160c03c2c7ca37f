-- A tree of 3,280 nodes. A recursion hands each node's place down to its children, and their sum back up.
local V = require("limb.simd").f32x4

local count = 0
local function build(depth)
  count = count + 1
  local node = { offset = V(count % 7, count % 5, count % 3, 0), scale = V(0.5, 0.75, 0.25, 1), place = V(0), children = {} }
  for index = 1, depth > 0 and 3 or 0 do node.children[index] = build(depth - 1) end
  return node
end

local function update(node, origin)
  local place = origin * node.scale + node.offset
  node.place = place
  local sum = place
  for _, child in ipairs(node.children) do sum = sum + update(child, place) end
  return sum
end

local function main()
  local root, total = build(7), 0
  for frame = 1, 6000 do total = total + update(root, V(frame % 64, 1, 2, 0)).x end
  print(("%.1f %.3f"):format(total, root.children[2].place.y))
end
main()
