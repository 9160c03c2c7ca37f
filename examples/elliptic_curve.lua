-- Public keys and a Diffie-Hellman exchange on secp256k1, the curve y^2 = x^3 + 7, with 256-bit integers.
-- It shows the arithmetic. It does not run in constant time, so it must not guard real secrets.
local u256 = require("limb.int").u256

local P = u256.maxvalue - 0x1000003d0

---A point in Jacobian coordinates, (x / z^2, y / z^3). z is 0 at infinity.
---@alias Point {x: limb.Int, y: limb.Int, z: limb.Int}
---@alias FieldOperation fun(a: limb.Int, b: limb.Int|integer): limb.Int

---@type Point
local GENERATOR = {
  x = u256 "0x79be667ef9dcbbac_55a06295ce870b07_029bfcdb2dce28d9_59f2815b16f81798",
  y = u256 "0x483ada7726a3c465_5da4fbfc0e1108a8_fd17b448a6855419_9c47d08ffb10d4b8",
  z = u256(1),
}

---@type FieldOperation
local function mul(a, b) return a:mulmod(b, P) end
---@type FieldOperation
local function sub(a, b) return a:addmod(P - b, P) end

---@param p Point
---@return Point
local function double(p)
  local yy = mul(p.y, p.y)
  local s, slope = mul(mul(p.x, yy), 4), mul(mul(p.x, p.x), 3)
  local x = sub(sub(mul(slope, slope), s), s)
  return { x = x, y = sub(mul(slope, sub(s, x)), mul(mul(yy, yy), 8)), z = mul(mul(p.y, p.z), 2) }
end

---@param p Point
---@param q Point with z = 1
---@return Point
local function add(p, q)
  if p.z == 0 then return q end
  local zz = mul(p.z, p.z)
  local run, rise = sub(mul(q.x, zz), p.x), sub(mul(q.y, mul(zz, p.z)), p.y)
  if run == 0 and rise == 0 then return double(p) end
  local run2 = mul(run, run)
  local run3, s = mul(run2, run), mul(p.x, run2)
  local x = sub(sub(sub(mul(rise, rise), run3), s), s)
  return { x = x, y = sub(mul(rise, sub(s, x)), mul(p.y, run3)), z = mul(p.z, run) }
end

---@param point Point with z = 1
---@param scalar limb.Int
---@return Point product with z = 1
local function multiply(point, scalar)
  local sum = { x = u256(1), y = u256(1), z = u256(0) }
  for bit = 255 - scalar:clz(), 0, -1 do
    sum = double(sum)
    if scalar >> bit & 1 == 1 then sum = add(sum, point) end
  end
  local inverse = sum.z:powmod(P - 2, P)
  local inverse2 = mul(inverse, inverse)
  return { x = mul(sum.x, inverse2), y = mul(sum.y, mul(inverse2, inverse)), z = u256(1) }
end

local first_secret = u256.frombytes "thirty-two bytes make a fine key"
local second_secret = u256(3) ^ 150
local first_public, second_public = multiply(GENERATOR, first_secret), multiply(GENERATOR, second_secret)
print(("first public key   %064x"):format(first_public.x))
print(("second public key  %064x"):format(second_public.x))

local shared = multiply(second_public, first_secret).x
assert(shared == multiply(first_public, second_secret).x)
print(("shared secret      %064x"):format(shared))
