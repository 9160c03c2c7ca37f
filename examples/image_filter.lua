-- Finds the edges in a grey image with the Sobel filter, 16 pixels at a time, and draws them as text.
local simd, array = require "limb.simd", require "limb.array"
local Pixels, Wide = simd.u8x16, simd.i16x16

local WIDTH, HEIGHT = 76, 26
local SHADES = " .:-=+*#%@"

---A bright disc beside a grey box. Characters are about twice as tall as wide.
---@return limb.Array
local function draw_scene()
  local image = array.new("u8", WIDTH * HEIGHT)
  for y = 0, HEIGHT - 1 do
    for x = 0, WIDTH - 1 do
      local depth = 20 - math.sqrt((x - 25) ^ 2 + (2 * y - 25) ^ 2)
      local background = x > 38 and x < 70 and y > 7 and y < 18 and 110 or 0
      image[y * WIDTH + x + 1] = math.max(background, math.min(255, depth * 128) // 1)
    end
  end
  return image
end

---@param image limb.Array
---@return limb.Array
local function find_edges(image)
  local edges = array.new("u8", #image)
  for y = 1, HEIGHT - 2 do
    for x = 1, WIDTH - 2, Pixels.lanes do
      local centre, live = y * WIDTH + x + 1, Pixels.first(WIDTH - 1 - x)
      ---@type fun(right: integer, down: integer): limb.Vector
      local function at(right, down) return Wide(Pixels.load(image, centre + down * WIDTH + right, live)) end
      local falling, rising = at(1, 1) - at(-1, -1), at(1, -1) - at(-1, 1)
      local across = falling + rising + (at(1, 0) - at(-1, 0)) * 2
      local down = falling - rising + (at(0, 1) - at(0, -1)) * 2
      Pixels.saturate(across:abs() + down:abs() >> 2):store(edges, centre, live)
    end
  end
  return edges
end

local edges = find_edges(draw_scene())
for y = 1, HEIGHT - 2 do
  local row = {}
  for x, pixel in ipairs(edges:view("u8", y * WIDTH + 1, WIDTH)) do row[x] = SHADES:byte(pixel * #SHADES // 256 + 1) end
  print((string.char(table.unpack(row)):gsub(" +$", "")))
end
