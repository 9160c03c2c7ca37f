-- Objects as constants, when the one that a hot loop has seen is soon collected.
local scale = tonumber((...)) or 1

---@param shape table
---@return integer
local function measure(shape)
  local sum = 0
  for index = 1, 400 do sum = sum + shape:area(index) end
  return sum
end

local total = 0
for round = 1, 3000 * scale do
  local Class = {}
  Class.__index = Class
  ---@param height integer
  ---@return integer
  function Class:area(height) return self.width * height end
  total = total + measure(setmetatable({ width = round }, Class))
  if round % 4 == 0 then collectgarbage() end
end
print(total)
