-- usage: luajit bench/latency/luajit.lua SIZE
-- The time from the start of recording to the end of assembly, which is what Limb's stages add up to.
local ffi = require "ffi"
ffi.cdef "int clock_gettime(int clock, long time[2]);"
local MONOTONIC, SAMPLES = 1, 150

local load_loop = dofile("bench/latency/loops.lua").loader("scalar", arg[1])
local time, times, started = ffi.new "long[2]", {}, 0
jit.attach(function(event)
  ffi.C.clock_gettime(MONOTONIC, time)
  local now = tonumber(time[0]) * 1e6 + tonumber(time[1]) / 1e3
  if event == "start" then started = now end
  if event == "stop" then times[#times + 1] = now - started end
end, "trace")
jit.opt.start("maxsnap=4000", "maxirconst=4000", "maxmcode=65536")
jit.off(true)
for _ = 1, SAMPLES do load_loop()() end

assert(#times >= SAMPLES / 2, "LuaJIT did not compile the loop")
table.sort(times)
print(("reported %.1f"):format(times[math.floor(#times / 2)]))
