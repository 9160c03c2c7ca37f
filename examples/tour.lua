-- A short tour of Limb. Add --stats to see what was compiled, or --dump=asm to read the machine code.

-- 1. Limb is Lua 5.4. Hot code is compiled as it runs, with nothing to ask for.
local composite, primes = {}, 0
for n = 2, 1000000 do composite[n - 1] = false end
for n = 2, 1000000 do
  if not composite[n - 1] then
    primes = primes + 1
    for multiple = n * n, 1000000, n do composite[multiple - 1] = true end
  end
end
print(("%s: there are %d primes below a million"):format(_VERSION, primes))

-- 2. Integers of any width up to 1024 bits take the usual operators, and compiled code keeps them in registers.
local int = require "limb.int"
local factorial = int.u256(1)
for n = 1, 50 do factorial = factorial * n end
print("50! = " .. factorial)

local mersenne = int.u521.maxvalue
print("2^521 - 1 passes Fermat's test:", int.u521(3):powmod(mersenne - 1, mersenne) == 1)
print("200 + 100 in a byte, wrapped and clamped:", int.u8(200) + 100, int.u8(200):add_sat(100))

-- 3. So do vectors, of any length up to 64, whatever the CPU has.
local simd = require "limb.simd"
local direction = simd.f32x3(3, 0, 4)
print("a unit vector, scaled to 10:", direction * 10 / math.sqrt(direction:dot(direction)))

-- 4. Arrays are typed memory. A mask turns off the lanes that would run past the end.
local array = require "limb.array"
local V, samples = simd.f64x8, array.new("f64", 100003)
for i = 1, #samples do samples[i] = (i - 0.5) / #samples end

local area = V(0)
for i = 1, #samples, V.lanes do
  local live = V.first(#samples - i + 1)
  local x = V.load(samples, i, live)
  area = area + live:select(4 / (1 + x * x), 0)
end
print(("pi is about %.9f"):format(area:sum() / #samples))

-- 5. Misuse is an ordinary error.
print(pcall(int.u8, "256"))
