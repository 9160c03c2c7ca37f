-- Side traces for a callee, when each callee is new, is called for a while, and dies.
local scale = tonumber((...)) or 1

local total = 0
for round = 1, 3000 * scale do
  local callback = load(("local value = ... return value %% %d"):format(round % 50 + 2))
  for value = 1, 600 do total = total + callback(value) end
  if round % 4 == 0 then collectgarbage() end
end
print(total)
