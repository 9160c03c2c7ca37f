-- Blocks of a megabyte or more, which die at once.
local scale = tonumber((...)) or 1

local block, length = ("x"):rep(1 << 22), 0
for index = 1, 300 * scale do length = length + #block:sub(1 + index % 7 * 400000) end
print(length)
