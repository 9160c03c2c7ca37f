-- Hooks see every call, and change nothing, on the paths that the interpreter otherwise takes in one step.
local function events_of(mask, work)
  local events = {}
  debug.sethook(function(event, line) events[#events + 1] = line or event end, mask)
  work()
  debug.sethook()
  return table.concat(events, " ")
end

local function one() return 1 end
local object = setmetatable({}, { __index = one, __newindex = one, __unm = one, __add = one, __lt = one })
for _ = 1, 100 do
  local calls = events_of("c", function() object.x = object.y + object[1] + (object + -object) return object < object end)
  assert(calls == ("call "):rep(7) .. "call", calls)
end

local line = debug.getinfo(1, "l").currentline
local lines = events_of("l", function() return select(1,
  nil
) end)
assert(lines == ("5 %d %d %d 6"):format(line + 1, line + 3, line + 1), lines)

local function count(...) return select("#", ...) end
for period = 1, 12 do
  debug.sethook(one, "", period)
  for size = 0, 30 do assert(count(table.unpack({}, 1, size)) == size) end
  debug.sethook()
end

do -- A hook on calls or on returns asks for lines in the middle of a hot loop.
  local function same(value) return value end
  for _, mask in ipairs { "c", "r" } do
    local events, lines = 0, 0
    local function hook(event)
      if event == "line" then lines = lines + 1 return end
      events = events + 1
      if events == 300 then debug.sethook(hook, "l") end
    end
    local sum = 0
    debug.sethook(hook, mask)
    for round = 1, 400 do
      sum = sum + same(round)
      sum = sum - 1
    end
    debug.sethook()
    assert(sum == 79800 and lines == (mask == "c" and 404 or 407), lines)
  end
end
