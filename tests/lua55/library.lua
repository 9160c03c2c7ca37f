-- What Lua 5.5 adds to the library, and how it writes floats.
local function fails(cause, ...)
  local is_ok, problem = pcall(...)
  assert(not is_ok and problem:find(cause, 1, true), problem)
end

assert(_VERSION == "Lua 5.5" and package.path:find("/5.5/", 1, true) and not package.cpath:find("5.4", 1, true))

for number, text in pairs { [0.1] = "0.1", [1 / 3] = "0.33333333333333331", [0.1 + 0.2] = "0.30000000000000004", [1e100] = "1e+100" } do
  assert(tostring(number) == text and number .. "" == text)
end
assert(tostring(2.0 ^ 53) == "9007199254740992.0" and tostring(1e15) == "1e+15" and tostring(-0.0) == "-0.0")
for pass = 1, 3000 do
  local number = pass < 1000 and pass / 4 or math.ldexp(pass / 7, pass % 600 - 300)
  local short = ("%.15g"):format(number)
  local expected = tonumber(short) == number and short or ("%.17g"):format(number)
  assert(tostring(number) == (expected:find "^%d+$" and expected .. ".0" or expected))
end

for pass = 1, 300 do
  local list = table.create(pass, pass % 3)
  assert(#list == 0 and next(list) == nil)
  for index = 1, pass + 1 do list[index] = index end
  assert(#list == pass + 1)
end
fails("out of range", table.create, -1)
fails("out of range", table.create, 0, 1 << 31)

for _, name in ipairs { "minormul", "majorminor", "minormajor", "pause", "stepmul", "stepsize" } do
  local old = collectgarbage("param", name, 100)
  assert(collectgarbage("param", name) == 100 and collectgarbage("param", name, old) == 100)
end
fails("invalid option", collectgarbage, "param", "speed")
fails("invalid option", collectgarbage, "setpause", 100)

local first, last = utf8.offset("a€b", 2)
assert(first == 2 and last == 4)
assert(select("#", utf8.offset("a", 3)) == 1)

local fraction, exponent = math.frexp(48)
assert(fraction == 0.75 and exponent == 6 and math.ldexp(fraction, exponent) == 48)

-- The native types are there too.
local has_integers, int = pcall(require, "limb.int")
if has_integers then
  local wide = int.u128(1) << 100
  for _ = 1, 1000 do wide = wide + 1 end
  assert(tostring(wide) == "1267650600228229401496703206376")
end
