-- `next(t)` as a test for empty, while the oldest keys of a large dictionary leave.
local scale = tonumber((...)) or 1

local window = 3000 * scale
local waiting, busy = {}, 0
for i = 1, 50 * window do
  waiting[-i] = i
  waiting[window - i] = nil
  if next(waiting) then busy = busy + 1 end
end
print(busy)
