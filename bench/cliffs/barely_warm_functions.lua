-- Long functions that are each called just often enough to be compiled whole, and never again.
local scale = tonumber((...)) or 1

local body = ("if t.kind == 'a' then t.size = t.size + #t.list end "):rep(30)
local record, total = { kind = "b", size = 0, list = {} }, 0
for number = 1, 500 * scale do
  local run = load("local t = ... " .. body .. "return " .. number)
  for _ = 1, 320 do total = total + run(record) end
end
print(total)
