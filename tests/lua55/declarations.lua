-- `global`, attributes before a list of names, and read-only loop variables.
local function refuses(source, cause)
  local chunk, problem = load(source, "=text")
  assert(not chunk and problem:find(cause, 1, true), problem or source)
end

local function run(source) return assert(load(source, "=text", "t", {}))() end

refuses("global x; y = 1", "variable 'y' not declared")
refuses("global x; local function f() return print end", "variable 'print' not declared")
refuses("global <const> x; x = 1", "attempt to assign to const variable 'x'")
refuses("global <const> *; y = 1", "attempt to assign to const variable 'y'")
refuses("global x <close>", "global variables cannot be to-be-closed")
refuses("local <const> a, b = 1, 2; b = 3", "attempt to assign to const variable 'b'")
refuses("local <close> a, b", "multiple to-be-closed variables")
refuses("for i = 1, 2 do i = 3 end", "attempt to assign to const variable 'i'")
refuses("for k, v in next, {} do k = 3 end", "attempt to assign to const variable 'k'")
refuses("local function f(...rest) rest = 1 end", "attempt to assign to const variable 'rest'")
refuses("goto later; global x; ::later:: x = 1", "jumps into the scope of 'x'")

assert(run "do global x; x = 1 end y = 2 return x + y" == 3)
assert(run "local x = 1; global x; x = 2; return _ENV.x" == 2)
assert(run "global <const> *; global y; y = 4; return y" == 4)
assert(run "global a, b = 5, 6; return a * b" == 30)
assert(run "global function f(n) return n > 0 and f(n - 1) + 2 or 0 end return f(3)" == 6)
assert(run "for k, v in function(_, k) return not k and 1 or nil, 2 end do v = v + 1 return v end" == 3)
assert(run "local global = 7; global = global + 1; return global" == 8)

-- A declaration with a value finds the variable undefined, until one pass of a hot loop.
local environment = {}
local define = assert(load("global answer = ...", "=text", "t", environment))
for pass = 1, 500 do
  environment.answer = pass == 400 and "taken" or nil
  local is_ok, problem = pcall(define, pass)
  assert(is_ok == (pass ~= 400) and environment.answer == (is_ok and pass or "taken"))
  assert(is_ok or problem == "text:1: global 'answer' already defined", problem)
end

-- A closure keeps the value that its pass had.
local getters = {}
for i = 1, 300 do getters[i] = function() return i end end
for k in ipairs(getters) do assert(getters[k]() == k) end
