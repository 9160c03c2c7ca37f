-- The one-pass join for small results, when each result turns out long after many numbers.
local scale = tonumber((...)) or 1

local tail, length = ("-"):rep(300), 0
for index = 1, 40000 * scale do length = length + #(tail .. index + 0.1 .. "," .. index / 7 .. "," .. index .. tail) end
print(length)
