-- The collector's longest pause, with 3 million live tables in one array and steady garbage, a little of which grows old.
local LIVE, ROUNDS, ROUND_LENGTH = 3000000, 100000, 200

local live = {}
for i = 1, LIVE do live[i] = { id = i } end

local longest, sum, place = 0, 0, 0
local recent, before = {}, os.clock()
for round = 1, ROUNDS do
  for i = 1, ROUND_LENGTH do recent[i] = { x = i, y = round } end
  for _ = 1, ROUND_LENGTH / 5 do
    place = (place + 7919) % LIVE
    sum = sum + live[place + 1].id % 3
    live[place + 1] = { id = round }
  end
  local now = os.clock()
  longest, before = math.max(longest, now - before), now
end
print(sum, #live)
print(("reported %.6f"):format(longest))
