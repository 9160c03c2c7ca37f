-- limb.array: elements of every type, views, bulk operations, atomics and errors.
local array, int = require "limb.array", require "limb.int"

local function fails(text, f, ...)
  local ok, message = pcall(f, ...)
  assert(not ok and message:find(text, 1, true), message)
end
local function listed(a) return table.concat(a:totable(), " ") end

for _, element in ipairs { "f16", "f32", "f64", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i256", "u1024" } do
  local fill_and_sum = load [[
    local a, total = ..., 0
    for i = 1, #a do a[i] = a[i] + i % 100 end
    for i, x in ipairs(a) do total = total + x end
    for i, x in pairs(a) do total = total + x end
    for i = 1, 200 do a:fill(i % 100, i, 3):copy(i + 50, a, i, 3):prefetch(i) end
    return total]]
  local a = array.new(element, 300)
  assert(#a:tostring() == 300 * tonumber(element:sub(2)) // 8)
  assert(fill_and_sum(a) == 6 * 4950 and a[199] == 99 and a[249] == 99 and a[253] == 53, element)
end

local a = array.from("i16", { 1, -2, 3, 70000, 5.0 })
assert(#a == 5 and listed(a) == "1 -2 3 4464 5" and a[2.0] == -2 and a[int.u8(3)] == 3 and #array.new("u8", 0) == 0)
assert(array.from("u16", "\1\0\0\1")[2] == 256 and array.from("u64", { -1 })[1] == -1 and array.from("u32", { -1 })[1] == 0xffffffff)
assert(int.type(array.new("u128", 1)[1]) == int.u128)
assert(listed(array.from("f16", { 65504, 65520, 2 ^ -24, 1 + 2 ^ -11, 1 + 2 ^ -11 + 2 ^ -40 })) == "65504.0 inf 5.9604644775391e-08 1.0 1.0009765625")
for _, index in ipairs { 0, 6, -1, math.mininteger, int.u256.maxvalue } do
  fails("out of range", function() return a[index] end)
  fails("out of range", function() a[index] = 1 end)
end
fails("no integer representation", function() a[1] = 1.5 end)
fails("got string", function() a[1] = "1" end)
fails("integer expected", function() a.x = 1 end)
fails("u128(u64(x))", array.from, "u128", { -1 })
fails("element type", array.new, "u24", 1)
fails("negative", array.new, "u8", -1)
fails("too large", array.new, "u1024", math.maxinteger)
fails("multiple", array.from, "u32", "12345")
fails("got boolean", array.from, "u32", { 1, true })
fails("array expected", a.fill, io.stdout, 1)

-- A view shares its memory, and keeps it alive.
local bytes = a:view("u8", 2, 2)
bytes[1] = 0
assert(#bytes == 4 and a[2] == -256 and #a:view("i16", 6) == 0)
local inner = array.new("u8", 100000):fill(7):view("u16"):view("u8", 50000)
collectgarbage()
array.new("u8", 100000)
assert(listed(inner) == "7 7")
fails("multiple", a.view, a, "u32")
fails("out of range", a.view, a, "u8", 2, 5)
local words, total = array.new("u32", 1), 0
local low = words:view "u8"
for i = 1, 500 do
  words[1] = 0
  low[2] = i % 3
  total = total + words[1]
end
assert(total == 501 * 256)

a = array.from("u8", { 1, 2, 3, 4, 5 })
assert(listed(a:copy(2, a, 1, 4)) == "1 1 2 3 4" and listed(a:copy(1, a, 3)) == "2 3 4 3 4" and listed(a:fill(9, 4)) == "2 3 4 9 9")
fails("out of range", a.fill, a, 0, 2, 5)
fails("out of range", a.fill, a, 0, 2, -1)
fails("out of range", a.copy, a, 2, a)
fails("differ", a.copy, a, 1, words)
assert(listed(a) == "2 3 4 9 9")

for _, element in ipairs { "u8", "i8", "i16", "u32", "i32", "u64", "i64", "u128", "i128" } do
  load [[
    local array, T = ...
    local cells = array.new(T.name, 2)
    for i = 1, 200 do
      local n = i % 50
      cells:atomic_store(2, n)
      assert(cells:fetch_add(2, 7) == n and cells:fetch_sub(2, 2) == n + 7 and cells:fetch_or(2, 64) == n + 5)
      assert(cells:fetch_xor(2, 3) == n + 69 and cells:fetch_and(2, 15) == n + 69 ~ 3 and cells:exchange(2, 5) == (n + 69 ~ 3) & 15)
      assert(cells:fetch_nand(2, 6) == 5 and T(cells:fetch_min(2, 9)) == ~T(4))
      assert(T(cells:fetch_max(2, 20)) == (T.signed and ~T(4) or 9))
      array.fence()
      local old, is_swapped = cells:compare_exchange(2, n, 1)
      assert(old == 20 and is_swapped == (n == 20) and cells:atomic_load(2) == (is_swapped and 1 or 20) and cells[1] == 0)
    end]](array, int[element])
end
fails("integer elements", a.atomic_load, array.new("f32", 1), 1)
fails("128 bits", a.atomic_load, array.new("u256", 1), 1)
fails("aligned", a.atomic_load, a:view("u32", 2), 1)

do -- Operations that nest until Lua's limit of C calls, through an error handler or a metamethod.
  local u8, from = require("limb.int").u8, require("limb.array").from
  assert(not xpcall(error, u8(1).rotl))
  local function nest(depth)
    local function element() return depth == 0 and 1 or nest(depth - 1)[1] + (u8(3) * 171):tointeger() end
    return from("u8", setmetatable({}, { __len = function() return 1 end, __index = element }))
  end
  assert(nest(50)[1] == 51 and not pcall(nest, 1000))
end
