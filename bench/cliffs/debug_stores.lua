-- Variables in registers, when the debug library sets one in every pass.
local scale = tonumber((...)) or 1

local factor = 1

---@param value integer
---@return integer
local function scaled(value) return value * factor end

local total = 0
for index = 1, 400000 * scale do
  debug.setupvalue(scaled, 1, index % 5)
  debug.setlocal(1, 2, index % 3)
  total = total + scaled(index)
end
print(total)
