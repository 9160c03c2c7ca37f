-- Young collections, which each scan a stack that is very deep.
local scale = tonumber((...)) or 1

---@param depth integer
---@return integer
local function descend(depth)
  if depth > 0 then return descend(depth - 1) + 1 end
  local last
  for index = 1, 1000000 * scale do last = { index } end
  return last[1]
end
print(descend(150000))
