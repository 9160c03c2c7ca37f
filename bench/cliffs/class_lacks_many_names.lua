-- A class that is asked for more absent names than are watched, while its cache keeps being emptied.
local scale = tonumber((...)) or 1

local source = { "local object, found = ..., 0" }
for i = 1, 1500 do source[#source + 1] = ("if object.hook%d then found = found + 1 end"):format(i) end
local probe = load(table.concat(source, "\n") .. " return found")
local class = { hook7 = true }
class.__index = class
local object, sum = setmetatable({}, class), 0
for _ = 1, 1200 * scale do
  sum = sum + probe(object) + load("return 0")()
  collectgarbage("step")
end
print(sum)
