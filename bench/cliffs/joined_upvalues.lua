-- Constant upvalues, when every request gives a function another environment.
local scale = tonumber((...)) or 1

---@param text string
---@return integer
local function hash(text)
  local sum = 0
  for index = 1, #text do sum = (sum * 33 + text:byte(index)) % 1000003 end
  return sum
end

---@return string
local function render() return TITLE .. COUNT end

local total = 0
for request = 1, 40000 * scale do
  local environment = { TITLE = "a page with a title ", COUNT = request }
  debug.upvaluejoin(render, 1, function() return environment end, 1)
  total = total + hash(render())
end
print(total)
