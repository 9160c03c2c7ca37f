-- The rarer operations on wide integers, vectors and typed arrays.
local WIDE_TESTS = { "c & 1 == 0", "a < b", "a == b", "a ~= c", "c <= a", "a & 1 == 0" }
local WIDE_CHOICES = { "a = a + b", "a = a - c", "a, b = b, a", "a = c + a", "b = b ~ a", "a = a * 3 + 1", "b = -b", "a = a >> 1", "x = x + x", "x = x * 2 - x2" }

local function wide_branches(builder)
  return ("do local a, b, x = <wide>, <wide>, <xvector> for k = 1, 30 do local c = (i + k) * 2654435761 >> 11 & 15 a = a ~ c if %s then %s %s end end mix(a) mix(b) mix(x) end"):format(
    builder:pick(WIDE_TESTS), builder:pick(WIDE_CHOICES), builder:one_in(2) and "else " .. builder:pick(WIDE_CHOICES) or "")
end

local function wide_method(builder)
  return ("mix_all(pcall(function() return <wide>:%s end))"):format(builder:pick {
    "sub_overflow(<wide>)", "mul_overflow(<wide>)", "add_sat(<wide>)", "sub_sat(<wide>)", "sub_borrow(<wide>, i & 1)", "mul_wide(<wide>)",
    "mul_fixed(<wide>, 3)", "quot(<wide>)", "rem(<wide>)", "addmod(<wide>, <wide>)", "muldiv(<wide>, <wide>)", "rotr(i)", "bswap()", "abs()",
    "clz()", "ctz()", "max(<value>)", "tobytes()", "gcd(<wide>)", "invmod(<wide>)", "isqrt()",
    "tobytes('big', words:view('u8'), i % 40)",
  })
end

local function conversion(builder)
  return ("mix_all(pcall(function() return simd.vector('%s', lanes)%s(<xvector>) end))"):format(
    builder:pick { "f32", "f64", "i8", "u8", "i32", "u32", "u64" }, builder:pick { "", ".saturate" })
end

return {
  IS_NATIVE = true,
  PRELUDE = "Halves, Boxes = array.new('f16', 80), { W(1), int.u7(3), 2, 2.5, V(1), int.i300(2), 'x', words }\n",
  STATEMENTS = {
    wide_branches, wide_branches, wide_branches, wide_method, wide_method, conversion,
    "do local part = words:view('u16', i % 12 + 1, 4):view('u8', 2) part[i % 9 + 1] = i if <boolean> then kept.part = part end end",
    "if kept.part then mix(kept.part[2]) mix(#kept.part) end", "mix(simd.f32x4.load(Halves, i % 9 + 1):sin():atan2(i)[2])",
    "Halves[i % 16 + 1] = i / 8 mix(Halves[i % 5 + 1] * 2)", "mix(Boxes[i % 8 + 1] == Boxes[i // 8 % 8 + 1])",
    "mix_all(pcall(function() return Boxes[i % 7 + 1] + Boxes[i // 7 % 7 + 1] end))",
    "do local t = {} for k = 1, 5 do t[int.i300(k + i % 3)] = k t[Boxes[(i + k) % 4 + 1]] = k end mix(t[int.i300(4)]) mix(t[W(1)]) end",
    "for first = 1, 40, lanes do local mask = V.first(41 - first) for k = 1, i % 9 + 20 do (V.load(cells, first, mask) + 1):store(cells, first, mask) end end",
    "mix_all(pcall(function() local n = 0 for _, v in ipairs(<boolean> and words or bytes) do n = n + v end return n end))",
    "do local a = <wide> local function get() return a end for k = 1, i % 9 do a = a + k if <boolean> then mix(get()) end end end",
    "do local a = <wide> for k = 1, i % 9 do a = k % 4 == 3 and int.i300(k) or k % 4 == 2 and k or <wide> mix(a + 1) end end",
  },
}
