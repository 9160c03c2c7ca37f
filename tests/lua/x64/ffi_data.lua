-- C data: conversions, initializers, pointers, metatypes and finalizers. Each case runs until it is compiled.
local ffi, int, simd, array = require "limb.ffi", require "limb.int", require "limb.simd", require "limb.array"

local function hot(f) for i = 1, 150 do f(i) end end
local function fails(pattern, f, ...)
  local ok, problem = pcall(f, ...)
  assert(not ok and problem:find(pattern), problem)
end

ffi.cdef [[
  typedef struct { double x, y; } point;
  typedef float four __attribute__((vector_size(16)));
  typedef enum { off, on } state;
  typedef struct {
    int8_t tiny; uint16_t small; uint32_t word; int64_t large; uint64_t huge; float single; bool flag; state mode;
    int sign : 3; unsigned count : 5; __int128 wide; unsigned _BitInt(200) odd; four lanes; const int fixed;
    point at; char name[6]; const char* text;
  } record;
]]

hot(function(i)
  local r = ffi.new "record"
  r.tiny, r.small, r.word, r.large, r.huge, r.single = 200, -i, -1.5, 1 << 62 | i, -1, 0.1
  assert(r.tiny == -56 and r.small == 65536 - i and r.word == 0xffffffff and r.large == 1 << 62 | i and r.huge == -1)
  assert(r.single == string.unpack("f", string.pack("f", 0.1)) and math.type(r.large) == "integer")
  r.flag, r.mode, r.sign, r.count = i, "on", 5, i
  assert(r.flag == true and r.mode == "on" and tonumber(r.mode) == 1 and r.sign == -3 and r.count == i % 32)
  r.wide, r.odd, r.lanes = int.i128(-i) << 70, -1, simd.f32x4(1, 2, 3, i)
  assert(r.wide == int.i128(-i) << 70 and r.odd == ~int.u200(0) and (r.lanes * 2)[4] == 2 * i)
  r.at, r.name = { y = i }, "abc"
  assert(r.at.x == 0 and r.at.y == i and ffi.string(r.name) == "abc" and r.text == nil and type(r) == "cdata")
end)

hot(function(i) -- Initializers.
  assert(ffi.new("int[3]", i)[2] == i and ffi.new("int[3]", i, 2)[2] == 0 and ffi.new("int[3]", { [0] = 5, i })[1] == i)
  assert(ffi.new("int[?]", i, { 4 })[i - 1] == (i == 1 and 4 or 0) and ffi.sizeof(ffi.new("int[?]", i)) == 4 * i)
  assert(ffi.new("point[2]", { { 1, 2 }, { x = i } })[1].x == i and ffi.new("record", { count = i, at = { 1, i } }).count == i % 32)
  assert(ffi.new("union { int a; float b; }", { b = 1 }).a == 0x3f800000 and ffi.new("complex", 1, i).im == i)
  local swapped = ffi.new("point[1]", { { 1, i } })
  swapped[0] = { swapped[0].y, swapped[0].x }
  assert(swapped[0].x == i and swapped[0].y == 1)
end)

hot(function(i) -- Pointers, and integers in cdata.
  local numbers = ffi.new("int[8]", 0, 10, 20, 30, 40)
  local p = numbers + i % 4
  assert(p[1] == (i % 4 + 1) * 10 and p - numbers == i % 4 and p < numbers + 4 and p + 1 - 1 == p and p ~= nil)
  assert(ffi.cast("uint8_t*", p)[0] == p[0] and ffi.cast("void*", 0) == nil and ffi.istype("int*", p) and not ffi.istype("int", p))
  local n, u = ffi.new("int64_t", -7), ffi.new("uint64_t", -1)
  assert(n / 2 == -3 and n // 2 == -4 and n % 2 == -1 and n & 0xff == 249 and u >> 60 == 15 and u > 0 and n < 0 and n ^ 2 == 49)
  assert(tostring(u - i + i) == "18446744073709551615ULL" and tonumber(n * i) == -7 * i)
  local bytes = array.new("u8", 8)
  ffi.fill(bytes, 8, i)
  ffi.copy(bytes, "hi")
  assert(bytes[3] == 0 and bytes[4] == i and ffi.string(bytes, 2) == "hi")
end)

local r = ffi.new "record"
fails("cannot convert 'string' to 'float'", function() r.single = "1" end)
fails("has no member named 'missing'", function() return r.missing end)
fails("constant location", function() r.fixed = 1 end)
fails("no constant named 'maybe'", function() r.mode = "maybe" end)
fails("null", function() return ffi.cast("point*", nil).x end)
fails("too many initializers", ffi.new, "point", 1, 2, 3)
fails("cannot convert 'const char %*' to 'char %*'", ffi.new, "char*", r.text)
fails("negative", ffi.new, "int[?]", -1)
fails("ffi_data.lua:%d+: attempt to perform arithmetic", function() return r + 1 end)

local point
point = ffi.metatype("point", {
  __add = function(a, b) return point(a.x + b.x, a.y + b.y) end,
  __len = function(a) return math.sqrt(a.x ^ 2 + a.y ^ 2) end,
  __eq = function(a, b) return ffi.istype(point, b) and a.x == b.x and a.y == b.y end,
  __tostring = function(a) return a.x .. "," .. a.y end,
  __index = { turned = function(a) return point(-a.y, a.x) end },
})
hot(function(i)
  local p = point(3, i) + point(0, 4 - i)
  assert(#p == 5 and p:turned() == point(-4, 3) and tostring(p) == "3.0,4.0" and ffi.cast("point*", p):turned().y == 3)
end)
fails("protected", ffi.metatype, "point", {})

do -- A finalizer runs once: when its cdata is closed or collected, unless it was taken away.
  local finalized = 0
  local function count() finalized = finalized + 1 end
  local handle = ffi.metatype("struct { int number; }", { __gc = count })
  hot(function(i)
    local _ <close> = ffi.gc(ffi.new "int[1]", count)
    ffi.gc(ffi.gc(ffi.new "int[1]", count), nil)
    handle(i)
  end)
  collectgarbage()
  collectgarbage()
  assert(finalized == 300)
end

do -- What cdata holds is counted, and is aligned.
  collectgarbage()
  local before = collectgarbage "count"
  local block = ffi.new("char[?]", 4 << 20)
  assert(collectgarbage "count" - before > 4000 and block[(4 << 20) - 1] == 0)
  local line = ffi.typeof "struct { char a; } __attribute__((aligned(64)))"
  hot(function() assert(ffi.cast("uintptr_t", ffi.cast("void*", line())) % 64 == 0) end)
end
