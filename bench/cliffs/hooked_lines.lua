-- Compiled code and the fast handlers, if a hook sees each line, and lines are long.
local scale = tonumber((...)) or 1

local seen, value = {}, 1
debug.sethook(function(_, line) seen[line] = (seen[line] or 0) + 1 end, "l")
for index = 1, 120000 * scale do
  value = (value * 3 + index) % 1009 + (value + 7) % 13 * (index % 5) + (value > 500 and value // 2 or value + 1)
  if value % 2 == 0 then value = value + #tostring(index) end
end
debug.sethook()
local total = 0
for _, count in pairs(seen) do total = total + count end
print(value, total)
