-- Every operation of limb.int against GMP, on edge and random values. Arguments, if any, are the widths to check.
local int, exact, harness = require "limb.int", require "oracle", require "harness"
local model_of = require "integer_model"
local ERROR, map = harness.ERROR, harness.map

local WIDTHS = #arg > 0 and map(arg, function(word) return tonumber(word) end)
  or { 1, 7, 8, 24, 32, 63, 64, 65, 96, 128, 129, 160, 256, 384, 512, 1024 }
local CASES = 40

local function describe(value)
  local type = int.type(value)
  return type and type.name .. " " .. tostring(value) or value
end

local function list_of(make)
  local list = {}
  for i = 1, CASES do list[i] = make(i) end
  return list
end

local function to_lua_integer(x) return tonumber("0x" .. x:low_bits(64):tostring(16)) end
local function is_zero(x) return x:compare(0) == 0 end

local function check_type(T)
  local model = model_of(T.bits, T.signed)
  local wrap, fits, clamp, bits = model.wrap, model.fits, model.clamp, T.bits
  local function native(list, type) return map(list, function(x) return (type or T)(tostring(x)) end) end
  local function typed(x, type) return (type or T).name .. " " .. tostring(x) end
  local function expect(x) return getmetatable(x) == exact and typed(wrap(x)) or x end

  local as, bs, cs = list_of(model.random), list_of(model.random), list_of(model.random)
  for i = 5, CASES, 7 do bs[i] = as[i] end
  local native_as, native_bs, native_cs = native(as), native(bs), native(cs)
  -- A list of Lua numbers stands for itself.
  local function check(expression, f, seconds, thirds, native_seconds)
    local lists = { native_as, native_seconds or seconds or native_bs, thirds or native_cs }
    harness.check(expression, T, lists, function(i)
      local first, second = f(as[i], (seconds or bs)[i], (thirds or cs)[i])
      return expect(first), expect(second)
    end, describe)
  end
  local function check_modular(expression, f)
    check(expression, function(a, b, c) return is_zero(c) and ERROR or f(a, b, c) end)
  end

  local counts, carries = list_of(model.random_count), list_of(function(i) return i == 30 and 2 or math.random(0, 1) end)
  for _, row in ipairs(model.shared) do check(row[1], row[3], row[2] == "count" and counts or nil) end
  for _, expression in ipairs { "a:clz()", "a:ctz()", "a:popcount()" } do check(expression, model.counts[expression]) end

  check("a:add_overflow(b)", function(a, b) return a + b, not fits(a + b) end)
  check("a:sub_overflow(b)", function(a, b) return a - b, not fits(a - b) end)
  check("a:mul_overflow(b)", function(a, b) return a * b, not fits(a * b) end)
  check("a:mul_sat(b)", function(a, b) return clamp(a * b) end)
  for expression, sign in pairs { ["a:add_carry(b, c)"] = 1, ["a:sub_borrow(b, c)"] = -1 } do
    check(expression, function(a, b, carry)
      local total = a:low_bits(bits) + (b:low_bits(bits) + carry) * sign
      return carry > 1 and ERROR or total, is_zero(total >> bits) and 0 or 1
    end, nil, carries)
  end
  check("a:mul_wide(b)", function(a, b) return bits > 512 and ERROR or ("%s%d %s"):format(T.name:sub(1, 1), 2 * bits, a * b) end)
  for method, finish in pairs { mul_fixed = wrap, mul_fixed_sat = clamp } do
    check(("a:%s(b, c)"):format(method), function(a, b, n) return n < 0 and ERROR or finish(a * b >> math.min(n, 4096)) end, nil, counts)
    check(("a:%s(b, %d)"):format(method, bits // 2), function(a, b) return finish(a * b >> bits // 2) end)
  end
  check("a:divmod(b)", function(a, b)
    if is_zero(b) then return ERROR end
    return a // b, a % b
  end)
  check("a:quot(b)", function(a, b) return is_zero(b) and ERROR or a:quot(b) end)
  check("a:rem(b)", function(a, b) return is_zero(b) and ERROR or a:rem(b) end)
  check_modular("a:addmod(b, c)", function(a, b, c) return (a + b) % c end)
  check_modular("a:mulmod(b, c)", function(a, b, c) return a * b % c end)
  check_modular("a:muldiv(b, c)", function(a, b, c) return fits(a * b // c) and a * b // c or ERROR end)
  check_modular("a:powmod(b, c)", function(a, b, c) return b:compare(0) < 0 and ERROR or a:powmod(b, c) % c end)
  check_modular("a:powmod(3, c)", function(a, _, c) return a * a * a % c end)
  check("a:gcd(b)", function(a, b) return fits(a:gcd(b)) and a:gcd(b) or ERROR end)
  check("a:isqrt()", function(a) return a:compare(0) < 0 and ERROR or a:isqrt() end)
  check_modular("a:invmod(c)", function(a, _, c) return a:gcd(c):compare(1) == 0 and a:invmod(c) % c or nil end)
  check("a:clamp(b, c)", function(a, b, c)
    local raised = b:compare(a) > 0 and b or a
    return c:compare(raised) < 0 and c or raised
  end)
  check("a ^ b", function(a, b) return b:compare(0) < 0 and ERROR or a:powmod(b, exact.new(1) << bits) end)
  check("a << b", function(a, b)
    if b:compare(bits) >= 0 or b:compare(-bits) <= 0 then return exact.new(0) end
    return b:compare(0) >= 0 and a << to_lua_integer(b) or a:low_bits(bits) >> -to_lua_integer(b)
  end)
  check("a:rotl(b)", function(a, b)
    local turned = a:low_bits(bits) << to_lua_integer(b % bits)
    return turned | turned >> bits
  end)

  check("a:tointeger(), a:tobits()", function(a) return math.tointeger(a:compare(to_lua_integer(a)) == 0 and to_lua_integer(a) or 0.5), to_lua_integer(a) end)
  check("a:tofloat()", function(a) return a:tofloat(64) end)
  check("a:tostring(36), ('%x'):format(a)", function(a) return a:tostring(36), a:low_bits(bits):tostring(16) end)
  check("T.frombytes(a:tobytes()), T.frombytes('.' .. a:tobytes():reverse(), 'little', 2)", function(a) return a, a end)

  local function check_order(seconds, native_seconds, read)
    local function order(a, b) return b == b and a:compare(read and read(b) or b) or 0 / 0 end
    check("a == b, a < b", function(a, b) return order(a, b) == 0, order(a, b) < 0 end, seconds, nil, native_seconds)
    check("a <= b, a > b", function(a, b) return order(a, b) <= 0, order(a, b) > 0 end, seconds, nil, native_seconds)
  end
  check_order()
  for _, other in ipairs { int.u64, int.i33, int.i200, int[(T.signed and "u" or "i") .. bits] } do
    local other_model = model_of(other.bits, other.signed)
    local others = list_of(function(i) return i % 3 == 0 and other_model.wrap(as[i]) or other_model.random() end)
    check_order(others, native(others, other))
    check("T(b)", function(_, b) return b end, others, nil, native(others, other))
  end

  local integers = list_of(function(i) return i % 2 == 0 and to_lua_integer(as[i]) or math.random(0) >> math.random(0, 63) end)
  local function from_integer(n) return n < 0 and bits > 64 and not T.signed and ERROR or exact.new(n) end
  check_order(integers, nil, function(n) return T == int.u64 and exact.new(n):low_bits(64) or n end)
  check("T(b)", function(_, n) return from_integer(n) end, integers)
  check("b - a", function(a, n)
    if from_integer(n) == ERROR or bits < 64 and (n < -(1 << bits - 1) or n > 0 and n >> bits ~= 0) then return ERROR end
    return n - a
  end, integers)

  local edges = { 0 / 0, 1 / 0, -1 / 0, -0.0, -0.5, 2.0 ^ bits, 2.0 ^ (bits - 1), -2.0 ^ (bits - 1) }
  local floats = list_of(function(i) return edges[CASES + 1 - i] or as[i]:tofloat(64) + math.random(-2, 2) / 2 end)
  check_order(floats)
  check("T(b)", function(_, x) return x - x == 0 and fits(exact.new(x)) and exact.new(x) or ERROR end, floats)
  check("a + b", function(a, x) return x % 1 == 0 and fits(exact.new(x)) and a + x or ERROR end, floats)
end

math.randomseed(2024)
for _, bits in ipairs(WIDTHS) do
  check_type(int.unsigned(bits))
  check_type(int.signed(bits))
end
harness.finish()
