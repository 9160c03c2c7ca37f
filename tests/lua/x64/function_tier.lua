-- What the function tier's code assumes or has cached, broken in the middle of a hot loop.
local jit = require "limb.jit"

local N = 1500
local cases = {}

function cases.table_becomes_another_type()
  local function read(object) return object.len, object.rep, object[1] end
  local log = {}
  for i = 1, N do
    local a, b, c = read(i % 5 == 0 and i > 500 and "text" or { i, len = 1, rep = 2 })
    log[#log + 1] = type(a) .. type(b) .. tostring(c)
  end
  return table.concat(log)
end

function cases.metamethod_replaces_a_checked_table()
  local replaces, errors = false, 0
  local object = setmetatable({ first = 1, last = 3 }, { __index = function()
    if replaces then debug.setlocal(2, 1, 42) end
    return 2
  end })
  local function sum(t) return t.first + t.missing + t.last end
  for i = 1, N do
    replaces = i % 300 == 0
    if not pcall(sum, object) then errors = errors + 1 end
  end
  return errors
end

function cases.upvalue_joined_to_own_local()
  local outer, failures = nil, 0
  local function work(t, joins)
    if joins then debug.upvaluejoin(debug.getinfo(1, "f").func, 2, function() return t end, 1) end
    local first = t.x
    outer = 5
    return first + t.x
  end
  assert(debug.getupvalue(work, 2) == "outer")
  for i = 1, N do
    if not pcall(work, { x = i }, i == N - 1) then failures = failures + 1 end
  end
  return failures, outer
end

function cases.ever_more_shapes()
  local objects, sum = {}, 0
  for i = 1, 200 do
    local class = { inherited = i }
    objects[i] = load(("return { key%d = 0, own = %s }"):format(i, i % 3 ~= 0 and i or "nil"))()
    if i % 4 == 0 then setmetatable(objects[i], { __index = class }) end
  end
  for i = 1, 10 * N do
    local object = objects[i % (i // 60 + 1) % 200 + 1]
    sum = sum + (object.own or 0.5) + (object.inherited or 0)
  end
  return sum
end

function cases.inherited_values_change()
  local Base = { size = 1 }
  Base.__index = Base
  function Base:get() return 1 end
  local Class = setmetatable({}, Base)
  Class.__index = Class
  local object, sum = setmetatable({ own = 1 }, Class), 0
  local changes = {
    [400] = function() function Base:get() return 10 end end,
    [600] = function() function Class:get() return 100 end end,
    [700] = function() Class.size, object.own = 7, nil end,
    [800] = function() Base.own = 3 end,
    [900] = function() function object:get() return 1000 end end,
    [1000] = function() object.get, Class.get = nil, nil end,
    [1100] = function() setmetatable(Class, { __index = function() return math.type and function() return 5 end end }) end,
  }
  for i = 1, 1200 do
    if changes[i] then changes[i]() end
    sum = sum + object:get() + object.size + (tonumber(object.own) or 0)
  end
  return sum
end

function cases.added_keys_meet_collections_and_newindex()
  local class, seen, sum = {}, 0, 0
  for i = 1, N do
    if i == 1000 then class.__newindex = function() seen = seen + 1 end end
    local object = setmetatable({}, class)
    object.rare_first, object.rare_second = i, i % 7 ~= 0 and i or nil
    sum = sum + (object.rare_first or 0) + (object.rare_second or 0)
    object = nil
    if i % 100 == 0 then collectgarbage() end
  end
  return sum, seen
end

function cases.old_objects_keep_new_values()
  local holder, list, cell = { field = false }, { false, false, {} }, false
  local function keep(i) holder.field, list[2], cell = { i }, { i }, { i } end
  local sum = 0
  for i = 1, N do
    keep(i)
    if i % 50 == 0 then collectgarbage "step" end
    for _ = 1, 20 do local _ = { i, i } end
    sum = sum + holder.field[1] + list[2][1] + cell[1]
  end
  return sum
end

function cases.numbers_of_arguments_and_results()
  local function some(count) return table.unpack({ 1, 2, 3, 4 }, 1, count) end
  local function fixed(a, b, c) return (a or 10) + (b or 20) + (c or 30) end
  local function varying(a, b, ...) return fixed(select("#", ...), b, a), ... end
  local function tail(...) return varying(1, ...) end
  local sum = 0
  for i = 1, N do
    local a, b, c = some(i % 5)
    local d, e = tail(some(i % 4))
    sum = sum + fixed(a, b, c) + fixed(some(i % 5)) + d + (e or 0) + select("#", varying(some(i % 5)))
  end
  return sum
end

function cases.operands_change_type()
  local always = function() return 1 end
  local object = setmetatable({}, { __add = always, __lt = always, __le = always, __eq = always, __len = always })
  local values, log = { 3, 3.0, "3", object, math.mininteger, 0 / 0 }, {}
  for i = 1, N do
    local x, y = values[i < 900 and 1 or i % 6 + 1], values[i < 900 and 1 or i // 6 % 6 + 1]
    log[i] = table.concat({ tostring(x + y ~= x + 1), tostring(x == y), tostring(x == 3), tostring(not x),
      tostring(pcall(function() return x < y, x >= 2 end)), tostring(pcall(function() return x % 4, x // 2, x << 1 end)) })
  end
  return table.concat(log)
end

function cases.yields_and_errors_cross_frames()
  local proxy = setmetatable({}, { __index = function(_, key) return coroutine.yield(key) end })
  local function deep(n, i)
    if n > 0 then return 1 + deep(n - 1, i) end
    if i % 97 == 0 then error(i, 0) end
    return proxy[i]
  end
  local resume, sum = coroutine.wrap(function()
    for i = 1, math.huge do coroutine.yield(select(2, pcall(deep, i % 40, i))) end
  end), 0
  for i = 1, 2 * N do sum = sum + resume(i) end
  return sum
end

for name, case in pairs(cases) do
  jit.set "--jit=baseline"
  local before = jit.stats()
  local whole, after = table.pack(case()), jit.stats()
  assert(after.functions > before.functions and after.traces == before.traces, name .. " is not compiled whole")
  jit.on()
  local traced = table.pack(case())
  jit.off()
  local expected = table.pack(case())
  for index = 1, expected.n do assert(whole[index] == expected[index] and traced[index] == expected[index], name) end
end
