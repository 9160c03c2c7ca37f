-- A large table with weak keys, which every new object enters and soon leaves.
local scale = tonumber((...)) or 1

local private, kept = setmetatable({}, { __mode = "k" }), {}
local total = 0
for index = 1, 200000 * scale do
  local object = {}
  private[object] = { index }
  if index <= 20000 then kept[index] = object end
  total = total + private[object][1]
end
print(total, #kept)
