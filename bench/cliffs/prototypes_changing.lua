-- Short-lived objects that serve as prototypes, and change after their heirs have read them.
local scale = tonumber((...)) or 1

local root = { base = 1 }
root.__index = root
local sum = 0
for i = 1, 120000 * scale do
  local parent = setmetatable({ size = i }, root)
  parent.__index = parent
  local child = setmetatable({}, parent)
  for _ = 1, 3 do
    sum = sum + child.size + child.base
    parent.size = parent.size + 1
  end
end
print(sum)
