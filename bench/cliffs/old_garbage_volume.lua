-- Major cycles by volume, when a heap of small linked objects never has any old garbage.
local scale = tonumber((...)) or 1

local list
for index = 1, 20000 do list = { list, index } end

local block, length = ("-"):rep(100000), 0
for index = 1, 20000 * scale do length = length + #(block .. index) end
print(length, list[2])
