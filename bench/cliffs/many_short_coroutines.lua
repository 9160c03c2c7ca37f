-- Compiled coroutine switches, when each coroutine has a body of its own and ends by an error.
local scale = tonumber((...)) or 1

local bodies = {}
for index = 1, 200 do bodies[index] = load(("coroutine.yield(%d) error(false)"):format(index)) end

local total = 0
for index = 1, 100000 * scale do
  local thread = coroutine.create(bodies[index % #bodies + 1])
  total = total + select(2, coroutine.resume(thread))
  coroutine.resume(thread)
end
print(total)
