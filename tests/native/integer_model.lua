-- What each operation of limb.int means, in GMP's exact integers. Vectors of integers are checked against it too.
local exact, ERROR = require "oracle", require("harness").ERROR
local ONE = exact.new(1)

-- Gives the type's helpers and its operations: {expression, the kind of b, function}. Integer results are exact
-- integers, which the caller wraps.
return function(bits, is_signed)
  local model = { bits = bits }
  local min = is_signed and 0 - (ONE << bits - 1) or exact.new(0)
  local max = min + (ONE << bits) - 1
  model.min, model.max = min, max

  local function raw(x) return x:low_bits(bits) end
  local function wrap(x) return raw(x - min) + min end
  local function fits(x) return x:compare(min) >= 0 and x:compare(max) <= 0 end
  local function clamp(x) return fits(x) and x or x:compare(0) < 0 and min or max end
  local function binary(x)
    local digits = raw(x):tostring(2)
    return ("0"):rep(bits - #digits) .. digits
  end
  model.wrap, model.fits, model.clamp = wrap, fits, clamp

  local function shift(x, count)
    if count >= bits or count <= -bits then return exact.new(0) end
    return count >= 0 and raw(x) << count or raw(x) >> -count
  end
  local function shift_right(x, count) return shift(x, -math.max(count, -bits)) end
  local function rotate(x, count) return shift(x, count % bits) | shift(x, count % bits - bits) end
  local function arithmetic_shift(x, count)
    if count < 0 then return shift_right(x, count) end
    local half = ONE << bits - 1
    return raw(x + half) - half >> math.min(count, bits)
  end
  local function swap_bytes(x)
    if bits % 8 ~= 0 then return ERROR end
    local swapped = exact.new(0)
    for byte = 0, bits // 8 - 1 do swapped = swapped << 8 | (x >> 8 * byte):low_bits(8) end
    return swapped
  end
  local function by_nonzero(f) return function(a, b) return b:compare(0) == 0 and ERROR or f(a, b) end end

  model.shared = {
    { "a + b", "value", function(a, b) return a + b end },
    { "a - b", "value", function(a, b) return a - b end },
    { "a * b", "value", function(a, b) return a * b end },
    { "a // b", "value", by_nonzero(function(a, b) return a // b end) },
    { "a % b", "value", by_nonzero(function(a, b) return a % b end) },
    { "a & b", "value", function(a, b) return a & b end },
    { "a | b", "value", function(a, b) return a | b end },
    { "a ~ b", "value", function(a, b) return a ~ b end },
    { "~a", "value", function(a) return -1 - a end },
    { "-a", "value", function(a) return 0 - a end },
    { "a ^ 5", "value", function(a) return a * a * a * a * a end },
    { "a:abs()", "value", function(a) return a:compare(0) < 0 and 0 - a or a end },
    { "a:min(b)", "value", function(a, b) return b:compare(a) < 0 and b or a end },
    { "a:max(b)", "value", function(a, b) return b:compare(a) > 0 and b or a end },
    { "a:add_sat(b)", "value", function(a, b) return clamp(a + b) end },
    { "a:sub_sat(b)", "value", function(a, b) return clamp(a - b) end },
    { "a:mul_high(b)", "value", function(a, b) return a * b >> bits end },
    { "a:bswap()", "value", swap_bytes },
    { "a << b", "count", shift },
    { "a >> b", "count", shift_right },
    { "a:sar(b)", "count", arithmetic_shift },
    { "a:rotl(b)", "count", rotate },
    { "a:rotr(b)", "count", function(a, count) return rotate(a, -(count % bits)) end },
    { "a << 3", "value", function(a) return shift(a, 3) end },
    { "a >> 5", "value", function(a) return shift(a, -5) end },
    { "a >> 65", "value", function(a) return shift(a, -65) end },
    { "a:sar(7)", "value", function(a) return arithmetic_shift(a, 7) end },
    { "a:rotl(13)", "value", function(a) return rotate(a, 13) end },
    { "a:rotl(16)", "value", function(a) return rotate(a, 16) end },
  }
  if bits >= 8 then
    table.insert(model.shared, { "a // 7", "value", function(a) return a // 7 end })
    table.insert(model.shared, { "a % 100", "value", function(a) return a % 100 end })
    table.insert(model.shared, { "a * 10 - 1", "value", function(a) return a * 10 - 1 end })
  end
  model.counts = {
    ["a:clz()"] = function(a) return #binary(a):match "^0*" end,
    ["a:ctz()"] = function(a) return #binary(a):reverse():match "^0*" end,
    ["a:popcount()"] = function(a) return select(2, binary(a):gsub("1", "")) end,
  }

  function model.random()
    local choice = math.random(12)
    if choice <= 5 then return wrap(({ exact.new(0), ONE, 0 - ONE, min, max })[choice]) end
    if choice == 6 then return wrap((ONE << math.random(bits) - 1) - math.random(0, 1)) end
    local value = exact.new(0)
    for _ = 1, bits // 64 + 1 do value = value << 64 | exact.new(math.random(8) == 1 and -1 or math.random(0)):low_bits(64) end
    return choice <= 8 and wrap(value) >> math.random(bits) - 1 or wrap(value)
  end

  function model.random_count()
    local choice = math.random(8)
    if choice == 1 then return ({ math.mininteger, math.maxinteger, bits, -bits, 0, 1 << 32 })[math.random(6)] end
    return choice == 2 and -math.random(bits) or math.random(bits) - 1
  end

  return model
end
