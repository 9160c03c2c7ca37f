-- `next(t)` as a test for empty, where the keys count up from 1 and so start in the array part.
local scale = tonumber((...)) or 1

local busy = 0
for _ = 1, 40 * scale do
  local waiting = {}
  for id = 1, 8000 do
    waiting[id] = true
    if id > 300 then waiting[id - 300] = nil end
    if next(waiting) then busy = busy + 1 end
  end
end
print(busy)
