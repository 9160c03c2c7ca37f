-- Loops over lists and typed arrays that invite vectors: with tails, overlap, exits in the middle and changes of kind.
local series = require "random".series

local INTEGER_ARRAYS = { "P", "Q", "P", "Q", "Rows.u8", "Rows.u8", "Rows.i8", "Rows.i16", "Rows.u16", "Rows.i32", "Rows.u32", "Rows.shifted" }
local FLOAT_ARRAYS = { "X", "Y", "X", "Y", "Rows.f32", "Rows.f64" }
local INDICES = { "k", "k", "k", "k", "k", "k + 1", "k - 1", "k + 3", "k + gap", "k - gap", "150 - k", "7" }

local FORMS = {
  integer = {
    "(I + I)", "(I - I)", "(I * I)", "(I & I)", "(I | I)", "(I ~ I)", "(~I)", "(-I)", "(I >> C)", "(I << C)", "(I // C)", "(I % C)",
    "(I & 0xff)", "(I & 0xffffffff)", "(I >> (I & 7))", "(I << gap)", "math.max(I, I)", "math.min(I, I)", "math.min(I, 255)", "math.abs(I)",
    "(B and I or I)", "(I * 3 + I >> 2)",
  },
  float = {
    "(F + F)", "(F - F)", "(F * F)", "(F / 4)", "(F / 3)", "(-F)", "(F // 1)", "math.abs(F)", "math.sqrt(math.abs(F))", "math.max(F, F)",
    "math.min(F, F)", "(I + 0.5)", "(I / 7)", "(B and F or F)",
  },
  boolean = { "(I < I)", "(I == I)", "(I >= 9)", "(I & 1 == 0)", "(F < F)", "(F >= 2.5)", "(F ~= F)", "(B and B)", "(B or B)", "math.ult(I, I)" },
}
local KINDS = { I = "integer", F = "float", B = "boolean" }

local function element(builder, arrays) return ("%s[%s]"):format(builder:pick(arrays), builder:pick(INDICES)) end

local function term(builder, kind, depth)
  if kind == "integer" and depth <= 0 then
    return builder:one_in(3) and builder:pick { "k", "gain", "3", "200", "(-5)", "last" } or element(builder, INTEGER_ARRAYS)
  elseif kind == "float" and depth <= 0 then
    return builder:one_in(3) and builder:pick { "0.5", "scale", "(-3.0)", "(k * 1.0)" } or element(builder, FLOAT_ARRAYS)
  end
  return (builder:pick(FORMS[kind]):gsub("%f[%w]%u%f[%W]", function(letter)
    return letter == "C" and builder:pick { 1, 3, 7, 8, 13, 33 } or term(builder, KINDS[letter], depth - builder:random(2))
  end))
end

local STEPS = {
  "P[J] = I", "Q[J] = I", "P[J] = I", "T[J] = I", "T[J] = I", "X[J] = F", "Y[J] = F", "G[J] = F", "sum = sum + I", "sum = sum - I", "sum = sum ~ I",
  "sum = math.max(sum, I)", "if B then sum = sum + I end", "Total.sum = Total.sum + I", "last = I", "scale_sum = scale_sum + F",
  "if I == 77 then break end", "if X[k] > 900 then break end", "if B then P[k] = 1 end", "grown[#grown + 1] = I", "Total.last = F",
}

local function step(builder)
  return (builder:pick(STEPS):gsub("%f[%w]%u%f[%W]", function(letter)
    if letter == "J" then return builder:pick(INDICES) end
    if letter == "T" then return builder:pick(INTEGER_ARRAYS) end
    if letter == "G" then return builder:pick(FLOAT_ARRAYS) end
    return KINDS[letter] and term(builder, KINDS[letter], builder:random(3) - 1)
  end))
end

local HEADS = {
  "for k = first, stop do", "for k = first, stop do", "for k = first, stop do", "for k = stop, first, -1 do",
  "for k, last in ipairs(Short) do local k = k + 8", "local k = first - 1 while k ~= stop + 1 do k = k + 1",
}

local function loop_function(builder)
  return ("function(P, Q, X, Y, first, stop, gap, gain, scale) local sum, scale_sum, last, grown = 0, 0.0, 1, {} %s %s end "
    .. "return sum, scale_sum, last, #grown, grown[#grown // 2] end"):format(
    builder:pick(HEADS), series(builder:pick { 1, 1, 2, 3 }, " ", function() return step(builder) end))
end

-- Now and then the two lists of a kind are one, or the loop runs off their ends.
local ARGUMENTS = "Rows.p, i % 5 == 0 and Rows.p or Rows.q, Rows.x, i % 7 == 0 and Rows.x or Rows.y, "
  .. "9 + i % 3, i % 37 == 0 and 400 or 9 + i * 29 % 131, i % 9, i * 37 % 300 - 20, i / 8"

local function loop(builder) return ("mix_all(pcall(%s, %s)) mix_rows(i)"):format(loop_function(builder), ARGUMENTS) end

return {
  IS_NATIVE = true,
  loop_function = loop_function,
  ARGUMENTS = ARGUMENTS,
  PRELUDE = [=[
Rows, Short, Total = { p = {}, q = {}, x = {}, y = {} }, {}, { sum = 0, last = 0.5 }
for name in ("u8 i8 i16 u16 i32 u32 f32 f64"):gmatch "%w+" do Rows[name] = array.new(name, 170) end Rows.shifted = Rows.i16:view("u8", 2)
function fill_rows(seed) for name, row in pairs(Rows) do for k = 1, name == "shifted" and 0 or 170 do local n = (k * 2654435761 + seed * 97) >> k % 13 & 0xfff row[k] = name:find "^[xyf]" and n / 4 - 90 or n - 900 end end for k = 1, 100 do Short[k] = k * seed % 91 end end fill_rows(1)
RowNames = { "p", "q", "x", "y", "u8", "i8", "i16", "u16", "i32", "u32", "f32", "f64" }
function mix_rows(i) local row = Rows[RowNames[i % 12 + 1]] for k = i % 11 + 1, 170, 11 do mix(row[k]) end mix(Total.sum) mix(Total.last) if i % 60 == 0 then fill_rows(i) end end
]=],
  STATEMENTS = { loop, loop, loop, loop, loop, loop, loop, loop },
  UPSETS = {
    "Rows.p[i % 100 + 9] = 0.5", "Rows.x[i % 100 + 9] = 3", "Rows.x[i % 100 + 9] = 0 / 0", "Rows.y[i % 100 + 9] = -0.0", "Rows.q[i % 100 + 30] = nil",
    "Rows.p[i % 100 + 9] = math.mininteger", "Rows.x[i % 100 + 9] = math.huge", "Short[i % 100 + 1] = nil", "Rows.p, Rows.u8 = Rows.u8, Rows.p",
  },
}
