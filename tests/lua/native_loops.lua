-- Hot loops over arrays and wide values, in which what the compiler has assumed stops holding.
local int, simd, array = require "limb.int", require "limb.simd", require "limb.array"
local u128, V = int.u128, simd.i32x8

local function counting(length)
  local result = array.new("i32", length)
  for i = 1, length do result[i] = i end
  return result
end

do -- A loop that runs out of its array does all the passes before the error, and no more.
  local function mark(target, last, step, width)
    for i = 1, last, step do target[i * width] = -1 end
  end
  for round = 1, 300 do
    local step, width = round < 200 and 4 or round % 5 + 1, round % 3 + 1
    local target, last = counting(200), round % 7 == 0 and 400 or 200 // width
    assert(pcall(mark, target, last, step, width) == (last <= 200))
    for i = 1, 200 do
      local is_marked = i % width == 0 and (i // width - 1) % step == 0
      assert(target[i] == (is_marked and -1 or i))
    end
  end
end

do -- A stride that is a variable may be negative, zero or huge.
  local source = counting(1000)
  local function column(start, stride, count)
    local sum = 0
    for k = 0, count - 1 do sum = sum + source[start + k * stride] end
    return sum
  end
  for _ = 1, 100 do assert(column(1, 10, 100) == 49600) end
  assert(column(991, -10, 100) == 49600 and column(7, 0, 100) == 700)
  for _, stride in ipairs { 11, -1, 1 << 62, math.mininteger } do assert(not pcall(column, 1, stride, 100)) end
end

do -- A loop that would overrun may leave before it does.
  local source = counting(100)
  local function find(wanted)
    for i = 1, 1000 do
      if source[i] == wanted then return i end
    end
  end
  for round = 1, 300 do assert(find(round % 100 + 1) == round % 100 + 1) end
  assert(not pcall(find, 0))
end

do -- Masked tails, where either array may be the shorter.
  local function add(from, to, length)
    for i = 1, length, V.lanes do
      local live = V.first(length - i + 1)
      local sum = V.load(from, i, live) + V.load(to, i, live)
      sum:store(to, i, live)
    end
  end
  for round = 1, 400 do
    local length = round % 70
    local from, to = counting(round % 11 == 0 and 30 or length + round % 13), counting(length + round % 17)
    local fits = #from >= length
    assert(pcall(add, from, to, length) == fits)
    local done = fits and length or #from // 8 * 8
    for i = 1, #to do assert(to[i] == (i <= done and 2 * i or i)) end
  end
end

do -- A mask that is full for most runs of an inner loop.
  local source = counting(200)
  local function window_sums(length, taps)
    local total = 0
    for i = 1, length, V.lanes do
      local live, sum = V.first(length - i + 1), V(0)
      for k = 0, taps - 1 do sum = sum + V.load(source, i + k, live) end
      total = total + sum:sum()
    end
    return total
  end
  for length = 1, 160 do assert(window_sums(length, 40) == 20 * length * (length + 40)) end
end

do -- A neighbour that is read only where it exists.
  local source, sum = counting(50), 0
  for round = 0, 4999 do
    local i = round % 50 + 1
    sum = sum + source[i]
    if i < 50 then sum = sum + source[i + 1] end
    if i > 1 then sum = sum - source[i - 1] end
  end
  assert(sum == 100 * (1275 + 49))
end

do -- A field and an upvalue that the loop keeps in registers are up to date wherever it is left.
  local large = {}
  for i = 1, 100 do large[i] = {} end
  for _, owner in ipairs { {}, large } do
    local total = u128(0)
    local function add(amount) total = total + amount end
    local function check(passes) assert(owner.state == u128(passes) << 70 and total == passes * (passes + 1) // 2) end
    owner.state = u128(0)
    collectgarbage()
    local ok = pcall(function()
      for i = 1, 20000 do
        owner.state = owner.state + (u128(1) << 70)
        add(i)
        if i % 997 == 0 then
          collectgarbage "step"
          check(i)
        end
        local _ = 1 // (i - 19000)
      end
    end)
    assert(not ok)
    collectgarbage()
    check(19000)
  end
end

do -- The same field through another name.
  local function run(first, second)
    local seen = u128(0)
    for _ = 1, 500 do
      first.value = first.value + 1
      seen = seen + second.value
    end
    return seen
  end
  local one, other = { value = u128(0) }, { value = u128(2) }
  assert(run(one, other) == 1000 and run(other, other) == 1000 + 125250)
end

do -- Wide keys that come and go, behind metamethods.
  local added = 0
  local counts = setmetatable({}, {
    __index = function() return 0 end,
    __newindex = function(self, key, value)
      added = added + 1
      rawset(self, key, value)
    end,
  })
  for i = 0, 5999 do
    local key = u128(i % 60) << 64
    counts[key] = counts[key] + 1
    if i % 1500 == 1499 then counts[key] = nil end
    assert(rawget(counts, int.i128(key)) == nil)
  end
  assert(added == 63 and counts[u128(0)] == 100 and counts[u128(59) << 64] == 0)
end

do -- A coin toss between wide values becomes a select, whose unused side may be one that would raise.
  local P = u128.maxvalue - 158
  local function add(a, b)
    local sum, carried = a:add_overflow(b)
    if carried or sum >= P then return sum - P end
    return sum
  end
  local x, y, total, expected = P // 3, P // 7, u128(0), u128(0)
  for i = 1, 5000 do
    local sum = add(x, y)
    assert(sum == x:addmod(y, P))
    x, y = y, sum
    local amount = sum:tobits() >> (i < 4000 and 1 or 0)
    if sum & 4 == 0 and amount >= 0 then total = total + amount end
    expected = expected + math.max(amount, 0) * (~sum >> 2 & 1)
  end
  assert(total == expected)
end

do -- A search that returns from its first pass, from a later one, or not at all.
  local source = counting(64)
  local function find(wanted, from)
    for i = from, #source, V.lanes do
      local lane = V.load(source, i, V.first(#source - i + 1)):eq(wanted):find()
      if lane then return i + lane - 1 end
    end
    return 0
  end
  for round = 1, 3000 do
    local from = round % 70 + 3
    local wanted = from + (round < 1000 and 0 or round % 23 - 2)
    assert(find(wanted, from) == (wanted >= from and wanted <= 64 and wanted or 0))
  end
end

do -- A filter's taps stay in registers, until its output runs into them through another view of the same memory.
  local F, TAPS = simd.i32x4, 6
  local function filter(source, taps, target, at, length, is_masked)
    for i = 0, length - 1, F.lanes do
      local sum = F(0)
      for k = 1, TAPS do sum = sum + F.load(source, i + k) * taps[k] end
      if is_masked then sum:store(target, at + i, F.first(length - i)) else sum:store(target, at + i) end
    end
  end
  local source = counting(400)
  for round = 1, 600 do
    local memory, model = counting(400), {}
    for i = 1, 400 do model[i] = i end
    local first_tap, at = round < 200 and 390 or 40 + round % 131, round % 5 + 1
    local length = round % 2 == 0 and 157 or 160
    filter(source, memory:view("i32", first_tap, TAPS), memory, at, length, round % 2 == 0)
    for i = 0, length - 1, F.lanes do
      local sums = { 0, 0, 0, 0 }
      for lane = 1, F.lanes do
        for k = 1, TAPS do sums[lane] = sums[lane] + (i + k + lane - 1) * model[first_tap + k - 1] end
      end
      for lane = 1, math.min(F.lanes, length - i) do model[at + i + lane - 1] = int.i32(sums[lane]):tointeger() end
    end
    for i = 1, 400 do assert(memory[i] == model[i]) end
  end
end

do -- A store that touches only the first or the last byte of what the loop keeps, from below or from above.
  local function run(bytes, words, from, to, step)
    local sum = 0
    for i = from, to, step do
      sum = sum + bytes[200] + bytes[201] * 3 + bytes[202] * 5 + bytes[205] * 7
      words[i] = i
    end
    return sum
  end
  for round = 1, 400 do
    local skew, is_rising = round % 4, round % 8 < 4
    local bytes, model = array.new("u8", 410), {}
    local last = round < 100 and (is_rising and 40 or 60) or 45 + round % 11
    local from, step, expected = is_rising and 1 or 100, is_rising and 1 or -1, 0
    for i = 1, 410 do bytes[i], model[i] = 9, 9 end
    for i = from, last, step do
      expected = expected + model[200] + model[201] * 3 + model[202] * 5 + model[205] * 7
      for byte = 1, 4 do model[skew + 4 * (i - 1) + byte] = byte == 1 and i or 0 end
    end
    assert(run(bytes, bytes:view("u32", skew + 1, 400), from, last, step) == expected)
  end
end

do -- A quotient alone needs no remainder, until a later pass asks for it.
  for _, T in ipairs { int.u256, int.i256 } do
    local dividend = T.maxvalue // 3
    for i = 1, 3000 do
      local divisor = (T(i) << 130 | 5) * (T == int.i256 and i % 2 == 0 and -1 or 1)
      local quotient = dividend // divisor
      local rest = dividend - quotient * divisor
      assert(rest:abs() < divisor:abs())
      if i > 2000 and i % 3 == 0 then assert(dividend % divisor == rest) end
    end
  end
end

do -- One barrier serves a record's first fields, in a small table or a large one, until a collection comes between.
  for _, length in ipairs { 0, 500 } do
    local records = {}
    for r = 1, 10 do
      local record = {}
      for i = 1, length do record[i] = "" end
      for field = 1, 20 do record["f" .. field] = u128(field) end
      records[r] = record
    end
    collectgarbage()
    for round = 1, 400 do
      for r, record in ipairs(records) do
        record.f1, record.f16 = record.f1 + 1, record.f16 + 2
        if round > 200 and (round + r) % 13 == 0 then collectgarbage("step") end
        record.f2, record.f17 = record.f2 + 3, record.f17 + 4
      end
      if round % 3 == 0 then collectgarbage("step") end
    end
    for _, record in ipairs(records) do
      assert(record.f1 == u128(401) and record.f16 == u128(816) and record.f2 == u128(1202) and record.f17 == u128(1617))
    end
  end
end

do -- The table that a loop visits stays in a register, until the element is something else or is dropped meanwhile.
  local function visit(list, at)
    local total = u128(0)
    for i, item in ipairs(list) do
      if i == at then
        list[i] = false
        collectgarbage()
      end
      total = total + (type(item) == "table" and item.amount or item)
    end
    return total
  end
  for round = 1, 150 do
    local list = {}
    for i = 1, 100 do list[i] = { amount = u128(i) } end
    if round > 50 then list[round - 50] = round % 2 == 0 and round - 50 or { other = true, amount = round - 50 } end
    assert(visit(list, round > 100 and round % 100 + 1 or 0) == u128(5050))
  end
end

do -- An unrolled loop grows too long to finish, and a later pass leaves it early.
  local function mix(x) return (x * x + 1):rotl(77) ~ x * x * x ~ (x >> 3) * (x << 5) ~ (x * 7):rotr(9) end
  local function deep(x) return mix(mix(mix(mix(x)))) end
  local function run(x, stop)
    for pass = 1, 30 do
      if pass == stop then break end
      x = deep(x)
    end
    return x
  end
  for round = 1, 200 do
    local stop, expected, pass = round < 100 and 31 or round % 31 + 1, u128(round), 1
    while pass < stop do expected, pass = deep(expected), pass + 1 end
    assert(run(u128(round), stop) == expected)
  end
end
