-- Integer keys that pack two coordinates, so that many share their low bits.
local scale = tonumber((...)) or 1

local side, sum = math.floor(math.sqrt(100000 * scale)), 0
for _, shift in ipairs { 11, 12, 32 } do
  local grid = {}
  for x = 1, side do
    for y = 1, side do grid[x << shift | y * 2] = x end
  end
  for y = 1, side do
    for x = 1, side do sum = sum + grid[x << shift | y * 2] end
  end
end
print(sum)
