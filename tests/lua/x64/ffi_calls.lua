-- Calls to C and back.
local ffi = require "limb.ffi"
ffi.cdef [[
  typedef struct { long quot, rem; } ldiv_t;
  ldiv_t ldiv(long, long);
  int snprintf(char*, size_t, const char*, ...);
  long strtol(const char*, char**, int);
  double frexp(double, int*);
  float fabsf(float);
  long double fabsl(long double);
  void* malloc(size_t);
  void free(void*);
  void qsort(void*, size_t, size_t, int (*)(const int*, const int*));
  int fputs(const char*, void*);
  extern int opterr;
]]
local C = ffi.C

local function fails(pattern, f, ...)
  local ok, problem = pcall(f, ...)
  assert(not ok and problem:find(pattern), problem)
end

local function call_each()
  local text, exponent, rest = ffi.new "char[80]", ffi.new "int[1]", ffi.new "char*[1]"
  for i = 1, 150 do
    local parts = C.ldiv(-1000, i)
    assert(parts.quot == -(1000 // i) and parts.rem == -(1000 % i))
    assert(ffi.string(text, C.snprintf(text, 80, "%d %s %.1f", ffi.cast("int", i), "and", i)) == i .. " and " .. i .. ".0")
    assert(C.strtol(text, rest, 10) == i and rest[0] - text == #tostring(i))
    assert(C.frexp(i, exponent) * 2 ^ exponent[0] == i and C.fabsf(-i) == i and C.fabsl(-i) == i)
    ffi.errno(0)
    assert(C.strtol("99999999999999999999", nil, 10) == math.maxinteger and #("x"):rep(i * 100) > 0 and ffi.errno() == 34)
    C.opterr = i
    assert(C.opterr == i and ffi.gc(C.malloc(i), C.free) ~= nil)
  end
end
call_each()

local file = io.tmpfile()
assert(C.fputs("written by C", file) >= 0 and file:seek "set" and file:read "a" == "written by C")
assert(ffi.load "m".frexp(8, ffi.new "int[1]") == 0.5)
fails("wrong number of arguments", C.ldiv, 1)
fails("#2 .*cannot convert 'table' to 'int64_t'", function() C.ldiv(1, {}) end)
fails("null pointer", ffi.cast("void (*)(void)", 0))

-- The first callback comes in the middle of a compiled loop of calls, and sees and changes the loop's variables.
local numbers, comparisons = ffi.new "int[5]", 0
local compare = ffi.cast("int (*)(const int*, const int*)", 0)
local function in_order(a, b)
  comparisons = comparisons + 1
  return a[0] - b[0]
end
for i = 1, 300 do
  if i == 150 then compare = ffi.cast(compare, in_order) end
  for k = 0, 4 do numbers[k] = (k * 3 + i) % 5 end
  local before = comparisons
  C.qsort(numbers, i < 150 and 1 or 5, 4, i < 150 and ffi.cast(compare, C.free) or compare)
  assert(i < 150 or (comparisons >= before + 4 and numbers[0] == 0 and numbers[4] == 4))
end
call_each()

do -- A callback raises errors, grows the stack, collects and drops the code that called it.
  local function deep(n) return n == 0 and 0 or deep(n - 1) + 1 end
  local actions = {
    [100] = function() error { "thrown" } end, [120] = function() deep(5000) end, [140] = collectgarbage,
    [160] = require "limb.jit".flush, [280] = function() assert(debug.traceback():find "ffi_calls.lua") end,
    [290] = coroutine.yield,
  }
  local twice = ffi.cast("double (*)(int)", function(i)
    if actions[i] then actions[i]() end
    return i * 2
  end)
  local function sum_from(first)
    local sum, kept = 0, {}
    for i = first, 300 do
      local boxed = { i }
      sum = sum + twice(i) - boxed[1]
      kept[i % 3] = boxed
    end
    return sum
  end
  assert(select(2, pcall(sum_from, 1))[1] == "thrown")
  fails("yield across", coroutine.wrap(sum_from), 101)
  actions[100], actions[290] = nil, nil
  assert(sum_from(1) == 45150)
  twice:set(function() return "text" end)
  fails("bad result from a callback", twice, 1)
  twice:free()
  fails("freed", twice, 1)
  fails("not a callback", twice.free, twice)
end

do -- A function that is passed again and again needs only one callback.
  collectgarbage()
  local before = collectgarbage "count"
  for _ = 1, 2000 do C.qsort(numbers, 2, 4, in_order) end
  collectgarbage()
  assert(collectgarbage "count" - before < 200)
end
