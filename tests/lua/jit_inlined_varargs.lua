-- An inlined vararg function that reads its arguments from the stack leaves no half-written frame there, for the
-- collector to find among the dead registers.
local function pick(index, ...) return (select(index, ...)) end
local collecting = setmetatable({}, { __unm = function() return collectgarbage "collect" end })
local total = 0
for pass = 1, 600 do
  os.difftime(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
  total = total + pick(pass % 3 + 1, 1, 2, 3)
  total = total + -collecting
end
assert(total == 1200)
