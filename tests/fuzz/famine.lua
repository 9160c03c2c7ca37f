-- The text of a program that runs out of memory. It fills its limit, then runs a generated loop, and calls functions that
-- have never run from a hot loop.
--
-- Where memory runs out depends on the mode, so the program prints only what cannot: that each call gave its value or a
-- memory error, and the values once there is room again. The reference has no limit and fills nothing.
local series = require "random".series

local famine = {}

function famine.options(builder) return ("--max-memory=%dM -eFAMINE=1"):format(builder:pick { 7, 8, 10 }) end

-- The generated loop may replace library functions, so these keep their own. It may also hold on to memory, so the
-- results have a reserve.
famine.PRELUDE = [[
Famine = { hoard = {}, values = {}, wrong = 0, pcall = pcall, rep = string.rep, collect = collectgarbage, hook = debug.sethook, print = print }
Famine.reserve = ("r"):rep(2000000)
function mix(v) count = count + 1 journal[count % 4096] = v return v end
for k = 1, 400 do Famine.hoard[k], Famine.values[k] = false, false end
function Famine.fill(first, last, size) for k = first, last do Famine.hoard[k] = Famine.rep("x", size) end end
function Famine.release(first, last) for k = first, last do Famine.hoard[k] = false end end
function Famine.starve(room) if not FAMINE then return end Famine.pcall(Famine.fill, 1, 1, room) Famine.pcall(Famine.fill, 2, 200, 50000) Famine.pcall(Famine.fill, 201, 400, 600) Famine.release(1, 1) Famine.collect() end
function Famine.note(k, is_done, v) if is_done and Famine.values[k] and Famine.values[k] ~= v or not is_done and v ~= "not enough memory" then Famine.wrong = Famine.wrong + 1 elseif is_done then Famine.values[k] = v end end
function Famine.unused(head, statement, count) return assert(load(head .. statement:rep(count) .. " return x")) end
Famine.fill(1, 1, 1) Famine.release(1, 1) Famine.starve(1) Famine.release(1, 400) Famine.note(400, true, 1)
]]

local STATEMENTS = { " x = x + 1", " x = #{ x, x }", " x = select(2, x, x - 3)", " if x % 2 == 0 then x = x + 3 end", " x = #(x .. 'a')" }

-- A long function leaves early, or running it would be most of the program's work.
local function unused_function(builder)
  local count = builder:pick { 1, 10, 60, 400, 3000, 8000 }
  local head = builder:pick { "local x = 1", "local x = select('#', ...) * 0 + 2", "local x = 3 local function inner() return x end x = inner()" }
  return ("Famine.unused(%q, %q, %d)"):format(head .. (count > 60 and " if x then return x end" or ""), builder:pick(STATEMENTS), count)
end

-- Each calls `f`, and gives what `pcall` would.
local CALLS = {
  "Famine.pcall(f)", "Famine.pcall(f)", "Famine.pcall(f, pass, k)", "xpcall(f, pass_on)", "Famine.pcall(Famine.call, f)",
  "Famine.pcall(Famine.tail_call, f)", "Famine.pcall(Famine.index, f)", "Famine.pcall(Famine.add, f)",
  "Famine.pcall(Famine.iterate, f)", "Famine.pcall(Famine.resume, f)",
}

famine.CALLERS = [[
Famine.meta = { __index = false, __add = false } Famine.object = setmetatable({}, Famine.meta)
function Famine.call(f) return (f()) end
function Famine.tail_call(f) return f() end
function Famine.index(f) Famine.meta.__index = f return Famine.object.field end
function Famine.add(f) Famine.meta.__add = f return Famine.object + 1 end
function Famine.iterate(f) for v in f do return v end end
function Famine.resume(f) local is_done, v = coroutine.resume(coroutine.create(f)) if is_done then return v end error(v, 0) end
]]

-- Either the functions take turns, or the loop is hot by the time that it meets the next.
local function calling_loop(builder)
  local passes = builder:pick { 60, 200, 1300 }
  local choice = builder:pick { "pass % #Famine.functions + 1", ("(pass - 1) * #Famine.functions // %d + 1"):format(passes) }
  return ("Famine.pcall(function() for pass = 1, %d do local k = %s local f = Famine.functions[k] Famine.note(k, %s) end end)"):format(
    passes, choice, builder:pick(CALLS))
end

local RUN_MAIN = "Famine.pcall(main) Famine.hook()"

local function starving_round(builder)
  local steps = { calling_loop(builder), RUN_MAIN }
  return ("Famine.starve(%d) %s %s"):format(builder:pick { 1, 2000, 20000, 60000, 200000 }, table.remove(steps, builder:random(2)), steps[1])
end

-- Gives lines to follow the definition of `main`.
function famine.rounds(builder)
  local functions = series(builder:random(4), ", ", function() return unused_function(builder) end)
  local rounds = series(builder:random(3), "\n", function(index)
    return ("table.insert(Famine.rounds, function() %s end)"):format(index == 1 and builder:one_in(4) and RUN_MAIN or starving_round(builder))
  end)
  return ("Famine.functions, Famine.rounds = { %s }, {}\n%s"):format(functions, rounds)
end

famine.RESULTS = [[
for k = 1, #Famine.rounds do Famine.pcall(Famine.rounds[k]) Famine.release(1, 400) end
Famine.reserve = false
for k, f in ipairs(Famine.functions) do Famine.note(k, true, f()) end
Famine.print(Famine.wrong, table.unpack(Famine.values, 1, #Famine.functions))
]]

return famine
