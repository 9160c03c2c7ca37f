-- Branches that become selects, and guesses about ranges, with the assumption broken while the loop is hot.
local int = require "limb.int"
local jit = require "limb.jit"

local N = 600

-- Each case runs interpreted and then compiled, on the same inputs.
local cases = {}

local function numbers(seed, limit)
  local list = {}
  for i = 1, N do
    seed = (seed * 1103515245 + 12345) & 0x7fffffff
    list[i] = (seed >> 8) % limit
  end
  return list
end

local function with(list, changes)
  for index, value in pairs(changes) do list[index] = value end
  return list
end

function cases.count_and_extremes()
  local list, count, best, least = with(numbers(1, 100), { [400] = 50.5, [500] = 1e300 }), 0, 0, 0
  for i = 1, N do
    local x = list[i]
    if x < 50 then count = count + 1 end
    if i % 8 == 0 then best, least = 0, 99 end
    if list[i] > best then best = list[i] end
    if x <= least then least = x end
    count = count + best - least
  end
  return count, best, least
end

function cases.nan_and_signed_zero()
  local values, picks, text = { 0.0, -0.0, 0 / 0, 1.5, -1.5 }, numbers(2, 25), {}
  for i = 1, N do
    local a, b = values[picks[i] % 5 + 1], values[picks[i] // 5 + 1]
    if a < b then a = b end
    text[i] = a ~= a and "nan" or tostring(a)
  end
  return table.concat(text)
end

function cases.chains()
  local list, sum, names = numbers(3, 16), 0, {}
  for i = 1, N do
    local x = list[i]
    local odd = x & 1 == 1
    if odd or x > 11 then sum = sum + x elseif x == 4 and i > 9 then sum = -sum else sum = sum ~ 5 end
    sum = sum + (odd and 3 or x < 6 and x or 7)
    local both = odd and x > 7
    names[i] = (x < 8 and "low" or "high") .. tostring(both)
  end
  return sum, table.concat(names)
end

function cases.slow_float_operations()
  local list, wrapped, halved, divided = numbers(5, 2), 0.5, 0.5, 0.5
  for i = 1, N do
    local is_taken = list[i] == 1 and i < N // 2
    if is_taken then wrapped = wrapped % 6.5 else wrapped = wrapped + 1 end
    if is_taken then halved = halved / 3 else halved = halved + 1 end
    if is_taken then divided = divided / 3 / 5 // 0.25 / 7 else divided = divided + 1 end
  end
  return wrapped, halved, divided
end

function cases.truth_that_stops_being_boolean()
  local flags, sum = numbers(4, 2), 0
  for i = 1, N do flags[i] = flags[i] == 1 end
  flags[450], flags[470], flags[490] = nil, 0, "yes"
  for i = 1, N do
    local flag = flags[i]
    local kept = flag and i > 300
    if flag then sum = sum + i end
    if kept == nil then sum = sum * 2 end
  end
  return sum
end

function cases.the_other_way_would_raise()
  local list, items, sum, extra = numbers(5, 2), { 1, 2, 3 }, 0, 1
  for i = 1, N do
    local wanted = list[i] == 1 and i < 400
    if i == 400 then extra, items = nil, nil end
    if wanted then sum = sum + extra + items[2] end
  end
  return sum
end

function cases.the_way_taken_raises()
  local list, sum, step = numbers(6, 2), 0, 1
  local ok, problem = pcall(function()
    for i = 1, N do
      local by = i < 500 and step or {}
      if list[i] == 1 then by = by + 1 end
      sum = i
    end
  end)
  return ok, problem, sum
end

function cases.a_metamethod_runs_only_when_taken()
  local list, calls, sum = numbers(7, 2), 0, 0
  local noisy = setmetatable({}, { __add = function() calls = calls + 1 return 1 end,
    __index = function() calls = calls + 1 return 2 end })
  local plain = { field = 3 }
  for i = 1, N do
    local term, holder, a, b = i > 400 and noisy or 5, i > 450 and noisy or plain, 0, 0
    if list[i] == 1 then a = term + 1 end
    if list[i] == 0 then b = holder.field end
    sum = sum + a + b
  end
  return sum, calls
end

function cases.returns_of_wide_values()
  local modulus = int.u256.maxvalue - 188
  local function add(a, b)
    local sum, carried = a:add_overflow(b)
    if carried or sum >= modulus then return sum - modulus end
    return sum
  end
  local function clamp(x)
    if x < 10 then return 10 elseif x > 20 then return 20 end
    local half = x >> 1
    return half
  end
  local list, a, b = numbers(8, 30), modulus // 3, modulus // 7
  for i = 1, N do
    a, b = add(add(a, b), int.u256(clamp(list[i]))), a
    if i == 500 then modulus = modulus - 1000 end
  end
  return a, b
end

function cases.while_loop_and_captured_variable()
  local list, i, total = numbers(9, 2), 0, 0
  local function peek() return total end
  local seen = 0
  while i < N do
    i, seen = i + 1, seen + peek()
    if list[i] == 1 then total = total + 3 else total = total - 1 end
  end
  return total, seen
end

function cases.remainders_of_what_turns_negative_or_large()
  local sum, divisors = 0, numbers(10, 50)
  for i = 300, -300, -1 do sum = sum * 3 + i % 7 + i // 10 end
  for i = 1, N do sum = sum * 3 + (i << (i // 15)) % (divisors[i] + 1) + (400 - i) // (divisors[i] + 1) end
  return sum
end

function cases.rotation_of_what_outgrows_32_bits()
  local sum, list = 0, numbers(11, 1 << 22)
  for i = 1, N do
    local x = list[i] << (i // 40)
    sum = sum ~ (x >> 7 | x << 25) & 0xffffffff
  end
  return sum
end

function cases.loops_that_would_run_out_of_bounds()
  local list, text, sum = numbers(12, 100), ("abc"):rep(100), 0
  for last = N - 20, N + 40 do
    for i = 1, last do sum = sum + (list[i] or 1000) end
    for i = last, 1, -1 do sum = sum + (list[2 * N - 2 * i + 1] or 7) end
    for i = 250, last do
      sum = sum + text:byte(i)
      if i == 300 then break end
    end
  end
  for i = math.maxinteger - 200, math.maxinteger do sum = sum + list[i - (math.maxinteger - 201)] + i % 3 end
  return sum
end

local function describe(...)
  local values = table.pack(...)
  for i = 1, values.n do values[i] = tostring(values[i]) end
  return table.concat(values, " ")
end

local compiled = {}
for name, case in pairs(cases) do compiled[name] = describe(case()) end
jit.off()
for name, case in pairs(cases) do
  local expected = describe(case())
  assert(compiled[name] == expected, ("%s: %s, not %s"):format(name, compiled[name]:sub(1, 80), expected:sub(1, 80)))
end
