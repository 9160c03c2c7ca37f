-- Inlined and native calls whose functions, results and errors change while they are hot.
local N = 400

local function sum_of(...)
  local sum = select("#", ...)
  for i = 1, sum do sum = sum + i * (tonumber((select(i, ...))) or 0.5) end
  return sum
end

local function spread(count, ...)
  if count == 0 then return ... end
  return spread(count - 1, count, ...)
end

do -- pcall and xpcall, with any number of results, errors and handlers
  local function small(i) return i > 300 and i % 3 == 0 and error(i) or i, 2 end
  local function looping(i)
    for _ = 1, 20 do i = i + 1 end
    if i % 37 == 0 then error(i) end
    return spread(i % 5)
  end
  local handler, sum = function(code) return code + 1 end, 0
  for i = 1, N do
    if i == 350 then handler = math.abs end
    sum = sum + sum_of(pcall(small, i)) + sum_of(xpcall(small, handler, i))
    sum = sum + sum_of(pcall(looping, i)) + sum_of(xpcall(looping, handler, i))
    sum = sum + sum_of(pcall(xpcall, small, i < 380 and handler or nil, i))
  end
  print("protected", sum)
end

do -- yields across xpcall
  local step = coroutine.wrap(function()
    for i = 1, math.huge do
      coroutine.yield(sum_of(xpcall(function(n)
        if n > 200 and n % 2 == 0 then coroutine.yield(-n) end
        return n, n % 50 == 0 and error(n) or 1
      end, function(code) return 2 * code end, i)))
    end
  end)
  local sum = 0
  for _ = 1, N do sum = sum + step() end
  print("yielding", sum)
end

do -- functions that C calls, which fail, give nothing, or recurse through C
  local seed, sum, calls = 1, 0, 0
  local function before(a, b)
    calls = calls + 1
    if a.key == 13 and b.key == 13 then error(calls) end
    if a.key < b.key then return a, b end
  end
  for round = 1, 30 do
    local list = {}
    for i = 1, 40 do
      seed = seed * 75 % 65537
      list[i] = { key = round % 10 == 0 and 13 or seed + (round > 15 and 0.5 or 0) }
    end
    sum = sum + sum_of(pcall(table.sort, list, before)) + list[3].key
  end
  local function nest(word) return #word > 1 and word:sub(2):gsub(".+", nest) .. "!" or nil end
  for i = 1, N do sum = sum + #("ab"):rep(i % 9):gsub("%a+", nest) end
  print("callbacks", sum, calls)
end

do -- globals, upvalues and methods that were constants
  function Scale(n) return n * 2 end
  local offset, class = 1, { weight = function() return 3 end }
  class.__index = class
  local object, sum = setmetatable({}, class), 0
  local function measure(n) return Scale(n) + offset + object:weight() + math.abs(-n) end
  local absolute = math.abs
  local changes = {
    [100] = function() Scale = function(n) return n * 0.5 end end,
    [150] = function() rawset(_G, "Scale", tonumber) end,
    [200] = function() debug.setupvalue(measure, 2, 10) end,
    [250] = function() object.weight = function() return 4 end end,
    [300] = function() object.weight, class.weight = nil, function() return 5 end end,
    [350] = function() math.abs = tonumber end,
  }
  for i = 1, N do
    if changes[i] then changes[i]() end
    sum = sum + measure(i)
  end
  math.abs = absolute
  print("constants", sum)
end

do -- recursion that changes type, runs deep and overflows
  local function depth(n, step) return n <= 0 and 0 or step + depth(n - 1, step) end
  local function both(n) return n < 2 and n or both(n - 1) + both(n - 2) end
  local sum = 0
  for i = 1, N do sum = sum + depth(i % 30, i > 300 and 0.25 or 1) + both(i % 9 + (i > 350 and 0.5 or 0)) end
  print("recursion", sum, depth(150000, 1), select(2, pcall(depth, math.huge, 1)):match "stack overflow")
end

do -- closures that are never made, until one escapes or is shared
  local kept, sum = {}, 0
  for i = 1, N do
    local count = i
    local function add(n) count = count + n end
    add(2)
    if i % 150 == 0 then kept[#kept + 1] = { add, function() return count end } end
    add(3)
    sum = sum + count
  end
  for _, pair in ipairs(kept) do sum = sum + (pair[1](1000) or pair[2]()) end
  print("closures", sum)
end

do -- a few closures of one function, called in turn and through __call in tail position
  local function adder(step, inner) return function(n) return inner and inner(n) + step or n + step end end
  local chains = { adder(1, adder(2, adder(3))), adder(10), adder(100, adder(200)) }
  local callable = setmetatable({}, { __call = function(_, which, ...) return chains[which](...), ... end })
  local box = setmetatable({}, { __add = function(_, i) return callable(i > 250 and i % 3 + 1 or 1, i) end })
  local sum = 0
  for i = 1, N do
    if i == 350 then getmetatable(callable).__call = function(...) return select("#", ...) end end
    sum = sum + (box + i)
  end
  print("few", sum)
end

do -- metamethods that return through the runtime
  local function forward(...) return math.max(select(2, ...)) end
  local order = { __lt = function(a, b) return spread(a.n % 50, a.n < b.n) end, __mul = function(...) return spread(0, forward(...)) end }
  local low, sum = setmetatable({ n = 200 }, order), 0
  for i = 1, N do
    if setmetatable({ n = i }, order) < low then sum = sum + 1 end
    sum = sum + low * (i > 300 and i / 2 or i)
  end
  print("through", sum)
end
