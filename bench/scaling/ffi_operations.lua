-- Prints the nanoseconds that single operations of the FFI take. It runs on LuaJIT, and under --compat=luajit.
local ffi = require "ffi"
ffi.cdef "int toupper(int); void* malloc(size_t); void free(void*);"
local C, point, kept, unlike = ffi.C, ffi.typeof "struct { double x, y; }", {}, {}
for size = 1, 64 do unlike[size] = ffi.new("struct { char pad[" .. size .. "]; int value; }") end

local PASSES = 3000000

---@param name string
---@param loop fun()
local function time(name, loop)
  local start = os.clock()
  loop()
  print(("%6.1f  %s"):format((os.clock() - start) * 1e9 / PASSES, name))
end

local function call() for i = 1, PASSES do kept[1] = C.toupper(i % 128) end end

time("a call", call)
time("new, of a struct that is kept", function() for i = 1, PASSES do kept[1] = point(i, i) end end)
time("new, of a length that varies", function() for i = 1, PASSES do kept[1] = ffi.new("char[?]", i % 64) end end)
time("malloc, with a finalizer", function() for _ = 1, PASSES do ffi.gc(C.malloc(8), C.free) end end)
time("a member, of 64 types in turn", function() for i = 1, PASSES do kept[1] = unlike[i % 64 + 1].value end end)
local same = ffi.cast("int (*)(int)", function(number) return number end)
time("a call of a callback", function() for i = 1, PASSES do same(i) end end)
time("a call, once there is a callback", call)
