-- A warm function whose callees are always new, so that each call leaves compiled code and each return comes back.
local scale = tonumber((...)) or 1

local function apply(callback, count)
  local sum = 0
  for value = 1, count do sum = sum + callback(value) end
  return sum
end

local total = 0
for number = 1, 20000 * scale do total = total + apply(load("return ... + " .. number), 40) end
print(total)
