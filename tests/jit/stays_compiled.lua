-- Once it is warm, each kind of loop runs without the interpreter, in a number of traces that suits its size.
local jit = require "limb.jit"

local Vector = { __add = function(a, b) return a.x + b.x end, __lt = function(a, b) return a.x < b.x end }
Vector.__index = { get = function(self) return self.x end }
local vector = setmetatable({ x = 1 }, Vector)
local store = {}
local proxy = setmetatable({}, { __index = function(_, key) return store[key] end, __newindex = store })
local callable = setmetatable({}, { __call = function(_, n) return n end, __close = function() end })
local shapes, functions = {}, {}
for i = 1, 30 do
  shapes[i] = { ["key" .. i] = true, size = i }
  functions[i] = load("return function(n) return n + " .. i .. " end")()
end
local tests, named_tests, codes = {}, {}, {}
for i = 1, 20 do
  tests[i], named_tests[i] = ("if i == %d then return %d"):format(i, i), ("if i == Codes.c%d then return %d"):format(i, i)
  codes["c" .. i] = i
end
local generator = coroutine.wrap(function() while true do coroutine.yield(1) end end)
local function count(...) return select("#", ...) end
local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
local function before(a, b) return a > b end

local cases = {
  -- name, most traces, one pass
  { "operators", 2, function() return vector + vector, vector < vector, vector:get() end },
  { "proxies", 2, function(i) proxy.x = i return proxy.x end },
  { "__call", 2, function(i) return callable(i) end },
  { "__close", 4, function() local _ <close> = callable end },
  { "closures", 2, function(i) return (function() return i end)() end },
  { "own metatables", 3, function(i) return setmetatable({ x = i }, { __index = Vector.__index }):get() end },
  { "varargs", 14, function(i) return count(table.unpack(shapes, 1, i % 7)) end },
  { "pairs", 8, function() for _ in pairs(Vector) do end end },
  { "pcall", 6, function(i) return pcall(count, i), xpcall(count, print, i) end },
  { "coroutines", 8, function() return generator() end },
  { "strings", 3, function(i) return ("%d,"):format(i):gsub(",", ""):upper():find("1") end },
  { "recursion", 14, function(i) return depth(i % 9) end },
  { "C functions", 2, function() return io.type(io.stdout) end },
  { "callbacks", 8, function(i) table.sort({ i, 2, 3 }, before) end },
  { "switches", 30, load("local i = ... % 20 " .. table.concat(tests, " else") .. " end") },
  { "named cases", 30, load("local i = ... % 20 " .. table.concat(named_tests, " else") .. " end", "", "t", { Codes = codes }) },
  { "many shapes", 10, function(i) return shapes[i % 30 + 1].size end },
  { "many functions", 70, function(i) return (functions[i % 30 + 1](i)) end },
}

local PASSES, nodes = 20000, {}
collectgarbage "stop" -- since each collection is an exit
for _, case in ipairs(cases) do
  local name, most_traces, pass = table.unpack(case)
  local run = load("local pass, count = ... for i = 1, count do pass(i) end")
  jit.flush()
  local cold = jit.stats()
  run(pass, 5 * PASSES)
  local warm = jit.stats()
  run(pass, PASSES)
  local traces, exits = warm.traces - cold.traces, jit.stats().exits - warm.exits
  nodes[name] = warm.nodes - cold.nodes
  print(name, traces, exits, nodes[name])
  assert(traces >= 1 and traces <= most_traces, name .. " takes too many traces, or none")
  assert(exits < PASSES // 100, name .. " keeps going back to the interpreter")
end
assert(nodes["named cases"] <= 1.5 * nodes.switches, "named constants do not make a switch")
