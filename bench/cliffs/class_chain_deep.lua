-- Fields that are inherited through a chain longer than any cache or trace follows.
local scale = tonumber((...)) or 1

local object, names, sum = { root = 1, other = 2 }, { "root", "other" }, 0
for _ = 1, 50 do object = setmetatable({}, { __index = object }) end
for i = 1, 60000 * scale do sum = sum + object.root + object[names[i % 2 + 1]] end
print(sum)
