-- Objects that change class after they have gained many fields.
local scale = tonumber((...)) or 1

local source = { "local self = setmetatable({}, ...)" }
for i = 1, 40 do source[#source + 1] = ("self.field%d = %d"):format(i, i) end
local new = load(table.concat(source, "\n") .. " return self")
local idle, busy = { __index = { cost = 1 } }, { __index = { cost = 2 } }
local sum = 0
for _ = 1, 25000 * scale do
  local object = new(idle)
  for turn = 1, 10 do sum = sum + setmetatable(object, turn % 2 == 1 and busy or idle).cost end
end
print(sum)
