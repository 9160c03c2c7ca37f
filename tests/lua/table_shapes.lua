-- Records keep their order and their metatables through every kind of shape, and churn holds no memory.
local function order(t)
  local keys = {}
  for key in pairs(t) do keys[#keys + 1] = tostring(key) end
  return table.concat(keys, " ")
end
local function kilobytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

for _ = 1, 100 do
  local t = {10, 20, z = 1, a = 2}
  t.m, t.z = 3, nil
  assert(order(t) == "1 2 a m")
  t.z = 4
  assert(order(t) == "1 2 z a m")
  t[true] = 5
  assert(order(t) == "1 2 z a m true")
end

for _, count in ipairs {60, 200, 5000} do -- shared, owned, and too large for either
  local lines, expected = {"local t = {}"}, {}
  for i = 1, count do lines[i + 1], expected[i] = ("t.f%d = %d"):format(i, i), "f" .. i end
  local build = assert(load(table.concat(lines, "\n") .. "\nreturn t"))
  for _ = 1, 3 do
    local t = build()
    assert(order(t) == table.concat(expected, " ") and t["f" .. count] == count)
  end
end

do -- a metamethod that is cleared and set again by a hot store is seen each time
  local metatable = {__index = function() return 1 end}
  local t, handler, sum = setmetatable({}, metatable), metatable.__index, 0
  for i = 1, 1000 do
    metatable.__index = i % 2 == 0 and handler or nil
    sum = sum + (t.missing or 0)
  end
  assert(sum == 500)
end

do -- a class changes in each way in the middle of a loop that calls through it
  local changes = {
    function(base) base.value = function() return 2 end end,
    function(_, class) class.value = function() return 2 end end,
    function(_, class) setmetatable(class, {__index = {value = function() return 2 end}}) end,
    function(base) base[{}] = true; base.value = function() return 2 end end,
    function(base)
      for i = 1, 3000 do base["extra" .. i] = i end
      rawset(base, "value", function() return 2 end)
    end,
  }
  for _, change in ipairs(changes) do
    local base = {value = function() return 1 end}
    local class = setmetatable({}, {__index = base})
    local instance, sum = setmetatable({}, {__index = class}), 0
    for i = 1, 1000 do
      sum = sum + instance:value()
      if i == 600 then change(base, class) end
    end
    assert(sum == 1400)
  end
end

do -- a table does not keep the metatable that it had before
  local weak, t = setmetatable({}, {__mode = "k"}), {x = 1}
  for i = 1, 10 do
    local metatable = {}
    weak[metatable] = true
    setmetatable(t, metatable)
    t["y" .. i] = i
  end
  kilobytes()
  assert(next(weak) == getmetatable(t) and next(weak, (next(weak))) == nil)
  assert(order(t) == "x y1 y2 y3 y4 y5 y6 y7 y8 y9 y10")
end

local function assertBounded(churn)
  churn(1, 20000)
  local before = kilobytes()
  churn(20001, 120000)
  assert(kilobytes() < before + 700)
end

assertBounded(function(first, last)
  for i = first, last do assert(setmetatable({id = i}, {__index = {kind = i}}).kind == i) end
end)
assertBounded(function(first, last)
  for i = first, last do assert(({["key" .. i] = i})["key" .. i] == i) end
end)
local queue, map = {}, {}
assertBounded(function(first, last)
  for i = first, last do
    queue[i] = i
    if i > 100 then
      assert(queue[i - 100] == i - 100)
      queue[i - 100] = nil
    end
  end
end)
assertBounded(function(first, last)
  for i = first, last do map["key" .. i], map["key" .. i - 50] = i, nil end
end)
assertBounded(function(first, last)
  for i = first, last do _G["global" .. i], _G["global" .. i - 5] = i, nil end
end)
