-- `next(t)` on a wide table with watched fields, whose first half has been cleared.
local scale = tonumber((...)) or 1

local registry = {}
for i = 1, 1000 do registry["handler" .. i] = i end
local view, sum = setmetatable({}, { __index = registry }), 0
for _ = 1, 1000 do sum = sum + view.handler1000 end
for i = 1, 500 do registry["handler" .. i] = nil end
for _ = 1, 1500000 * scale do
  if next(registry) then sum = sum + 1 end
end
print(sum)
