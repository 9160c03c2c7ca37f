-- Wide tables with watched fields, whose metatables are set and removed around each use.
local scale = tonumber((...)) or 1

for i = 1, 500 do _G["setting" .. i] = i end
local module = {}
for i = 1, 500 do module["entry" .. i] = i end
local user = setmetatable({}, { __index = module })
local guard, sum = { __newindex = error }, 0
for _ = 1, 250000 * scale do
  setmetatable(_G, guard)
  setmetatable(module, guard)
  sum = sum + _G.setting5 + _G.setting6 + user.entry7 + module.entry8
  setmetatable(module, nil)
  setmetatable(_G, nil)
end
print(sum)
