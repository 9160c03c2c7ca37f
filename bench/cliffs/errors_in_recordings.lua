-- Recordings that never get past their first instruction, since it always raises.
local scale = tonumber((...)) or 1

---@param value nil
local function fail(value) return value.field end

---@param value integer|false
---@return integer
local function add(value) return value + 1 end

local failures = 0
for index = 1, 100000 * scale do
  if not pcall(fail) then failures = failures + 1 end
  if not pcall(add, index % 2 == 0 and index) then failures = failures + 1 end
end
print(failures)
