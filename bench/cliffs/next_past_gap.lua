-- A loop that wants only a few keys, where the first stays and the ones after it leave.
local scale = tonumber((...)) or 1

local window = 10000 * scale
local waiting, seen = { keeper = true }, 0
for i = 1, 20 * window do
  waiting[i + 0.5] = i
  waiting[i - window + 0.5] = nil
  local wanted = 2
  for _ in pairs(waiting) do
    seen, wanted = seen + 1, wanted - 1
    if wanted == 0 then break end
  end
end
print(seen)
