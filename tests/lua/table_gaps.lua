-- Traversals jump over cleared keys, and still find each one that is set again. Queues keep their elements as they move.
local keyMakers = {
  function(i) return -i end,
  function(i) return "key" .. i end,
  function(i) return i + 0.5 end,
  function(i) return ("long"):rep(12) .. i end,
}
local setters = {
  function(t, key, value) t[key] = value end,
  rawset,
  function(t, key, value) setmetatable({}, { __newindex = t })[key] = value end,
}

for _, count in ipairs { 40, 64, 700 } do -- a key in a gap comes back, by each kind of store
  for _, key in ipairs(keyMakers) do
    local t = {}
    for i = 1, count do t[key(i)] = i end
    for i = 1, count - 1 do t[key(i)] = nil end
    for turn = 1, 300 do
      local i = turn * 37 % (count - 1) + 1
      assert(next(t) == key(count))
      setters[turn % #setters + 1](t, key(i), i)
      assert(next(t) == key(i) and next(t, key(i)) == key(count))
      t[key(i)] = nil
    end
  end
end

do -- the first gap is found in the middle of a hot loop that stores, in a map of three levels
  local t, count = {}, 40000
  for i = 1, count do t[-i] = i end
  for i = 1, count - 1 do t[-i] = nil end
  for turn = 1, 3000 do
    local key = -(turn * 7919 % (count - 1) + 1)
    t[key] = turn
    if turn > 2000 then assert(next(t) == key) end
    t[key] = nil
    if turn > 2000 then assert(next(t) == -count) end
  end
  t[-count] = nil
  assert(next(t) == nil)
  t[0] = true
  assert(next(t) == 0)
end

do -- a traversal agrees with a list, as runs of keys leave and single ones return
  math.randomseed(3)
  local t, is_present, count = {}, {}, 1000
  for i = 1, count do t[-i], is_present[i] = i, true end
  for _ = 1, 150 do
    local first = math.random(count)
    for i = first, math.min(count, first + math.random(300)) do t[-i], is_present[i] = nil, false end
    for _ = 1, 3 do
      local i = math.random(count)
      t[-i], is_present[i] = i, true
    end
    local expected = 0
    for _, i in pairs(t) do
      repeat expected = expected + 1 until is_present[expected] ~= false
      assert(i == expected)
    end
    for i = expected + 1, count do assert(not is_present[i]) end
  end
end

for _, value in ipairs { "text", false } do -- holes of every length in an array part
  local t = {}
  for i = 1, 40 do t[i] = value end
  for i = 1, 40 do
    assert(next(t) == i)
    t[i] = nil
  end
  assert(next(t) == nil)
end

do -- a wide table with watched fields is cleared from the front, during a traversal and under a hot loop
  local module = {}
  for i = 1, 200 do module["name" .. i] = i end
  local view, sum, visited = setmetatable({}, { __index = module }), 0, 0
  for turn = 1, 3000 do
    sum = sum + (view.name64 or 0) + view.name200
    if turn == 2000 then
      for key, i in pairs(module) do
        visited = visited + 1
        assert(i == visited)
        if i <= 100 then module[key] = nil end
      end
      module.name200 = 1
    end
  end
  assert(visited == 200 and sum == 2000 * 264 + 1000 and next(module) == "name101")
  module.name3 = 3
  assert(next(module) == "name3")
end

for _, period in ipairs { 1, 2, 5, 1000 } do -- queues that grow at several rates
  local queue, head, tail = { 1, 2, 3 }, 1, 3
  for turn = 1, 2500 do
    for _ = 1, turn % period == 0 and 2 or 1 do
      tail = tail + 1
      queue[tail] = tail
    end
    assert(queue[head] == head)
    queue[head], head = nil, head + 1
  end
  local count = 0
  for key, value in pairs(queue) do
    assert(key == value and key >= head)
    count = count + 1
  end
  assert(count == tail - head + 1)
end

for _, key in ipairs(keyMakers) do -- a table that never has two keys at once, until it does
  local t = {}
  for i = 1, 1000 do
    t[key(i)] = i
    assert(next(t) == key(math.min(i, 900)) and t[key(i - 1)] == (i > 900 and i - 1 or nil))
    if i < 900 then t[key(i)] = nil end
  end
  local expected = 900
  for _, i in pairs(t) do expected = assert(i == expected) and i + 1 end
  assert(expected == 1001)
end

do -- appends pass integer keys that were there first
  local t = {}
  for i = 1, 40 do t[i * 97] = -i end
  for i = 1, 4000 do
    if i % 97 ~= 0 or i > 40 * 97 then t[i] = i end
    assert(#t == i or #t == i + 1 and (i + 1) % 97 == 0)
  end
  for i = 1, 40 do assert(t[i * 97] == -i) end
end

do -- a long array that has been emptied takes each type in turn
  local stack, values = {}, { 1, true, 2.5, false, "text" }
  for i = 1, 100 do stack[i] = i end
  for i = 100, 1, -1 do stack[i] = nil end
  for turn = 1, 1000 do
    local value = values[turn % (turn < 900 and 4 or 5) + 1]
    stack[1] = value
    assert(#stack == 1 and stack[1] == value and math.type(stack[1]) == math.type(value))
    stack[1] = nil
  end
end

for field_count = 1, 9 do -- the border is the same whether the other keys have a shape or a dictionary
  local borders = {}
  for family = 1, 40 do
    local t = {}
    for i = 1, field_count do t[family .. "." .. i] = i end
    t[1], t[2] = 1, 2
    t[4] = 4
    borders[#t] = true
  end
  assert(next(borders, (next(borders))) == nil)
end
