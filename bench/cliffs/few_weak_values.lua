-- The hurry to clear weak values, when a steady few of them come amid plain garbage in a large heap.
local scale = tonumber((...)) or 1

local records = {}
for index = 1, 100000 do records[index] = { index } end

local listeners, block, length = setmetatable({}, { __mode = "v" }), ("-"):rep(4000), 0
for index = 1, 200000 * scale do
  if index % 100 == 0 then listeners[1] = {} end
  length = length + #(block .. "!")
end
print(length, #records)
