-- The short way to an operator on wide integers and vectors gives what its metamethod does, and follows a change of it.
local int, simd = require "limb.int", require "limb.simd"

local OPERATORS = { add = "+", sub = "-", mul = "*", band = "&", bor = "|", bxor = "~", div = "/" }
for _, pair in ipairs {
  { int.u256.maxvalue, int.u256(3) }, { int.i100(-5), int.i100.maxvalue }, { int.u7(100), int.u7(99) }, { int.u64(1), int.i64(1) },
  { simd.f32x3(1, 2, 3), simd.f32x3(0.1) }, { simd.f32x4(3), 0.1 }, { 0.1, simd.f64x2(3) }, { simd.u8x64.iota(), simd.u8x64(200) },
  { simd.i32x4(1), 0.5 }, { simd.f32x4.first(1), simd.f32x4.first(3) },
} do
  local a, b = pair[1], pair[2]
  for event, symbol in pairs(OPERATORS) do
    local is_done, expected = pcall(getmetatable(math.type(a) and b or a)["__" .. event], a, b)
    local gives, actual = pcall(load("local a, b = ... return a " .. symbol .. " b"), a, b)
    assert(gives == is_done and (not gives or rawequal(actual, expected)), ("%s %s %s"):format(a, symbol, b))
  end
end

local metatable, one, total = getmetatable(int.u72(0)), int.u72(1), int.u72(0)
for i = 1, 1000 do
  if i == 701 then metatable.__add = metatable.__sub end
  if i == 901 then metatable.__add = function(a) return a end end
  total = total + one
end
assert(total == 500)
