-- Division by a constant, which is compiled as folding or by Barrett's method, against GMP.
local int, exact = require "limb.int", require "oracle"
local model_of = require "integer_model"

local one = exact.new(1)

-- A trace guesses that the divisor is a constant. It changes near the end.
local LOOP = [[
  local as, bs, field = ...
  local results = {}
  for i = 1, #as do
    local a, b, m = as[i], bs[i], field[i > 60 and 2 or 1]
    results[i] = { a:mulmod(b, m), a % m, a // m, a:addmod(b, m), (a % m):muldiv(b % m, m) }
  end
  return results]]

local function check(T, model, m)
  local as, bs, native_as, native_bs = {}, {}, {}, {}
  local largest = model.wrap((one << (T.signed and T.bits - 1 or T.bits)) - 1)
  local edges = { m, m - 1, m + 1, largest, largest // m * m, largest // m * m - 1, exact.new(0), 0 - m }
  for i = 1, 64 do
    as[i] = model.wrap(i % 4 == 0 and edges[math.random(#edges)] or model.random())
    bs[i] = model.wrap(i % 8 == 0 and edges[math.random(#edges)] or i % 8 == 4 and one or model.random())
    native_as[i], native_bs[i] = T(tostring(as[i])), T(tostring(bs[i]))
  end
  for i, results in ipairs(assert(load(LOOP))(native_as, native_bs, { T(tostring(m)), T(7) })) do
    local a, b = as[i], bs[i]
    if i > 60 then m = exact.new(7) end
    for k, expected in ipairs { a * b % m, a % m, a // m, (a + b) % m, (a % m) * (b % m) // m } do
      assert(tostring(results[k]) == tostring(expected), ("%s, result %d of %s, %s by %s"):format(T.name, k, a, b, m))
    end
  end
end

math.randomseed(16)
for _, name in ipairs { "u64", "u128", "u200", "u256", "i256", "u384", "u512", "i576" } do
  local T = int[name]
  local model, top = model_of(T.bits, T.signed), T.signed and T.bits - 1 or T.bits
  for _, bits in ipairs { top, top - 1, top - 3, top // 2 + 2, top // 2, 61 } do
    for _, gap in ipairs { 1, 19, (1 << 32) + 977, math.maxinteger } do
      if bits > 63 or gap < 1 << bits - 1 then check(T, model, (one << bits) - gap) end
    end
    check(T, model, (one << bits - 1) + 1)
    check(T, model, model.random():low_bits(bits) | one << bits - 1)
  end
  check(T, model, exact.new(3))
end
