-- Named varargs, where they are only indexed and where they become a table.
local PASSES = 400

local function read(key, ...rest) return rest[key], rest.n end

-- Each odd key comes once, in the middle of a hot loop.
for _, odd in ipairs { { 0 }, { -1 }, { 4 }, { 2.0, "b" }, { 2.5 }, { "n", 3 }, { "x" }, { true }, { math.mininteger }, { 0 / 0 }, {} } do
  for pass = 1, PASSES do
    local key, expected = 1, "a"
    if pass == 300 then key, expected = odd[1], odd[2] end
    local value, count = read(key, "a", "b", "c")
    assert(value == expected and count == 3)
  end
end

local function sum(...numbers)
  local total = 0
  for index = 1, numbers.n do total = total + numbers[index] end
  return total
end
for pass = 1, PASSES do
  assert(sum(pass, 1, 2) == pass + 3)
  assert(sum(table.unpack({ 1, 2, 3, 4.5, 5 }, 1, pass // 100)) == ({ [0] = 0, 1, 3, 6, 10.5 })[pass // 100])
end

-- With no table, a call allocates nothing.
collectgarbage "stop"
local before = collectgarbage "count"
for pass = 1, 20000 do sum(pass, 1, 2) end
assert(collectgarbage "count" - before < 200)
collectgarbage "restart"

-- `...` gives what the table holds at that moment.
local function changed(count, ...rest)
  rest[1], rest.n = "first", count
  return ...
end
for pass = 1, PASSES do
  local count = pass < 300 and 2 or pass % 5
  local results = table.pack(changed(count, 1, 2, 3))
  assert(results.n == count and results[1] == (count > 0 and "first" or nil) and results[3] == (count > 2 and 3 or nil))
end
for _, count in ipairs { -1, 1.5, "2", 1 << 40 } do
  local is_ok, problem = pcall(changed, count)
  assert(not is_ok and problem:find "vararg table has no proper 'n'", problem)
end

local function escapes(...rest) return rest end
local function captured(...rest) return function() return rest[2] end end
for pass = 1, PASSES do
  local list = escapes(pass, nil)
  assert(list.n == 2 and list[1] == pass and list ~= escapes(pass, nil) and captured(0, pass)() == pass)
end

local function suspended(...rest) return coroutine.yield(rest[1]) + rest[2] end
for pass = 1, PASSES do
  local resume = coroutine.wrap(suspended)
  assert(resume(pass, 5) == pass and resume(1) == 6)
end
