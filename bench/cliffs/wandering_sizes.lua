-- Empty pages, when the size of the garbage keeps changing.
local scale = tonumber((...)) or 1

local length = 0
for _ = 1, 4 * scale do
  for size = 40, 1000, 24 do
    local padding = ("x"):rep(size)
    for _ = 1, 8000 do length = length + #(padding .. "!") end
  end
end
print(length)
