-- Entering compiled code, when it is a tiny function and its callers never get hot.
local scale = tonumber((...)) or 1

---@param value integer
---@return integer
local function next_of(value) return value + 1 end
for index = 1, 10000 do next_of(index) end

local source, total = "local f, sum = ... for _ = 1, 40 do " .. ("sum = f(sum) "):rep(20) .. "end return sum", 0
for _ = 1, 2500 * scale do total = load(source)(next_of, total) end
print(total)
