-- The hurry to run finalizers, when all garbage has one and the heap is large.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 50000 do records[index] = { index } end

local Handle = { __gc = function(handle) handle[1] = nil end }
for index = 1, 250000 * scale do setmetatable({ index }, Handle) end
print(#records)
