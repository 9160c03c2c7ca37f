-- The same test for empty, while a key from before a long run of cleared ones keeps coming back.
local scale = tonumber((...)) or 1

local count = 20000 * scale
local waiting, busy = {}, 0
for i = 1, 2 * count do waiting["job" .. i] = i end
for i = 1, count do waiting["job" .. i] = nil end
for i = 1, 10 * count do
  local retried = "job" .. i * 7919 % count + 1
  waiting[retried] = i
  if next(waiting) then busy = busy + 1 end
  waiting[retried] = nil
  if next(waiting) then busy = busy + 1 end
end
print(busy)
