-- Every operation of limb.simd against a loop over scalars. Arguments, if any, are the types to check.
local simd, array = require "limb.simd", require "limb.array"
local exact, harness, model_of = require "oracle", require "harness", require "integer_model"
local ERROR, map, show = harness.ERROR, harness.map, harness.show

local TYPES = #arg > 0 and arg or {
  "f32x1", "f32x3", "f32x4", "f32x8", "f32x16", "f32x21", "f64x2", "f64x3", "f64x4", "f64x16", "f64x64",
  "i8x4", "i8x16", "i8x33", "u8x3", "u8x32", "u8x64", "i16x2", "i16x16", "u16x8", "u16x24",
  "i32x4", "i32x7", "i32x16", "u32x2", "u32x8", "i64x1", "i64x4", "i64x5", "u64x2", "u64x8",
}
local LANE_TYPES = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f32", "f64" }
local CASES = 12

local function times(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return list
end

local function to_lua_integer(x) return tonumber("0x" .. x:low_bits(64):tostring(16)) end
local function is_negative(x) return string.pack(">d", x):byte() >= 128 end
local function copy_sign(x, y) return is_negative(x) == is_negative(y) and x or -x end

-- A lane type's model: its lanes are exact integers or floats. `round` makes a lane of a result, and `read` a Lua number.
local function lane_model(name)
  local bits = tonumber(name:sub(2))
  if name:sub(1, 1) ~= "f" then
    local model = model_of(bits, name:sub(1, 1) == "i")
    model.name, model.round, model.read, model.zero = name, model.wrap, to_lua_integer, exact.new(0)
    return model
  end
  local model = { name = name, bits = bits, is_float = true, zero = 0.0 }
  function model.read(x) return x end
  function model.round(x) return bits == 32 and string.unpack("f", string.pack("f", x)) or x end
  local edges = { 0.0, -0.0, 1 / 0, -1 / 0, 0 / 0, 0.5, -2.5, 1e-42, 5e-324, 2 ^ 31, -2 ^ 63, 2 ^ 64, 2 ^ 23 + 1, 255.5 }
  function model.random()
    if math.random(8) == 1 then return model.round(edges[math.random(#edges)]) end
    return model.round((math.random() - 0.5) * 2 ^ math.random(-3, math.random(4) == 1 and 66 or 10))
  end
  return model
end

local function describe_lanes(name, lanes) return name .. " " .. table.concat(times(#lanes, function(i) return show(lanes[i]) end), " ") end

local function describe(value)
  if simd.type(value) then return describe_lanes(simd.type(value).name, { value:unpack() }) end
  return value ~= ERROR and type(value) == "userdata" and describe_lanes("array", value:totable()) or value
end

-- An operation gives an error when any lane does.
local function vector_of(model, lanes)
  for _, lane in ipairs(lanes) do
    if lane == ERROR then return ERROR end
  end
  return describe_lanes(model.name .. "x" .. #lanes, map(lanes, function(x) return model.read(model.round(x)) end))
end

local function mask_of(lanes) return describe_lanes("mask" .. #lanes, lanes) end

-- What the checks of one type share.
local function subject_of(name)
  local V, model = simd[name], lane_model(name:match "^[^x]+")
  local subject = { V = V, model = model, lanes = V.lanes }
  function subject.native(lists, of)
    of = of or model
    return map(lists, function(lanes) return simd.vector(of.name, #lanes)(table.unpack(map(lanes, of.read))) end)
  end
  function subject.random(make) return times(CASES, function(case) return times(V.lanes, function() return make(case) end) end) end
  local as, bs, cs = subject.random(model.random), subject.random(model.random), subject.random(model.random)
  for case = 1, CASES do
    for i = 1, V.lanes do
      if case == 4 or math.random(6) == 1 then bs[case][i] = as[case][i] end
      -- Most cases have no zero to divide by.
      if case % 5 ~= 0 and model.read(bs[case][i]) == 0 then bs[case][i] = model.zero + 1 end
    end
  end
  local natives = { subject.native(as), subject.native(bs), subject.native(cs) }

  -- `third` stands in for c, in the model too unless `native_third` is given.
  function subject.check(expression, f, third, native_third)
    harness.check(expression, V, { natives[1], natives[2], native_third or third or natives[3] },
      function(case) return f(as[case], bs[case], (third or cs)[case]) end, describe)
  end
  function subject.check_lanes(expression, f, third, native_third, result_model)
    subject.check(expression, function(a, b, c)
      return vector_of(result_model or model, map(a, function(x, i) return f(x, b[i], type(c) == "table" and c[i] or c) end))
    end, third, native_third)
  end
  -- Negative, zero, positive or NaN.
  function subject.order(x, y) return not model.is_float and x:compare(y) or x < y and -1 or x > y and 1 or x == y and 0 or 0 / 0 end
  return subject
end

local function check_integers(subject)
  local model, check_lanes = subject.model, subject.check_lanes
  local counts = times(CASES, model.random_count)
  local count_lanes = subject.random(function(case) return math.random(case > 8 and -70 or 0, model.bits + 2) end)
  local native_counts = subject.native(count_lanes, { name = "i16", read = function(n) return n end })
  for _, row in ipairs(model.shared) do
    if row[2] == "count" then
      local expression = row[1]:gsub("%f[%a]b%f[%A]", "c")
      check_lanes(expression, function(a, _, n) return row[3](a, n) end, counts)
      check_lanes(expression, function(a, _, n) return row[3](a, n) end, count_lanes, native_counts)
    else
      check_lanes(row[1], row[3])
    end
  end
  check_lanes("a:average(b)", function(a, b) return (a + b + 1) >> 1 end)
  check_lanes("a ^ c", function(a, _, n) return n < 0 and ERROR or a:powmod(n, exact.new(1) << 64) end, count_lanes, native_counts)
  for _, expression in ipairs { "a:clz()", "a:ctz()", "a:popcount()" } do
    check_lanes(expression, function(a) return exact.new(model.counts[expression](a)) end)
  end
  local function fold(lanes, combine)
    local total = lanes[1]
    for i = 2, #lanes do total = combine(total, lanes[i]) end
    return to_lua_integer(total)
  end
  local function add(x, y) return x + y end
  subject.check("a:sum(), a:product()", function(a) return fold(a, add), fold(a, function(x, y) return x * y end) end)
  subject.check("a:and_lanes(), a:or_lanes()", function(a)
    return fold(a, function(x, y) return x & y end), fold(a, function(x, y) return x | y end)
  end)
  subject.check("a:xor_lanes(), a:dot(b)", function(a, b)
    return fold(a, function(x, y) return x ~ y end), fold(map(a, function(x, i) return model.wrap(x * b[i]) end), add)
  end)
  subject.check("a:min_lane(), a:max_lane()", function(a)
    return fold(a, function(x, y) return y:compare(x) < 0 and y or x end), fold(a, function(x, y) return y:compare(x) > 0 and y or x end)
  end)
end

local function check_floats(subject)
  local model, check_lanes, round = subject.model, subject.check_lanes, subject.model.round
  local function floor(x) return x - x == 0 and x // 1 or x end
  local function truncate(x) return copy_sign(floor(math.abs(x)), x) end
  local function min(x, y) return y < x and y or x end
  local function max(x, y) return x < y and y or x end
  local function add(x, y) return x + y end
  local function multiply(x, y) return x * y end
  for _, row in ipairs {
    { "a + b", add }, { "a * b", multiply }, { "a:min(b)", min }, { "a:max(b)", max },
    { "a - b", function(a, b) return a - b end },
    { "a / b", function(a, b) return a / b end },
    { "a // b", function(a, b) return floor(round(a / b)) end },
    { "a % b", function(a, b) return a % b end },
    { "-a", function(a) return -a end },
    { "0.1 - a * 3", function(a) return round(0.1) - round(a * 3) end },
    { "a ^ 2", function(a) return a * a end },
    { "a:powi(-3)", function(a) return 1 / round(a * round(a * a)) end },
    { "a:abs()", math.abs }, { "a:sqrt()", math.sqrt }, { "a:floor()", floor }, { "a:trunc()", truncate },
    { "a:ceil()", function(a) return -floor(-a) end },
    { "a:round()", function(a) return math.abs(a) < 2 ^ 52 and copy_sign(math.abs(a) + 2 ^ 52 - 2 ^ 52, a) or a end },
    { "a:copysign(b:eq(b):select(b, 1))", function(a, b) return copy_sign(a, b == b and b or 1.0) end },
    { "a:fma(b, c)", function(a, b, c) return exact.fma(a, b, c, model.bits) end },
  } do check_lanes(row[1], row[2]) end

  local function fold(lanes, combine, identity)
    local size = 1
    while size < #lanes do size = size * 2 end
    local padded = times(size, function(i) return lanes[i] or identity end)
    while #padded > 1 do
      padded = times(#padded // 2, function(i) return round(combine(padded[i], padded[i + #padded // 2])) end)
    end
    return padded[1]
  end
  subject.check("a:sum(), a:product()", function(a) return fold(a, add, -0.0), fold(a, multiply, 1.0) end)
  subject.check("a:min_lane(), a:max_lane()", function(a) return fold(a, min, 1 / 0), fold(a, max, -1 / 0) end)
  subject.check("a:dot(b)", function(a, b) return fold(map(a, function(x, i) return round(x * b[i]) end), add, -0.0) end)

  -- elementary.lua measures the accuracy of these. Here each lane must have the bits that it has alone.
  local alone = simd.vector(model.name, 1)
  for _, expression in ipairs { "a:exp()", "a:exp2(12)", "a:log()", "a:log2(6)", "a:log10(18)", "a ^ b", "a:pow(b, 12)" } do
    local f = load("local a, b = ... return " .. expression)
    check_lanes(expression, function(a, b) return f(alone(a), alone(b))[1] end)
  end
end

local function check_conversions(subject)
  local model = subject.model
  for _, name in ipairs(LANE_TYPES) do
    local target = lane_model(name)
    local types = times(CASES, function() return simd.vector(name, subject.lanes) end)
    local function convert(x)
      if target.is_float then return model.is_float and x or x:tofloat(target.bits) end
      if not model.is_float then return x end
      return x ~= x and exact.new(0) or target.clamp(exact.new(math.max(-2 ^ 70, math.min(x, 2 ^ 70))))
    end
    subject.check_lanes("c(a)", convert, types, nil, target)
    if not model.is_float and not target.is_float then subject.check_lanes("c.saturate(a)", target.clamp, types, nil, target) end
  end
  if subject.lanes * model.bits <= 512 then
    subject.check_lanes("T.bitcast(c.bitcast(a))", function(a) return a end,
      times(CASES, function() return simd.vector("u8", subject.lanes * model.bits // 8) end))
  end
end

local function check_masks(subject)
  local order, check = subject.order, subject.check
  local function where(a, b, holds) return times(#a, function(i) return holds(order(a[i], b[i])) end) end
  local function less(sign) return sign < 0 end
  for _, row in ipairs {
    { "a:lt(b)", less },
    { "a:eq(b)", function(sign) return sign == 0 end },
    { "a:ne(b)", function(sign) return sign ~= 0 end },
    { "a:le(b)", function(sign) return sign <= 0 end },
    { "a:gt(b)", function(sign) return sign > 0 end },
    { "a:ge(b)", function(sign) return sign >= 0 end },
    { "~a:lt(b) & a:ne(b) | a:eq(b)", function(sign) return not less(sign) end },
  } do check(row[1], function(a, b) return mask_of(where(a, b, row[2])) end) end
  local function summary(a, b, holds)
    local count, bits, first = 0, 0, nil
    for i, is_set in ipairs(where(a, b, holds)) do
      if is_set then count, bits, first = count + 1, bits | 1 << i - 1, first or i end
    end
    return count, bits, first
  end
  check("a:lt(b):count(), a:lt(b):bits()", function(a, b) return summary(a, b, less) end)
  check("a:lt(b):find(), a:lt(b):any()", function(a, b) return select(3, summary(a, b, less)), summary(a, b, less) > 0 end)
  check("a:eq(b):all(), a == b", function(a, b)
    local is_same = summary(a, b, function(sign) return sign == 0 end) == #a
    return is_same, is_same
  end)
  subject.check_lanes("a:lt(b):select(c, 1)", function(a, b, c) return order(a, b) < 0 and c or subject.model.zero + 1 end)
  check("T.first(c)", function(a, _, n) return mask_of(times(#a, function(i) return i <= n end)) end,
    times(CASES, function() return math.random(-1, subject.lanes + 2) end))
end

local INDEX_LANES = { name = "i32", read = function(n) return n end }

local function check_moves(subject)
  local model, lanes, check = subject.model, subject.lanes, subject.check
  local function pick(source, indices) return vector_of(model, map(indices, function(i) return source[i] or ERROR end)) end
  local function joined(a, b) return table.move(b, 1, #b, #a + 1, { table.unpack(a) }) end
  local positions = times(CASES, function(case) return case == 9 and 0 or case == 10 and lanes + 1 or math.random(lanes) end)

  check("a[c], a.x", function(a, _, i) return a[i] and model.read(a[i]) or ERROR, model.read(a[1]) end, positions)
  check("a:with(c, 7)", function(a, _, i)
    return a[i] and vector_of(model, map(a, function(x, lane) return lane == i and model.zero + 7 or x end)) or ERROR
  end, positions)
  check("a:with(#a, b[1]), T(a:unpack())", function(a, b)
    return vector_of(model, map(a, function(x, lane) return lane == lanes and b[1] or x end)), vector_of(model, a)
  end)
  check("T(b[1]), T.iota()", function(_, b)
    return pick(b, times(lanes, function() return 1 end)), vector_of(model, times(lanes, function(i) return model.zero + (i - 1) end))
  end)
  for _, count in ipairs { lanes, 5 } do
    local own, both = times(count, function() return math.random(lanes) end), times(count, function() return math.random(2 * lanes) end)
    check(("a:shuffle(%s)"):format(table.concat(own, ", ")), function(a) return pick(a, own) end)
    check(("a:shuffle2(b, %s)"):format(table.concat(both, ", ")), function(a, b) return pick(joined(a, b), both) end)
    local indices = times(CASES, function(case) return times(count, function() return case == 9 and lanes + 1 or math.random(lanes) end) end)
    check("a:permute(c)", function(a, _, chosen) return pick(a, chosen) end, indices, subject.native(indices, INDEX_LANES))
  end
  check("a:shuffle2(b, c, 1, c + #a)", function(a, b, i) return pick(joined(a, b), { i, 1, i + lanes }) end, positions)
  check("a:concat(b)", function(a, b) return lanes > 32 and ERROR or vector_of(model, joined(a, b)) end)
  check("a:slice(#a, 1):concat(b:slice(1, (#a + 1) // 2))", function(a, b)
    return vector_of(model, { a[lanes], table.unpack(b, 1, (lanes + 1) // 2) })
  end)
  check("a:slice(c, (#a + 1) // 2)", function(a, _, first) return pick(a, times((lanes + 1) // 2, function(i) return first + i - 1 end)) end, positions)
end

-- Each case has its own array and a position, some with lanes off either end.
local function check_memory(subject)
  local model, lanes = subject.model, subject.lanes
  local length = lanes + 5
  local cases = times(CASES, function(case)
    local start = case <= 4 and math.random(6) or math.random(-1, length + 1)
    return {
      elements = times(length, model.random), start = start, live = case == 2 and lanes or math.random(0, lanes),
      indices = times(lanes, function(i) return case > 8 and i == lanes and length + 1 or math.random(length) end),
    }
  end)
  local function check(expression, f)
    subject.check(expression, f, cases, map(cases, function(case)
      local elements = array.from(model.name, map(case.elements, model.read))
      return { array = elements, bytes = elements:tostring(), start = case.start, mask = subject.V.first(case.live),
        offset = (case.start - 1) * model.bits // 8 + 1, indices = subject.native({ case.indices }, INDEX_LANES)[1] }
    end))
  end
  local function loader(is_masked, is_indexed)
    return function(_, _, case)
      return vector_of(model, times(lanes, function(i)
        if is_masked and i > case.live then return model.zero end
        return case.elements[is_indexed and case.indices[i] or case.start + i - 1] or ERROR
      end))
    end
  end
  local function storer(is_masked, is_indexed)
    return function(a, _, case)
      local after = map(case.elements, model.read)
      for i = 1, is_masked and case.live or lanes do
        local index = is_indexed and case.indices[i] or case.start + i - 1
        if not after[index] then return ERROR end
        after[index] = model.read(a[i])
      end
      return nil, describe_lanes("array", after)
    end
  end
  for _, is_masked in ipairs { false, true } do
    local mask = is_masked and ", c.mask" or ""
    check(("T.load(c.array, c.start%s)"):format(mask), loader(is_masked))
    check(("T.load(c.bytes, c.offset%s)"):format(mask), loader(is_masked))
    check(("T.gather(c.array, c.indices%s)"):format(mask), loader(is_masked, true))
    check(("a:store(c.array, c.start%s), c.array"):format(mask), storer(is_masked))
    check(("a:scatter(c.array, c.indices%s), c.array"):format(mask), storer(is_masked, true))
  end
end

math.randomseed(2024)
for _, name in ipairs(TYPES) do
  local subject = subject_of(name)
  for _, check in ipairs { subject.model.is_float and check_floats or check_integers, check_conversions, check_masks, check_moves, check_memory } do
    check(subject)
  end
end
harness.finish()
