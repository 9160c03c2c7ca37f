-- Compiling what is hot, when thousands of functions are each only just that.
local scale = tonumber((...)) or 1

local filters = {}
for index = 1, 3000 do filters[index] = load(("local value = ... return value // %d + 1"):format(index % 11 + 1)) end

local total = 0
for _ = 1, 6 * scale do
  for _, filter in ipairs(filters) do
    for value = 1, 120 do total = total + filter(value) end
  end
end
print(total)
