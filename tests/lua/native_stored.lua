-- Compiled code overwrites a stored wide integer or vector in place. No copy that was taken earlier may change.
local int, simd = require "limb.int", require "limb.simd"
local u256, V = int.u256, simd.f32x3
local PASSES = 3000

-- Each case gives a function that adds one to a stored value, and one that reads it. Both are hot by the time that the
-- read's result is kept, and then the store goes on.
local function check(name, bump, read)
  local kept = {}
  for pass = 1, PASSES do
    for _ = 1, 3 do bump() end
    if pass % 100 == 0 or pass > PASSES - 200 then kept[pass] = read() end
  end
  for pass, value in pairs(kept) do assert(value == u256(3 * pass), name) end
end

local RECORD_READERS = {
  field = function(t) return t.value end,
  rawget = function(t) return rawget(t, "value") end,
  next = function(t) return select(2, next(t)) end,
  pairs = function(t) for _, value in pairs(t) do return value end end,
  inherited = function(t) return setmetatable({}, { __index = t }).value end,
  computed = function(t) return t[("valuevalue"):sub(1, 5)] end,
  coroutine = function(t) return coroutine.wrap(function() coroutine.yield(t.value) end)() end,
  copied = function(t) return ({ value = t.value }).value end,
}
for name, read in pairs(RECORD_READERS) do
  local record, map, weak = { value = u256(0) }, { [0.5] = 1 }, setmetatable({ value = u256(0) }, { __mode = "v" })
  map.value, map[0.5] = u256(0), nil
  for _, t in ipairs { record, map, weak } do
    check(name, function() t.value = t.value + 1 end, function() return read(t) end)
  end
end

local LIST_READERS = {
  element = function(t) return t[1] end,
  unpack = function(t) return (table.unpack(t)) end,
  ipairs = function(t) for _, value in ipairs(t) do return value end end,
  next = function(t) return select(2, next(t)) end,
  move = function(t) return table.move(t, 1, 1, 1, { "old" }) end,
  move_within = function(t) return { table.move(t, 1, 1, 2)[2] } end,
  remove = function(t)
    local value = table.remove(t, 1)
    table.insert(t, 1, value)
    return value
  end,
  sort = function(t)
    local least
    table.sort(t, function(a, b) least = a:min(b) return a < b end)
    return least
  end,
}
for name, read in pairs(LIST_READERS) do
  local list, kept = { u256(0), u256.maxvalue }, {}
  for pass = 1, PASSES do
    for _ = 1, 3 do list[1] = list[1] + 1 end
    if pass % 100 == 0 then kept[pass] = read(list) end
  end
  for pass, value in pairs(kept) do assert((type(value) == "table" and value[1] or value) == u256(3 * pass), name) end
end

local function counter()
  local value = u256(0)
  return function() value = value + 1 end, function() return value end
end
check("upvalue", counter())
local bump, peek = counter()
check("debug.getupvalue", bump, function() return select(2, debug.getupvalue(peek, 1)) end)

do -- One value in two places, and two names for one table.
  local a, b = { x = V(0) }, { x = V(0) }
  for pass = 1, PASSES do
    local other = pass > 2000 and a or b
    local sum = V(pass)
    a.x, other.x = sum, sum
    local before = other.x
    a.x = a.x + 1
    assert(before == V(pass) and a.x == V(pass + 1) and other.x == V(pass > 2000 and pass + 1 or pass))
  end
end

do -- The place comes to hold another type, of the same size too.
  local values = { u256(5), int.i256(-5), V(2), 7, int.u8(3), false }
  local cell = { x = u256(0) }
  for pass = 1, PASSES do
    cell.x = u256(pass)
    local other = values[pass > 1000 and pass % #values + 1 or 1]
    cell.x = other and other + 1
    assert(tostring(cell.x) == tostring(other and other + 1))
  end
end

do -- An upvalue that is made, stored to and left open in one trace.
  for pass = 1, PASSES do
    local value = u256(pass)
    local function add() value = value + 1 end
    add()
    local before = value
    if pass % 7 == 0 then io.type(add) end
    add()
    assert(before == u256(pass + 1) and value == u256(pass + 2))
  end
end

do -- Boxes that are overwritten stay alive in an old table, and in a weak one.
  local list = setmetatable({}, { __mode = "v" })
  for index = 1, 200 do list[index] = u256(index) end
  for round = 1, 40 do
    for index = 1, 200 do list[index] = list[index] + 1 end
    collectgarbage(round % 2 == 0 and "collect" or "step")
  end
  for index = 1, 200 do assert(list[index] == u256(index + 40)) end
end

do -- A variable from further out is taken to be the same in every closure, until it is not.
  local function family(outer)
    return function(inner) return function() return outer + inner end end
  end
  local first, second = family(u256(1)), family(u256(2))
  for pass = 1, PASSES do
    local is_second = pass > 1000 and pass % 3 == 0
    assert((is_second and second or first)(pass)() == u256(pass + (is_second and 2 or 1)))
  end
  local sum = first(0)
  for pass = 1, PASSES do
    if pass == 2000 then debug.setupvalue(sum, 1, u256(9)) end
    assert(first(pass)() == u256(pass + (pass < 2000 and 1 or 9)))
  end
end
