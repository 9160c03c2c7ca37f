-- Compiled code and the fast handlers, if a hook sees each call and return.
local scale = tonumber((...)) or 1

---@param value integer
---@return integer
local function step(value) return (value * 3 + math.abs(value - 5)) % 1009 end

local events, value = 0, 1
debug.sethook(function() events = events + 1 end, "cr")
for _ = 1, 200000 * scale do value = step(value) end
debug.sethook()
print(value, events)
