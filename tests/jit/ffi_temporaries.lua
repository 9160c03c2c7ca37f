-- Once they are warm, loops over C data stay in their traces and allocate nothing.
local ffi, jit, simd = require "limb.ffi", require "limb.jit", require "limb.simd"
ffi.cdef [[
  typedef struct { double x, y; } point;
  typedef struct { point at; unsigned kind : 3, age : 9; } particle;
  typedef struct { long quot, rem; } ldiv_t;
  ldiv_t ldiv(long, long);
  typedef float four __attribute__((vector_size(16)));
]]
local point
point = ffi.metatype("point", { __add = function(a, b) return point(a.x + b.x, a.y + b.y) end })
local particles, vectors, step = ffi.new "particle[100]", ffi.new "four[100]", simd.f32x4(1)

local CASES = {
  operators = function(i) particles[i].at = particles[i].at + point(1, i) end,
  initializers = function(i) particles[i] = { at = { i, 2 }, age = i } end,
  bit_fields = function(i) return ffi.new("particle", { 1, 2 }, i, i).age end,
  pointers = function(i) return ffi.cast("uint8_t*", particles + i)[3] end,
  integers = function(i) return tonumber(ffi.new("uint64_t", i) * 3 >> 1) end,
  results = function(i) return ffi.C.ldiv(1000, i + 1).rem end,
  vectors = function(i) vectors[i] = vectors[i] + step end,
}

collectgarbage "stop"
for name, case in pairs(CASES) do
  local run = load "local case, passes = ... for i = 1, passes do case(i % 100) end"
  run(case, 20000)
  local before, exits = collectgarbage "count", jit.stats().exits
  run(case, 100000)
  local bytes, more_exits = (collectgarbage "count" - before) * 1024, jit.stats().exits - exits
  assert(bytes < 20000 and more_exits < 100, ("%s take %d bytes and %d exits"):format(name, bytes, more_exits))
end
