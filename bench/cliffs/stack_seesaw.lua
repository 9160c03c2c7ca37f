-- Shrinking a stack, which is needed again right after each collection.
local scale = tonumber((...)) or 1

---@param depth integer
---@return integer
local function descend(depth) return depth == 0 and 0 or descend(depth - 1) + 1 end

local total = 0
for _ = 1, 100 * scale do
  total = total + descend(20000)
  collectgarbage()
end
print(total)
