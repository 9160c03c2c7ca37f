-- debug.upvaluejoin and debug.setupvalue change, in the middle of a hot loop, what compiled code took for granted.
local PASSES = 2000
local HALF = PASSES // 2
local function holding(value) return function() return value end end

do -- The only closure of its function, whose upvalue was a constant.
  local value = 1
  local function get() return value end
  local sum = 0
  for i = 1, PASSES do
    sum = sum + get()
    if i == HALF then debug.upvaluejoin(get, 1, holding(10), 1) end
  end
  assert(sum == 11 * HALF)
end

do -- In every pass, between two reads.
  local value = 0
  local function get() return value end
  for i = 1, PASSES do
    local before = get()
    debug.upvaluejoin(get, 1, holding(i), 1)
    assert(before == i - 1 and get() == i)
  end
end

do -- A closure that the loop has just made, and one that it makes afterwards.
  local value = -1
  for i = 1, PASSES do
    local function outer() return value, function() return value end end
    local first, earlier = outer()
    if i > HALF then debug.upvaluejoin(outer, 1, holding(i), 1) end
    local second, later = outer()
    assert(first == -1 and earlier() == -1 and second == (i > HALF and i or -1) and later() == second)
  end
end

do -- The function that is running the loop.
  local step = 1
  local function run(self, join, source)
    local sum = 0 * step -- so that it is the first upvalue
    for i = 1, PASSES do
      sum = sum + step
      if i % HALF == 0 then join(self, 1, source(i), 1) end
    end
    return sum
  end
  assert(run(run, debug.upvaluejoin, holding) == HALF + HALF * HALF)
  assert(run(run, debug.upvaluejoin, holding) == HALF * PASSES + HALF * HALF)
end

do -- A variable that is still on the stack, and then is set through the function that was joined to it.
  local get = holding(0)
  for i = 1, PASSES do
    local current = i
    debug.upvaluejoin(get, 1, function() return current end, 1)
    assert(get() == i)
    if i > HALF then debug.setupvalue(get, 1, -i) end
    assert(current == (i > HALF and -i or i) and get() == current)
  end
end

do -- A closed upvalue that no code assigns, set in every pass.
  local getters = {holding(0), holding(0)}
  local get = getters[1]
  for i = 1, PASSES do
    local before = get()
    debug.setupvalue(get, 1, i)
    assert(before == i - 1 and get() == i and getters[2]() == 0)
  end
end

do -- Two functions that both assign, and come to share their counter.
  local function counter()
    local count = 0
    return function() count = count + 1 return count end
  end
  local first, second = counter(), counter()
  for i = 1, PASSES do
    first()
    second()
    if i == HALF then debug.upvaluejoin(second, 1, first, 1) end
  end
  assert(first() == HALF + PASSES + 1)
end

do -- A function that only reads, joined to a variable that is assigned.
  local get, count = holding(0), 0
  local function bump() count = count + 1 end
  for i = 1, PASSES do
    if i == HALF then debug.upvaluejoin(get, 1, bump, 1) end
    local before = get()
    bump()
    assert(get() - before == (i >= HALF and 1 or 0))
  end
end
