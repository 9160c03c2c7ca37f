-- C data. Pointers of many types share a little memory, temporaries escape now and then, and C reads and writes behind
-- the trace's back. `N` is an integer, and `K` an index from 0 to 3.
local TERMS = {
  N = { "i", "i1", "i2", "whole(<number>)", "READ", "READ", "-3", "300", "((1 << 40) + i)" },
  K = { "(i % 4)", "(i1 & 3)", "0", "1", "3", "(i // 16 % 4)" },
  ITEM = { "Items[K]", "Items[K]", "Item", "Own", "(Items + K)[0]", "Items + K", "Held[K + 1]", "ffi.cast(ItemPointer, Bytes + K * 8)" },
  FIELD = { "byte", "small", "large", "low", "high", "pair.a", "pair.b", "list[K]", "word", "half" },
  PLACE = { "(ITEM).FIELD", "(ITEM).FIELD", "(ITEM).FIELD", "Bytes[K * 9]", "Words[K]", "Views[i % 3 + 1][K]", "Lanes[K + 1]", "Boxed[0]" },
  PAIR = {
    "(ITEM).pair", "Pair(N, N)", "Pair { b = N }", "Pair { N }", "((ITEM).pair + Pair(N))", "Pair((ITEM).pair)", "Last", "(ITEM).pair:swapped()",
    "ffi.C.div(whole(i1) & 0xffff, i % 7 + 1)",
  },
  READ = {
    "PLACE", "PLACE", "PLACE", "(PAIR).a", "(PAIR).b", "tonumber(ffi.cast('int16_t', PLACE))", "tonumber(ffi.new('uint64_t', PLACE) * 3 >> 1)",
    "tonumber(ffi.new('int64_t', PLACE) % ffi.new('int', K))", "(Items + K - Item)", "ffi.C.abs(PLACE & 0xffff)", "#ffi.string(Bytes + K, K)",
    "ffi.C.strnlen(Bytes + K, 20)", "ffi.new('int[4]', PLACE, i)[K]", "ffi.new(Type, { high = PLACE, list = { i } }).FIELD",
    "(Item == Items + K and 1 or 0)", "(Held[i % 5 + 1] == nil and 1 or 0)", "Back(PLACE)", "Rotate(PLACE, K)",
  },
  WRITE = {
    "PLACE = N", "PLACE = N", "PLACE = N", "PLACE, PLACE = N, N", "(ITEM).pair = PAIR", "(ITEM).pair = { N, N }", "Items[K] = Own", "Items[K] = Items[K]",
    "Items[K] = { N, N, low = 1 }", "(ITEM).single = N", "(ITEM).list = { N }", "ffi.fill(Bytes + K, K * 5, N)", "ffi.copy(Words, Bytes + K, 9)",
    "ffi.C.memset(ITEM, N, 6)", "Item = Items + K", "Last = PAIR", "for k = 0, 23 do Views[i % 3 + 1][k] = Bytes[k + K] + N end",
    "local t = Type(N) t.FIELD = N t.pair = PAIR mix(t.FIELD) if <boolean> then Held[K + 1] = t end t.FIELD = N",
    "local p = PAIR local q = ffi.cast('int8_t*', p) q[K] = N mix(p.a) if <boolean> then Last = p end",
  },
}

-- Deep down only the first choices are taken, which end soon.
local function fill(builder, text, depth)
  return (text:gsub("%f[%w_]%u+%f[^%w_]", function(name)
    local choices = TERMS[name]
    return choices and fill(builder, choices[builder:random(depth > 4 and 3 or #choices)], depth + 1)
  end))
end

local function statement(builder)
  return fill(builder, ("for _ = 1, %d do local before = READ; do WRITE end do WRITE end mix(before) mix(READ) i1 = i1 * 3 + READ end"):format(
    builder:pick { 1, 2, 12 }), 0)
end

return {
  IS_NATIVE = true,
  PRELUDE = [=[
ffi = require "limb.ffi" ffi.cdef [[ typedef struct { int a, b; } pair; pair div(int, int); int abs(int); size_t strnlen(const void*, size_t); void* memset(void*, int, size_t); typedef struct { int8_t byte; uint16_t small; int low : 5; unsigned high : 20; long large; pair pair; int16_t list[4]; union { uint32_t word; int16_t half; float single; }; } item; ]]
Pair = ffi.metatype("pair", { __add = function(x, y) return Pair(x.a + y.b, x.b - y.a) end, __index = { swapped = function(x) return Pair(x.b, x.a) end } })
Type, ItemPointer, Lanes, Boxed = ffi.typeof "item", ffi.typeof "item*", array.new("i32", 64), ffi.new "int[1]"
Bytes = ffi.cast("uint8_t*", Lanes) Items, Words, Own, Last = ffi.cast(ItemPointer, Bytes), ffi.cast("int64_t*", Bytes), Type(), Pair()
Item, Held, Views = Items + 1, { Own, Items[2], Type(), Items + 3 }, { Bytes + 2, ffi.cast("int16_t*", Bytes), ffi.cast("uint32_t*", Bytes) }
Back, Rotate = function(n) return n & 255 end, require("limb.asm").define { signature = "i64(i64,i64)", code = "rol %0, cl", constraints = "=r,0,c" }
]=],
  STATEMENTS = { statement },
  UPSETS = {
    "Views[1] = Views[3]", "Held[2] = Own", "Boxed = ffi.cast('int8_t*', Bytes)", "Boxed = { [0] = 1 }", "Own = Items[0]", "Words = ffi.new 'int8_t[32]'",
    "Back = ffi.cast('uint8_t (*)(long)', function(n) Bytes[3], i2 = n, n return n end)", "collectgarbage()",
  },
}
