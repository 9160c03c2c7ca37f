-- Keeping weak values until a major cycle, when none is ever looked up again.
local scale = tonumber((...)) or 1

local scene = {}
for index = 1, 100000 do scene[index] = { index } end
collectgarbage()

local cache = setmetatable({}, { __mode = "v" })
for index = 1, 60000 * scale do cache["entry:" .. index] = { index } end
print(#scene)
