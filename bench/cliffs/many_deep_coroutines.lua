-- Remembering whole threads, when each of thousands runs only briefly on a deep stack.
local scale = tonumber((...)) or 1

---@param depth integer
---@return integer
local function work(depth)
  if depth > 0 then return work(depth - 1) + 1 end
  while true do coroutine.yield({ depth }) end
end

local workers, count = {}, 0
for index = 1, 2000 do workers[index] = coroutine.wrap(work) end
for _ = 1, 150 * scale do
  for _, worker in ipairs(workers) do count = count + #worker(100) end
end
print(count)
