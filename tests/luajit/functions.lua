-- Lua 5.1's functions, `jit`, and LuaJIT's two functions for tables.
assert(unpack == table.unpack and loadstring "return 1 + 1"() == 2 and table.getn { 1, 2 } == 2 and table.maxn { [7.5] = 1, 2 } == 7.5)
assert(tonumber(777, 8) == 511)

do -- An environment belongs to one function, and may change while that is compiled.
  value = 1
  local function read() return value end
  local function other() return value end
  local sum = 0
  for i = 1, 400 do
    if i == 301 then setfenv(read, { value = 100 }) end
    sum = sum + read() + other()
  end
  assert(sum == 10700 and getfenv(read).value == 100 and getfenv(other) == _G and getfenv() == _G and getfenv(print) == _G)
  local function own() setfenv(1, { value = 5 }) return value end
  local environment = {}
  assert(own() == 5 and value == 1 and getfenv(setfenv(function() end, environment)) == environment)
  assert(not pcall(setfenv, print, {}) and not pcall(getfenv, 100))
end

do
  local finalized = 0
  local function make()
    local proxy = newproxy(true)
    getmetatable(proxy).__gc = function() finalized = finalized + 1 end
    assert(type(proxy) == "userdata" and getmetatable(newproxy(proxy)) == getmetatable(proxy) and getmetatable(newproxy()) == nil)
  end
  make()
  collectgarbage()
  collectgarbage()
  assert(finalized == 2 and not pcall(newproxy, io.stdout))
end

package.preload["shapes.square"] = loadstring "module(..., package.seeall) function area(side) return tostring(side * side) end"
assert(require "shapes.square".area(3) == "9" and shapes.square._PACKAGE == "shapes." and area == nil)

local new, clear = require "table.new", require "table.clear"
local reused = new(10, 10)
for i = 1, 300 do
  assert(next(reused) == nil and #reused == 0 and reused.name == nil)
  reused[1], reused[2], reused.name, reused[i + 0.5] = i, i, "name", true
  clear(reused)
end

assert(jit == require "jit" and jit.version_num == 20100 and jit.os == "Linux" and jit.arch == "x64")
jit.opt.start(3, "hotloop=1")
jit.off()
assert(not jit.status())
jit.on()
jit.off(true, true)
assert(jit.status())
