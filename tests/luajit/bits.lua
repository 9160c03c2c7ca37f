-- `bit`, and 64-bit integers as cdata.
local ffi = require "ffi"
assert(bit == require "bit" and ffi == require "limb.ffi")

local function signed(n) return (n + 0x80000000) % 0x100000000 - 0x80000000 end

-- Half way, the operands become floats.
local seed = 1
for i = 1, 600 do
  seed = seed * 6364136223846793005 + 1442695040888963407
  local a, b, count = seed >> 31, (seed & 0xffffffff) - 0x7fffffff, i % 40
  local x, y, low = i > 300 and a + 0.0 or a, i > 300 and b + 0.0 or b, a & 0xffffffff
  assert(bit.tobit(x) == signed(a) and bit.bnot(x) == signed(~a) and bit.band(x, y, -2) == signed(a & b & -2))
  assert(bit.bor(x, y) == signed(a | b) and bit.bxor(x, y) == signed(a ~ b))
  assert(bit.lshift(x, count) == signed(a << count % 32) and bit.rshift(x, count) == signed(low >> count % 32))
  assert(bit.arshift(x, count) == signed(a) // (1 << count % 32) and bit.ror(bit.rol(x, count), count) == signed(a))
  assert(bit.rol(x, 8) == signed(low << 8 | low >> 24) and bit.bswap(x) == string.unpack(">i4", string.pack("<I4", low)))
  assert(bit.tohex(x) == ("%08x"):format(low) and bit.tohex(x, -3) == ("%03X"):format(a & 0xfff))
  local wide = ffi.new("uint64_t", seed)
  assert(bit.rshift(wide, count) == seed >> count and bit.bxor(wide, 1LL) == seed ~ 1 and bit.tohex(wide) == ("%016x"):format(seed))
  assert(bit.arshift(wide, 63) == (seed < 0 and -1 or 0) and ffi.istype("uint64_t", bit.band(wide, 1)))
end
assert(bit.tobit(2.5) == 2 and bit.tobit "0x10" == 16 and not pcall(bit.band, {}) and not pcall(bit.lshift, 1))

assert(tostring(-1LL) == "-1LL" and tostring(0xffffffffffffffffULL) == "18446744073709551615ULL" and tostring(2.5i) == "0+2.5i")
assert(type(ffi.new("int64_t[1]", 5)[0]) == "cdata" and ffi.new("int32_t[1]", 5)[0] == 5 and 7LL / 2 == 3 and -1 > 0ULL)
assert(("%d %x"):format(-5LL, 255ULL) == "-5 ff" and tonumber(1ULL << 63) == 2.0 ^ 63)
assert(not load "return 1.5LL" and not pcall(string.dump, load "return 1LL"))
