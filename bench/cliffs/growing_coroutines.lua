-- Small first stacks, when every short-lived coroutine outgrows its own.
local scale = tonumber((...)) or 1

---@param depth integer
---@return integer
local function descend(depth) return depth == 0 and coroutine.yield(0) or descend(depth - 1) + 1 end

local total = 0
for _ = 1, 8000 * scale do
  local resume = coroutine.wrap(descend)
  total = total + resume(120) + resume(0)
end
print(total)
