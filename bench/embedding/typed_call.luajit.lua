-- The twin of host.c's typed_call, on LuaJIT's FFI. The argument is the library that holds the function.
local ffi = require "ffi"
ffi.cdef "double blend(double x, long long n);"
local library, sum = ffi.load(arg[1]), 0
for n = 1, 200000000 do sum = sum + library.blend(0.5, n) end
print(("%.1f"):format(sum))
