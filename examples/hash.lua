-- BLAKE2b-512 (RFC 7693), with each row of its state in one vector. With a file name it prints what b2sum does.
local simd, array, int = require "limb.simd", require "limb.array", require "limb.int"
local V, Indices = simd.u64x4, simd.u8x4

local BLOCK = 128

-- The fractions of the square roots of the first eight primes.
local initial = array.new("u64", 8)
for i, prime in ipairs { 2, 3, 5, 7, 11, 13, 17, 19 } do
  local root = int.u160(0)
  for bit = 66, 0, -1 do
    local guess = root | int.u160(1) << bit
    if guess * guess <= int.u160(prime) << 128 then root = guess end
  end
  initial[i] = root:tobits()
end

-- For each round, the message words that the columns and then the diagonals take.
local PERMUTATIONS = {
  "0123456789abcdef", "ea489fd61c02b753", "b8c052fdae367194", "7931dcbe265a40f8", "905724afe1bc683d",
  "2c6a0b834d75fe19", "c51fed4a0763928b", "db7ec13950f4862a", "6fe9b308c2d714a5", "a2847615fb9e3cd0",
}
local schedule = {}
for round = 0, 11 do
  local digits = PERMUTATIONS[round % 10 + 1]
  for _, first in ipairs { 1, 2, 9, 10 } do
    local indices = Indices(0)
    for lane = 1, 4 do
      local position = first + 2 * (lane - 1)
      indices = indices:with(lane, tonumber(digits:sub(position, position), 16) + 1)
    end
    schedule[#schedule + 1] = indices
  end
end

---@type fun(a: limb.Vector, b: limb.Vector, c: limb.Vector, d: limb.Vector, x: limb.Vector, y: limb.Vector): ...
local function mix(a, b, c, d, x, y)
  a = a + b + x; d = (d ~ a):rotr(32)
  c = c + d; b = (b ~ c):rotr(24)
  a = a + b + y; d = (d ~ a):rotr(16)
  c = c + d; b = (b ~ c):rotr(63)
  return a, b, c, d
end

---@param text string
---@return string digest 64 bytes
local function blake2b(text)
  local low, high = V.load(initial, 1) ~ V(0x01010040, 0, 0, 0), V.load(initial, 5)
  local words = array.new("u64", 16)
  local bytes = words:view "u8"
  for start = 1, math.max(#text, 1), BLOCK do
    -- The masks pad the last block with zeros.
    for half = 0, 64, 64 do
      simd.u8x64.load(text, start + half, simd.u8x64.first(#text - start - half + 1)):store(bytes, half + 1)
    end
    local done = math.min(start + BLOCK - 1, #text)
    local a, b, c, d = low, high, V.load(initial, 1), V.load(initial, 5) ~ V(done, 0, done == #text and -1 or 0, 0)
    for step = 1, #schedule, 4 do
      a, b, c, d = mix(a, b, c, d, V.gather(words, schedule[step]), V.gather(words, schedule[step + 1]))
      b, c, d = b:shuffle(2, 3, 4, 1), c:shuffle(3, 4, 1, 2), d:shuffle(4, 1, 2, 3)
      a, b, c, d = mix(a, b, c, d, V.gather(words, schedule[step + 2]), V.gather(words, schedule[step + 3]))
      b, c, d = b:shuffle(4, 1, 2, 3), c:shuffle(3, 4, 1, 2), d:shuffle(2, 3, 4, 1)
    end
    low, high = low ~ a ~ c, high ~ b ~ d
  end
  low:concat(high):store(words, 1)
  return bytes:view("u8", 1, 64):tostring()
end

---@param name string
---@param text string
local function show(name, text) print(("%0128x  %s"):format(int.u512.frombytes(blake2b(text)), name)) end

if arg[1] then
  local file <close> = assert(io.open(arg[1], "rb"))
  show(arg[1], assert(file:read "a"))
else
  show("nothing", "")
  show("abc", "abc")
  show("a million times a", ("a"):rep(1000000))
end
