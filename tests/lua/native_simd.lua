-- limb.simd as a user meets it: types, conversions, text and errors. tests/native checks the lanes.
local simd, array, int = require "limb.simd", require "limb.array", require "limb.int"
local f32x4, i32x4, u8x4 = simd.f32x4, simd.i32x4, simd.u8x4

local function fails(text, f, ...)
  local ok, message = pcall(f, ...)
  assert(not ok and message:find(text, 1, true), message)
end

local v, n = f32x4(1, 2, 3, 4), i32x4(1, 2, 3, 4)
assert(simd.vector("f32", 4) == f32x4 and f32x4.name == "f32x4" and f32x4.lanes == 4 and #v == 4)
assert(simd.type(v) == f32x4 and simd.type(1) == nil and simd.type(int.u8(1)) == nil and int.type(v) == nil)
assert(simd.f32x0 == nil and simd.f32x65 == nil and simd.f16x4 == nil and simd.u128x2 == nil and simd.u1x8 == nil and simd.f32 == nil)
fails("lane type", simd.vector, "f16", 4)
fails("lane count", simd.vector, "f32", 65)
fails("4 lanes, got 2", f32x4, 1, 2)
fails("lane counts differ", f32x4, simd.f32x3(1))
fails("differ in size", f32x4.bitcast, u8x4(1))

assert(v.x == 1 and v.w == 4 and math.type(v[2]) == "float" and math.type(n.y) == "integer" and simd.u64x1(-1)[1] == -1)
assert(tostring(v) == "f32x4(1.0, 2.0, 3.0, 4.0)" and "" .. n:gt(3) == "mask4(false, false, false, true)")
assert(select("#", simd.u8x64(1):unpack()) == 64 and v.unknown == nil)
local sum = 0
for i, lane in ipairs(n) do sum = sum + i * lane end
for i, lane in pairs(n) do sum = sum + i * lane end
assert(sum == 60)
fails("out of range", function() return v[5] end)
fails("out of range", function() return simd.f32x3(1).w end)
fails("immutable", function() v[1] = 0 end)

-- `==` compares lanes, and rawequal their bits.
local nan = f32x4(0 / 0)
assert(nan ~= nan and rawequal(nan, nan) and f32x4(0.0) == f32x4(-0.0) and not rawequal(f32x4(0.0), f32x4(-0.0)))
assert(f32x4(0.1) == 0.1 and v ~= 1 and v ~= n and u8x4(0) ~= 256 and u8x4(0) ~= 0.5 and v:lt(3) == n:lt(3))
assert(({ [v] = true })[f32x4.iota() + 1])

assert(u8x4(i32x4(-1, 256, 257, 5)) == u8x4(255, 0, 1, 5) and u8x4.saturate(i32x4(-1, 256, 257, 5)) == u8x4(0, 255, 255, 5))
assert(simd.u64x2(3) * int.u64(5) == 15 and u8x4.bitcast(int.u32(0x04030201)) == u8x4(1, 2, 3, 4))
assert(v:gt(2):select(0, n) == i32x4(1, 2, 0, 0) and 1 << n == i32x4(2, 4, 8, 16))
fails("f32x4 and i32x4", function() return v + n end)
fails("'//'", function() return n / 2 end)
fails("does not fit", function() return u8x4(1) + 300 end)
fails("got f32x4", function() return v & v end)
fails("lt, le", function() return v < v end)
fails("vector of floats", n.sqrt, n)
fails("mask", v.any, v)
fails("vector expected", v:lt(1).select, v:lt(1), 1, 2)
fails("6, 12 or 18", v.exp, v, 7)
fails("indices", v.shuffle, v)
fails("lane types", v.concat, v, n)

local floats = array.new("f32", 6)
fails("array of i32", i32x4.load, floats, 1)
fails("mask4 expected", f32x4.load, floats, 1, simd.f32x8.first(1))
fails("out of range", f32x4.load, floats, math.maxinteger, f32x4.first(1))
fails("out of range", f32x4.load, floats, math.mininteger)
fails("array expected", v.store, v, "sixteen bytes...", 1)
fails("out of range", v.store, v, floats, 4)
fails("out of range", v.scatter, v, floats, i32x4(1, 2, 3, 7))
assert(floats:tostring() == ("\0"):rep(24))
assert(f32x4.load(floats, 1000, f32x4.first(0)) == 0)
v:store(floats, -1, v:gt(2))
assert(floats[1] == 3 and floats[2] == 4 and floats[3] == 0)

-- The array gets shorter, and the vectors change their type, in the middle of a hot loop.
local total, V, source = 0, f32x4, array.new("f32", 8):fill(1)
fails("out of range", function()
  for i = 1, 1000 do
    if i == 301 then V, source = simd.i16x8, array.new("i16", 9):fill(2) elseif i == 601 then source = source:view("i16", 2) end
    total = total + V.load(source, 2):sum()
  end
end)
assert(total == 300 * 4 + 300 * 16)
