-- A set whose members are all cleared and set again, with a traversal in between.
local scale = tonumber((...)) or 1

local members, set, count = {}, {}, 0
for i = 1, 5000 do members[i] = "member" .. i end
for _ = 1, 300 * scale do
  for _, member in ipairs(members) do set[member] = true end
  for member in pairs(set) do set[member] = nil end
  if next(set) == nil then count = count + 1 end
end
print(count)
