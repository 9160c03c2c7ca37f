-- A long queue of constant length, whose keys slide out of the array part.
local scale = tonumber((...)) or 1

local window = 70000 * scale
local queue, sum = {}, 0
for i = 1, 20 * window do
  queue[i] = i
  if i > window then
    sum = sum + queue[i - window]
    queue[i - window] = nil
  end
end
print(sum)
