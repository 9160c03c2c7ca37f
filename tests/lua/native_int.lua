-- limb.int as a user meets it: types, conversions, text and errors. tests/native checks the arithmetic.
local int = require "limb.int"
local u8, i8, u64, i64, u128, i128, u256 = int.u8, int.i8, int.u64, int.i64, int.u128, int.i128, int.u256

local function fails(text, f, ...)
  local ok, message = pcall(f, ...)
  assert(not ok and message:find(text, 1, true), message)
end

-- Types.
assert(int.unsigned(24) == int.u24 and int.signed(1024) == int.i1024 and int.u24.name == "u24" and tostring(i8) == "i8")
assert(int.i96.bits == 96 and int.i96.signed and not int.u1.signed)
assert(i8.minvalue == -128 and i8.maxvalue == 127 and u8.minvalue == 0 and int.i1.minvalue == -1 and int.i1.maxvalue == 0)
assert(int.u0 == nil and int.u1025 == nil and int.u08 == nil and int.f32 == nil and int.u8x4 == nil and int[1] == nil)
assert(int.type(u8(1)) == u8 and int.type(1) == nil and int.type(u128(1):mul_wide(1)) == u256)
assert(type(u8(1)) == "userdata" and getmetatable(u8(1)) == getmetatable(u8(2)) and getmetatable(u8(1)) ~= getmetatable(i8(1)))
fails("1 to 1024", int.unsigned, 0)
fails("1 to 1024", int.signed, 1025)
fails("immutable", function() u8(1).x = 1 end)

-- Values have no identity.
local keyed, weak = { [u256(5)] = "wide", [5] = "plain" }, setmetatable({}, { __mode = "kv" })
assert(rawequal(u256(5), u256 "5") and not rawequal(u256(5), u128(5)) and u256(5) == u128(5) and u256(5) == 5.0)
assert(keyed[u256(2) + 3] == "wide" and keyed[u128(5)] == nil and u8(5) ~= "5" and u8(5) ~= nil)
weak[u256(7)] = u256(8)
collectgarbage()
assert(weak[u256(7)] == 8)

-- Conversions.
assert(u8(257) == 1 and i8(200) == -56 and u8(255.9) == 255 and u8(-0.9) == 0 and u128(i8(-1)) == u128.maxvalue)
assert(u64(-1) == -1 and u64(-1) > 1 and u128(u64(-1)) < 2.0 ^ 64 and u128(u64(-1)) + 1 == 2.0 ^ 64)
assert(u256 " +1_000 " == 1000 and i8 "-0x80" == -128 and u8 "0b1010_0101" == 0xa5 and u8 "0XfF" == 255 and u8 "-0" == 0)
assert(u8(("0"):rep(100000) .. "7") == 7)
for _, text in ipairs { "", " ", "0x", "1.5", "1e3", "_1", "1_", "1 2", "0b2", "--1", "12\0" } do fails("not a valid", u256, text) end
for _, value in ipairs { "256", "-1", ("9"):rep(100000), 256.0, -1.0, 0 / 0, 1 / 0 } do fails("out of range", u8, value) end
fails("out of range", i8, "128")
fails("u128(u64(x))", u128, -1)
fails("got table", u8, {})
fails("got nil", u8)

-- Operands.
assert(u8(1) + 255 == 0 and u8(1) + -1 == 0 and 3.0 * u8(2) == 6 and 1 << u256(200) == u256(2) ^ 200 and u8(1) << u256(3) == 8)
fails("does not fit", function() return u8(1) + 256 end)
fails("does not fit", function() return -129 & u8(1) end)
fails("no integer representation", function() return u8(1) + 0.5 end)
fails("u8 and i8", function() return u8(1) + i8(1) end)
fails("'//'", function() return u8(1) / 1 end)
fails("n//0", function() return u8(1) // 0 end)
fails("negative exponent", function() return u8(1) ^ -1 end)
fails("got string", function() return u8(1) + "1" end)
fails("compare", function() return u8(1) < "1" end)
fails("wider than 1024", int.u513(1).mul_wide, int.u513(1), 1)
fails("does not fit", u8(1).muldiv, u8(200), 200, 2)
fails("whole number of bytes", u8(1).bswap, int.u12(1))
fails("got number", u8(1).clz, 1)
fails("native_int.lua", function() return u8(1):quot(0) end)

-- Text and bytes.
assert(tostring(i128.minvalue) == "-170141183460469231731687303715884105728" and 1 .. u8(2) .. "x" .. i8(-3) == "12x-3")
assert(i8(-5):tostring(2) == "-101" and u128(1 << 62):tostring(36) == "z1ci99jj7474")
for _, format in ipairs { "%d", "%+d", "% 5d", "%-8d|", "%08d", "%.5d", "%.0d", "%x", "%#X", "%#020x", "%20.18x", "%o", "%5s", "%-6.2s|" } do
  for _, n in ipairs { 0, 42, -42, math.mininteger } do assert(format:format(i64(n)) == format:format(n), format) end
end
assert(("%x"):format(int.i12(-1)) == "fff" and ("%0256X"):format(int.u1024(171)) == ("0"):rep(254) .. "AB")
fails("invalid conversion", string.format, "%#d", u8(1))
fails("invalid conversion", string.format, "%99999d", u8(1))
fails("base", u8(1).tostring, u8(1), 37)
assert(int.u24(0x010203):tobytes() == "\1\2\3" and int.i12(-2):tobytes "little" == "\xfe\xff")
assert(int.u16.frombytes("abc", "big", 2) == 0x6263 and int.i24.frombytes("\0\0\x80", "little") == -0x800000)
fails("too short", int.u16.frombytes, "abc", "big", 3)
fails("byte order", int.u16.frombytes, "abc", "middle")

-- A variable changes its type, and an operator its meaning, in the middle of a hot loop.
local total, step = u128(0), u128(3)
for i = 1, 600 do
  if i == 200 then total, step = u256(total), u256(5) elseif i == 400 then step = 7 end
  total = total + step
end
assert(rawequal(total, u256(199 * 3 + 200 * 5 + 201 * 7)))
local x = int.u40(0)
for i = 1, 600 do
  if i == 301 then getmetatable(x).__add = getmetatable(x).__sub end
  x = x + i
end
assert(x == int.u40(-300 * 300))
