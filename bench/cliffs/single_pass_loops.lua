-- Loops that are compiled for their later passes, and nearly always end in the first.
local scale = tonumber((...)) or 1

---@param items integer[]
---@param wanted integer
---@return integer
local function position(items, wanted)
  local index = 0
  repeat index = index + 1 until items[index] >= wanted
  return index
end

local items, total = { 1, 2, 3 }, 0
for index = 1, 1000000 * scale do total = total + position(items, index % 2 + 1) end
print(total)
