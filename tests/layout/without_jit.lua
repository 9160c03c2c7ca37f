-- Takes the paths on which the VM would call a compiler, often enough to make each of them hot.
local ROUNDS = 100000

local is_ok, message = pcall(require("limb.jit").flush)
assert(not is_ok and message:find("this state has no compiler"), "a compiler is linked in")

local sum = 0
for i = 1, ROUNDS do sum = sum + i end
assert(sum == ROUNDS * (ROUNDS + 1) // 2)

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
assert(fibonacci(24) == 46368)

-- A method that is replaced while the interpreter's caches hold it, and a collection.
local Class = { step = function() return 1 end }
Class.__index = Class
local steps = 0
for i = 1, ROUNDS do
  steps = steps + setmetatable({}, Class):step()
  if i == ROUNDS // 2 then
    Class.step = function() return 2 end
    collectgarbage()
  end
end
assert(steps == ROUNDS // 2 * 3)

-- Calls from C.
local _, count = ("x"):rep(ROUNDS):gsub(".", function(letter) return letter end)
assert(count == ROUNDS)

local wide = require("limb.int").u128(1) << 100
for _ = 1, ROUNDS do wide = wide + 1 end
assert(tostring(wide) == "1267650600228229401496703305376")
