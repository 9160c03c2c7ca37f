-- Young collections, if they empty a weak cache of costly results long before the heap has grown.
local scale = tonumber((...)) or 1

local scene = {}
for index = 1, 40000 do scene[index] = { index } end
collectgarbage()

local layouts = setmetatable({}, { __mode = "v" })

---@param width integer
---@return integer[]
local function layout_of(width)
  local layout = layouts[width]
  if layout then return layout end
  local length = 0
  for step = 1, 1500 do length = length + #("%.3f"):format(step / width) end
  layout = { length }
  layouts[width] = layout
  return layout
end

local total = 0
for frame = 1, 12000 * scale do
  local points = {}
  for index = 1, 8 do points[index] = { frame, index } end
  scene[frame % 16 + 1] = points
  total = total + layout_of(frame % 6 + 1)[1]
end
print(total)
