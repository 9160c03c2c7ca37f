-- Arrays as bytes: views, ranges, integers in place, and f16 lanes. Each runs often enough to be compiled.
local int, simd, array = require "limb.int", require "limb.simd", require "limb.array"

local function fails(message, action, ...)
  local is_done, problem = pcall(action, ...)
  assert(not is_done and problem:find(message, 1, true), problem)
end

do -- A view that stays in the loop, one that outlives it, and a range that goes wrong in the middle.
  local bytes, kept = array.new("u8", 1000), {}
  for i = 1, #bytes do bytes[i] = i % 251 end
  local function walk(last)
    for i = 1, last do
      assert(bytes:view("u256", i, 32)[1] == int.u256.frombytes(bytes, "little", i))
      local inner = bytes:view("u8", i):view("u16", 3, 4)
      if i % 100 == 0 then kept[i] = inner end
      assert(#inner == 2 and inner[2] == bytes[i + 4] | bytes[i + 5] << 8)
    end
  end
  walk(969)
  fails("32 elements from index 970 are out of range", walk, 970)
  fails("not a multiple of the size of u32", function() for i = 1, 500 do bytes:view("u32", 1, i < 400 and 8 or 7) end end)
  local function first_as(element) return bytes:view(element, 1, 8)[1] end
  for i = 1, 600 do assert(first_as(i < 400 and "u8" or "u16") == (i < 400 and 1 or 513)) end
  bytes = nil
  collectgarbage()
  for _ = 1, 100 do array.new("u8", 1000):fill(255) end
  assert(kept[900][1] == 902 % 251 | 903 % 251 << 8, "a view does not keep its memory")
end

do -- A view of a view holds the owner, and not the view between.
  local rest, between = array.new("u8", 2000), setmetatable({}, { __mode = "v" })
  for i = 1, 1000 do
    rest = rest:view("u8", 2)
    if i == 900 then between[1] = rest end
  end
  collectgarbage()
  assert(#rest == 1000 and between[1] == nil)
end

for _, T in ipairs { int.u8, int.u20, int.i24, int.u64, int.i100, int.u256 } do
  local size = (T.bits + 7) // 8
  local bytes = array.new("u8", size + 2)
  for i = 1, 300 do
    local x, order = T(i % 100) * 101 << i % T.bits, i % 3 == 0 and "little" or "big"
    assert(x:tobytes(order, bytes:fill(7), 2) == bytes)
    assert(bytes:tostring() == "\7" .. x:tobytes(order) .. "\7" and T.frombytes(bytes, order, 2) == x)
  end
  fails("array is too short", T.maxvalue.tobytes, T.maxvalue, "big", bytes, 4)
  fails("array is too short", T.frombytes, bytes, "big", 0)
  fails("an array of u8 elements expected, not of u32", T.frombytes, array.new("u32", 99))
end

do
  local words = array.from("u16", "aabbccdd")
  assert(words:tostring(2) == "bbccdd" and words:tostring(2, 2) == "bbcc" and words:tostring(5) == "")
  fails("out of range", words.tostring, words, 4, 2)
  for i = 1, 300 do
    assert(words:fill(0):copy(2, "wwxxyyzz", i % 3 + 1, 2):tostring(2, 2) == ("wwxxyyzz"):sub(i % 3 * 2 + 1, i % 3 * 2 + 4))
  end
  assert(words:copy(3, "eeff"):tostring(3) == "eeff")
  fails("3 bytes are not a multiple of the size of u16", words.copy, words, 1, "abc")
  fails("out of range", words.copy, words, 4, "aabb")
  assert(tostring(words):find "^limb.array of 4 u16: 0x%x+$")
end

for i = 1, 300 do assert(int.u128.bitcast(simd.u32x4(i, 0, 0, 1)) == int.u128(1) << 96 | i) end
fails("differ in size", int.u64.bitcast, simd.u32x4(1))

do -- Lanes convert as single elements do, for every f16 and the numbers around it.
  local V, halves, copy, one = simd.f32x8, array.new("f16", 65536), array.new("f16", 8), array.new("f16", 1)
  local bits = halves:view("u16")
  for i = 1, #bits do bits[i] = i - 1 end
  local function same(a, b) return a == b and 1 / a == 1 / b or a ~= a and b ~= b end
  for i = 1, #halves, 8 * 7 do
    local lanes = V.load(halves, i)
    local near = lanes * (1 + (i % 9 - 4) * 2 ^ -12)
    near:store(copy, 1)
    for lane = 1, 8 do
      one[1] = near[lane]
      assert(same(lanes[lane], halves[i + lane - 1]) and same(copy[lane], one[1]), i)
    end
  end
  V(1e9, -1e9, 65519, 65520, 2 ^ -25, 2 ^ -25 * 1.01, 1 / 0, 0.5):store(copy, 1)
  assert(V.load(copy, 1) == V(1 / 0, -1 / 0, 65504, 1 / 0, 0, 2 ^ -24, 1 / 0, 0.5))
  V(3):store(copy, 7, V.first(2))
  assert(V.load(copy, 6, V.first(3)) == V(2 ^ -24, 3, 3, 0, 0, 0, 0, 0))
  fails("needs an array of f64 elements", simd.f64x2.load, copy, 1)
end
