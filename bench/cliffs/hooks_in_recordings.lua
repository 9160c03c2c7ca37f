-- Recordings that are cut short in every pass, since a hook comes and goes.
local scale = tonumber((...)) or 1

local function ignore() end

local total = 0
for index = 1, 300000 * scale do
  debug.sethook(ignore, "", 1000)
  total = total + index % 7
  debug.sethook()
end
print(total)
