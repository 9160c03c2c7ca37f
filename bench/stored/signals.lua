-- A heat stencil, a threshold count and a cross-fade of bytes, as plain loops over lists and a limb.array.
local array = require "limb.array"
local SIZE = 2000

local function diffuse(to, from)
  for i = 2, #from - 1 do to[i] = from[i] + 0.25 * (from[i - 1] - 2 * from[i] + from[i + 1]) end
end

local function count_above(values, level)
  local count = 0
  for _, value in ipairs(values) do
    if math.abs(value) > level then count = count + 1 end
  end
  return count
end

local function fade(pixels, overlay, weight)
  for i = 1, #pixels do pixels[i] = (pixels[i] * (256 - weight) + overlay[i] * weight) >> 8 end
end

local now, later = {}, {}
local pixels, overlay = array.new("u8", SIZE), array.new("u8", SIZE)
for i = 1, SIZE do now[i], later[i], pixels[i], overlay[i] = i * 37 % 101 - 50.0, 0.0, i % 256, i * 7 % 256 end
local above, brightness = 0, 0
for round = 1, 100000 do
  now[round * 13 % SIZE + 1] = round % 100 - 49.5
  diffuse(later, now)
  now, later = later, now
  above = above + count_above(now, 1.0)
  overlay[round % SIZE + 1] = round % 251
  fade(pixels, overlay, round % 256)
  brightness = brightness + pixels[round * 7 % SIZE + 1]
end
print(("%.6f %d %d"):format(now[777], above, brightness))
