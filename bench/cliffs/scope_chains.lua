-- Nested scopes that inherit through `__index`, each of which is read often and then gains a name.
local scale = tonumber((...)) or 1

local sum = 0
for i = 1, 6000 * scale do
  local scope = { outermost = i }
  for depth = 1, 6 do
    local inner = setmetatable({}, { __index = scope })
    for _ = 1, 10 do sum = sum + inner.outermost + (inner.late or 0) end
    scope.late = depth
    scope = inner
  end
end
print(sum)
