-- The count of free cells, when the script asks for the heap's size after every allocation.
local scale = tonumber((...)) or 1

local kept, is_positive = {}, true
for index = 1, 100000 do kept[index] = { index } end
for index = 1, #kept, 2 do kept[index] = false end
collectgarbage()
for index = 1, 400000 * scale do
  kept[1] = { index }
  is_positive = is_positive and collectgarbage "count" > 0
end
print(is_positive)
