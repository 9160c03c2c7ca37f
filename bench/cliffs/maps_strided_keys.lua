-- Integer keys that differ only in their high bits, or that pack two coordinates.
local scale = tonumber(...) or 1

local side, sum = math.floor(math.sqrt(100000 * scale)), 0
for _, shift in ipairs { 10, 16, 20, 32 } do
  local grid = {}
  for x = 1, side do
    for y = 1, side do grid[x << shift | y * 2] = x end
  end
  for y = 1, side do
    for x = 1, side do sum = sum + grid[x << shift | y * 2] + (grid[y << 40] or 0) end
  end
end
print(sum)
