-- A count hook comes at the same instructions in compiled code as in the interpreter.
local has_jit, jit = pcall(require, "limb.jit")

local Vector = {}
Vector.__index = Vector
Vector.__add = function(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
Vector.__lt = function(a, b) return a.x < b.x end
function Vector:size() return math.abs(self.x) end

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
local function count(...) return select("#", ...) end
local function classify(k)
  if k == 1 then return 1 elseif k == 2 or k == 5 then return 2 elseif k == 3 then return 3 elseif k == 4 then return 4
  elseif k == 6 then return 5 elseif k == 7 or k == 11 then return 6 elseif k == 8 then return 7 elseif k == 9 then return 8 end
  return 0
end
local function spell(k)
  if k == "1" then return 1 elseif k == "2" or k == "5" then return 2 elseif k == "3" then return 3 elseif k == "4" then return 4
  elseif k == "6" then return 5 elseif k == "7" or k == "11" then return 6 elseif k == "8" then return 7 end
  return 0
end

local workloads = {}

function workloads.empty_loops() for _ = 1, 3000 do for _ = 1, 37 do end end end

function workloads.selects()
  local top, state = 0, 1
  for _ = 1, 40000 do
    state = state * 48271 % 2147483647
    local value = state % 100
    if value > top then
      top = value
    elseif value < 50 then
      top = top - 1
      top = top - 2
    end
  end
end

function workloads.switches()
  for i = 1, 20000 do
    classify(i * i % 13)
    spell(tostring(i * 7 % 13))
  end
end

function workloads.calls()
  for i = 1, 300 do
    fibonacci(10)
    count(i, i, table.unpack({ 1, 2, 3 }, 1, i % 4))
  end
end

function workloads.metamethods()
  local sum, one = setmetatable({ x = 0 }, Vector), setmetatable({ x = 1 }, Vector)
  for _ = 1, 10000 do
    sum = sum + one
    if one < sum then sum:size() end
    local _ <close> = setmetatable({}, { __close = count })
  end
end

function workloads.errors()
  for i = 1, 10000 do pcall(function() return i % 3 == 0 and i.field or i % 5 == 0 and error "five" end) end
end

function workloads.callbacks()
  for round = 1, 200 do
    local list = {}
    for i = 1, 30 do list[i] = i * round % 31 end
    table.sort(list, function(a, b) return a > b end)
    for _, value in ipairs(list) do (("ab"):rep(value % 3)):gsub("a", count) end
    for _ in pairs(list) do end
  end
end

function workloads.coroutines(watch)
  local producer = coroutine.create(function() for i = 1, math.huge do coroutine.yield(i % 7 + 1) end end)
  local unwatched = coroutine.wrap(function() while true do coroutine.yield() end end)
  watch(producer)
  for _ = 1, 20000 do
    coroutine.resume(producer)
    unwatched()
  end
end

-- The hook breaks what the loop has assumed.
function workloads.changes()
  local total = 0
  for i = 1, 40000 do total = total + i * Vector.scale end
  return total
end

local function record(workload, period)
  local lines = {}
  local function hook()
    lines[#lines + 1] = debug.getinfo(2, "l").currentline
    Vector.scale = #lines % 50 == 0 and 0.5 or 2
  end
  local function watch(thread) debug.sethook(thread, hook, "", period) end
  Vector.scale = 2
  watch(coroutine.running())
  local result = workload(watch)
  debug.sethook()
  assert(#lines > 10)
  return tostring(result) .. " " .. table.concat(lines, " ")
end

local function record_all()
  local records = {}
  for name, workload in pairs(workloads) do
    for _, period in ipairs { 67, 1009 } do records[name .. " " .. period] = record(workload, period) end
  end
  return records
end

local compiled = record_all()
if has_jit then jit.set "--jit=off" end
for name, interpreted in pairs(record_all()) do assert(compiled[name] == interpreted, name) end
