-- The errors of the elementary functions stay within what docs/simd.md states, and their special cases are those of C.
local simd = require "limb.simd"

local SAMPLES = tonumber(arg[1]) or 250
local FORMATS = {
  { type = simd.f32x8, precision = 24, min_exponent = -126, range = 127, power_ulps = 1 },
  { type = simd.f64x8, precision = 53, min_exponent = -1022, range = 1023, power_ulps = 24 },
}

local function uniform(low, high) return low + math.random() * (high - low) end

-- Lambert's continued fraction, which loses nothing near 0.
local function tanh(x)
  if math.abs(x) > 1 then return (x > 0 and 1 or -1) * (1 - 2 / (math.exp(2 * math.abs(x)) + 1)) end
  local rest = 0
  for odd = 41, 3, -2 do rest = x * x / (odd + rest) end
  return x / (1 + rest)
end

local function functions_of(format)
  local range = format.range
  local function exponent() return uniform(-range - format.precision, range) * (math.random(2) == 1 and 1 or 0.01) end
  local function positive() return 2 ^ (math.random(2) == 1 and exponent() or uniform(-1, 1)) end
  local function power_arguments(limit)
    local x = 2 ^ (uniform(-1, 1) * (math.random(2) == 1 and 1 or 30))
    return x, uniform(-limit, limit) / math.log(x, 2)
  end
  local function angle()
    local turns = math.random(1 << math.random(0, 22)) * math.pi / 2
    return ({ uniform(-7, 7), turns, -turns * math.random(), 2 ^ exponent() })[math.random(4)]
  end
  local function signed() return (math.random(2) == 1 and 1 or -1) * 2 ^ uniform(-12, 5) end
  return {
    { "sin", math.sin, 2.5, angle },
    { "cos", math.cos, 2.5, angle },
    { "tan", math.tan, 4.5, angle },
    { "tanh", tanh, 4.5, signed },
    { "atan2", math.atan, 3.5, function() return signed(), signed() end },
    { "exp", math.exp, 1.5, function() return exponent() * math.log(2) end },
    { "exp2", function(x) return 2 ^ x end, 1.5, exponent },
    { "log", math.log, 1.5, positive },
    { "log2", function(x) return math.log(x, 2) end, 2.5, positive },
    { "log10", function(x) return math.log(x, 10) end, 2.5, positive },
    { "pow", function(x, y) return x ^ y end, 2, function() return power_arguments(32) end },
    { "pow", function(x, y) return x ^ y end, format.power_ulps, function() return power_arguments(range) end },
  }
end

-- The largest error, in units of the last place, and relative to the result where that is a normal number.
local function measure(format, name, reference, draw, accuracy)
  local V, worst_ulps, worst_relative = format.type, 0, 0
  for _ = 1, SAMPLES do
    local xs, ys = {}, {}
    for lane = 1, V.lanes do
      local x, y = draw()
      xs[lane], ys[lane] = x, y or 0
    end
    local x, y = V(table.unpack(xs)), V(table.unpack(ys))
    local is_binary = name == "pow" or name == "atan2"
    local result = is_binary and x[name](x, y, accuracy) or x[name](x, accuracy)
    for lane = 1, V.lanes do
      local expected = reference(x[lane], is_binary and y[lane] or nil)
      if result[lane] ~= expected then
        local error, exponent = math.abs(result[lane] - expected), math.log(math.abs(expected), 2) // 1
        assert(error == error, name)
        worst_ulps = math.max(worst_ulps, error / 2 ^ (math.max(exponent, format.min_exponent) + 1 - format.precision))
        if exponent >= format.min_exponent then worst_relative = math.max(worst_relative, error / math.abs(expected)) end
      end
    end
  end
  return worst_ulps, worst_relative
end

local function same(a, b) return a == b and 1 / a == 1 / b or a ~= a and b ~= b end

math.randomseed(7)
for _, format in ipairs(FORMATS) do
  local V = format.type
  for _, row in ipairs(functions_of(format)) do
    local name, reference, allowed, draw = table.unpack(row)
    local ulps = measure(format, name, reference, draw)
    io.write(("%s %-5s %5.2f ulp"):format(V.name, name, ulps))
    assert(ulps <= allowed)
    for _, bits in ipairs { 6, 12, 18 } do
      local _, relative = measure(format, name, reference, draw, bits)
      io.write((", %.1f bits"):format(-math.log(relative, 2)))
      assert(relative <= 2 ^ -bits)
    end
    print()
  end

  local specials = { 0.0, -0.0, 1.0, -1.0, 1 / 0, -1 / 0, 0 / 0 }
  for _, x in ipairs(specials) do
    assert(same(V(x):log()[1], math.log(x)) and same(V(x):log2()[1], math.log(x, 2)), x)
    assert(same(V(x):exp2()[1], 2 ^ x) and same(V(x * 1e30):exp()[1], math.exp(x * 1e30)), x)
    for name, reference in pairs { sin = math.sin, cos = math.cos, tan = math.tan } do
      assert(math.abs(x) == 1 or same(V(x)[name](V(x))[1], reference(x)), name .. x)
    end
    assert(same(V(x * 99):tanh()[1], math.abs(x) > 1 and (x > 0 and 1 or -1) or x), x)
    for _, y in ipairs(specials) do assert(same(V(y):atan2(x)[1], V(math.atan(y, x))[1]), ("atan2(%s, %s)"):format(y, x)) end
    for _, y in ipairs { 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 2 ^ 100, table.unpack(specials) } do
      assert(same(V(x):pow(y)[1], x ^ y), ("%s ^ %s"):format(x, y))
      assert(x == -1 or same(V(y):pow(x)[1], y ^ x), ("%s ^ %s"):format(y, x))
    end
  end
  for n = -100, 100 do assert(V(n):exp2() == V(2 ^ n) and V(2 ^ n):log2() == V(n) and V(2) ^ n == V(2 ^ n), n) end
  assert(V(-2) ^ 3 == V(-8) and V(9) ^ 0.5 == V(3) and V(10) ^ 3 == V(1000))
end
