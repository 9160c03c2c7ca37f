-- Which loops become vector code.
local jit, array = require "limb.jit", require "limb.array"
jit.set "--cpu=v2" -- so that the host does not decide what pays

local SETUP = [[local xs, ys, ns, bytes, mixed, sum, total = ... local function run() %s end
  for _ = 1, 100 do run() end]]
local CASES = {
  ["for i = 1, #xs do ys[i] = ys[i] * 0.5 + xs[i] end"] = true,
  ["for i = 2, #xs - 1 do ys[i] = math.sqrt(xs[i - 1] * xs[i + 1]) end"] = true,
  ["for i = 1, #ns do sum = sum + (ns[i] ~ ns[i] >> 3) end"] = true,
  ["for i = 1, #bytes do bytes[i] = math.min(bytes[i] + 9, 255) end"] = true,
  ["for i, x in ipairs(xs) do ys[i] = math.abs(x * x - 2) end"] = true,
  ["for i = 1, #xs do total = total + xs[i] end"] = false,
  ["for i = 2, #ns do ns[i] = ns[i - 1] * 3 + ns[i] end"] = false,
  ["for i = 1, #xs, 2 do ys[i] = xs[i] end"] = false,
  ["for i = 1, 200 do ns[i] = mixed[i] end"] = false,
  ["for i = 1, #xs do ys[i] = math.sin(xs[i]) end"] = false,
}

local function inputs()
  local xs, ys, ns, mixed = {}, {}, {}, { [201] = "end" }
  for i = 1, 200 do xs[i], ys[i], ns[i], mixed[i] = i / 2, 0.0, i, i end
  return xs, ys, ns, array.new("u8", 200), mixed, 0, 0.0
end

for loop, expected in pairs(CASES) do
  local chunk, arguments = assert(load(SETUP:format(loop))), { inputs() }
  jit.flush()
  local before = jit.stats().vectorized_loops
  chunk(table.unpack(arguments))
  assert((jit.stats().vectorized_loops > before) == expected, loop)
end
