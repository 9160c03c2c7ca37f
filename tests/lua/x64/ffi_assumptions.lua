-- What a trace assumes about C data stops holding in the middle of a hot loop.
local ffi, array = require "limb.ffi", require "limb.array"
ffi.cdef [[
  struct narrow { char pad; short value; };
  struct wide { double value; };
  struct later;
  void* memset(void*, int, size_t);
  int abs(int);
  int toupper(int);
]]

do -- The type of the cdata, and whether it is cdata.
  local objects = { ffi.new("struct narrow", 0, 1), ffi.new("struct wide", 0.5), { value = 4 }, ffi.new("struct narrow[1]", { { 0, 8 } }) }
  objects[5], objects[4] = objects[4], objects[4] + 0
  local sum = 0
  for i = 0, 799 do sum = sum + objects[i // 200 + 1].value end
  assert(sum == 200 * 13.5)
end

do -- The key, the ctype and the function.
  local pair, sum = ffi.new("struct { int a, b; }", 1, 100), 0
  local names, types, functions = { "a", "b" }, { ffi.typeof "uint8_t", "int16_t" }, { ffi.C.abs, ffi.C.toupper }
  for i = 0, 399 do
    local which = i // 200 + 1
    sum = sum + pair[names[which]] + tonumber(ffi.cast(types[which], 257)) + functions[which](97)
  end
  assert(sum == 200 * (1 + 1 + 97) + 200 * (100 + 257 + 65))
end

do -- Two pointers come to be one, with other types too. So do a pointer and a limb.array, and C writes behind both.
  local words, other, lanes = ffi.new "int[2]", ffi.new "int[2]", array.new("i32", 2)
  local targets = { ffi.cast("short*", other), ffi.cast("short*", words), ffi.cast("short*", lanes) }
  for i = 0, 599 do
    words[0], lanes[1] = 1, 2
    targets[i // 200 + 1][0] = 7
    assert(words[0] == (i // 200 == 1 and 7 or 1) and lanes[1] == (i >= 400 and 7 or 2))
    ffi.C.memset(i % 300 < 200 and other or words, 0, 4)
    assert(i % 300 < 200 or words[0] == 0)
  end
end

do -- A pointer becomes null.
  local cell, count = ffi.new("int[1]", 1), 0
  local pointers = ffi.new("int*[300]")
  for i = 0, 249 do pointers[i] = cell end
  assert(not pcall(function() for i = 0, 299 do count = count + pointers[i][0] end end) and count == 250)
end

do -- A temporary that was never made has to be, at an exit, with what has been stored in it.
  local type, kept = ffi.typeof "struct { float x; int n : 7; char tail[3]; }", {}
  for i = 1, 400 do
    local value = type(i, i, { 1, 2, 3 })
    local tail = value.tail
    tail[1] = i
    if i % 190 == 0 then kept[#kept + 1] = { value, tail, ffi.new("int64_t", i) * 2 } end
  end
  local value, tail, doubled = table.unpack(kept[2])
  tail[2] = 9
  assert(value.x == 380 and value.n == -4 and value.tail[1] == 124 and value.tail[2] == 9 and doubled == 760)
end

do -- A struct gets its definition, and then a metatype, whose methods then change.
  local memory, methods, seen = ffi.new("int[2]", 5, 6), { name = "first" }, {}
  local pointer = ffi.cast("struct later*", memory)
  local function read(key) return pointer[key] end
  for i = 1, 800 do
    if i == 200 then ffi.cdef "struct later { int a, b; };" end
    if i == 400 then ffi.metatype("struct later", { __index = methods }) end
    if i == 600 then methods.name = "second" end
    local has_name, name = pcall(read, "name")
    seen[i // 200] = (ffi.sizeof "struct later" or 0) .. (has_name and name or "")
    assert(i < 200 or pointer.b == 6)
  end
  assert(table.concat(seen, " ", 0, 3) == "0 8 8first 8second")
end

do -- The shape of an initializer, and the length of an array.
  local type, sum = ffi.typeof "struct { int a, b; }", 0
  local lists = { { 1, 2 }, { b = 3 }, { [0] = 4, 5 }, { 6 } }
  for i = 0, 799 do sum = sum + type(lists[i // 200 + 1]).b + ffi.sizeof(ffi.new("char[?]", i // 400)) end
  assert(sum == 200 * 10 + 400)
end

do -- A value that was equal only to itself becomes cdata.
  local values, count = { "text", ffi.cast("void*", 0), ffi.new("int64_t", 3), 3 }, 0
  for i = 0, 799 do
    local value = values[i // 200 + 1]
    if value == nil then count = count + 1 elseif value == 3 then count = count + 1000 end
  end
  assert(count == 200 + 400000)
end

do -- A loop over C arrays becomes vector code, and they come to overlap.
  local function shift(to, from) for i = 0, 63 do to[i] = from[i] + 1 end end
  for round = 1, 200 do
    local from, other = ffi.new "int[80]", ffi.new "int[80]"
    local to = (round > 150 and from or other) + 1
    shift(to, from + 0)
    assert(to[63] == (round > 150 and 64 or 1))
  end
end
