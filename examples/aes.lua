-- AES-128 (FIPS 197) with the AES instructions, and GHASH (NIST SP 800-38D) with the carry-less multiply. Each has a
-- fallback in Lua, which is slow and does not take constant time.
local asm, simd, int = require "limb.asm", require "limb.simd", require "limb.int"
local Block, u128, u256 = simd.u8x16, int.u128, int.u256

-- ---- The fallbacks

local function doubled(byte) return (byte << 1 ~ (byte >> 7) * 0x1b) & 0xff end

-- The S-box is an affine map of the inverse. 3 generates the field, so a power's inverse is another power.
local powers, substitute = { [0] = 1 }, { [0] = 0x63 }
for exponent = 1, 255 do powers[exponent] = powers[exponent - 1] ~ doubled(powers[exponent - 1]) end
for exponent = 1, 255 do
  local inverse = powers[255 - exponent]
  local spread = inverse ~ inverse << 1 ~ inverse << 2 ~ inverse << 3 ~ inverse << 4
  substitute[powers[exponent]] = (spread ~ spread >> 8) & 0xff ~ 0x63
end

local function last_round_in_lua(state, key)
  local bytes = {}
  for place = 0, 15 do bytes[place + 1] = substitute[state[place * 5 % 16 + 1]] end
  return Block(table.unpack(bytes)) ~ key
end

local function round_in_lua(state, key)
  local shifted, bytes = last_round_in_lua(state, Block(0)), {}
  for place = 0, 15 do
    local function below(rows) return shifted[(place & 12) + (place + rows) % 4 + 1] end
    bytes[place + 1] = doubled(below(0) ~ below(1)) ~ below(1) ~ below(2) ~ below(3)
  end
  return Block(table.unpack(bytes)) ~ key
end

local function multiply_in_lua(a, b)
  local product = u128(0)
  for place = 0, 63 do product = product ~ (u128(a & 0xffffffff) | u128(a >> 32) << 32) * (b >> place & 1) << place end
  return product
end

-- ---- The instructions

local round = asm.define {
  signature = "u8x16(u8x16,u8x16)", code = "aesenc %0, %2", constraints = "=x,0,x", fallback = round_in_lua,
}
local last_round = asm.define {
  signature = "u8x16(u8x16,u8x16)", code = "aesenclast %0, %2", constraints = "=x,0,x", fallback = last_round_in_lua,
}
local multiply = asm.define {
  signature = "u128(i64,i64)", code = "pclmulqdq %0, %2, 0", constraints = "=x,0,x", fallback = multiply_in_lua,
}

-- ---- AES

local ROTATED_LAST_WORD = Block(14, 15, 16, 13, 14, 15, 16, 13, 14, 15, 16, 13, 14, 15, 16, 13)

-- When all four columns are the same, shifting the rows changes nothing, so the last round is only the S-box.
local function expand(key)
  local keys, constant = { key }, 1
  for number = 2, 11 do
    local words = u128.bitcast(key)
    words = words ~ words << 32
    local added = last_round(key:permute(ROTATED_LAST_WORD), Block.bitcast(simd.u32x4(constant)))
    key, constant = Block.bitcast(words ~ words << 64) ~ added, doubled(constant)
    keys[number] = key
  end
  return keys
end

local function encrypt(keys, block)
  block = block ~ keys[1]
  for number = 2, 10 do block = round(block, keys[number]) end
  return last_round(block, keys[11])
end

-- ---- GHASH. Its numbers have their bits in reverse, so the product is shifted once and reduced from its low end.

local function field_product(a, b)
  local product = u256(0)
  for i = 0, 64, 64 do
    for j = 0, 64, 64 do product = product ~ u256(multiply((a >> i):tobits(), (b >> j):tobits())) << i + j + 1 end
  end
  local low = u128(product)
  low = low ~ low << 127 ~ low << 126 ~ low << 121
  return u128(product >> 128) ~ low ~ low >> 1 ~ low >> 2 ~ low >> 7
end

-- ---- Test vectors

local function block_of(digits) return Block.bitcast(u128("0x" .. digits):bswap()) end
local function number_of(block) return u128.bitcast(block):bswap() end

local function show(name, expected, compute)
  for _ = 1, 100 do assert(compute() == u128("0x" .. expected), name) end
  print(name, expected)
end

show("FIPS 197, appendix B", "3925841d02dc09fbdc118597196a0b32", function()
  return number_of(encrypt(expand(block_of "2b7e151628aed2a6abf7158809cf4f3c"), block_of "3243f6a8885a308d313198a2e0370734"))
end)
show("FIPS 197, appendix C.1", "69c4e0d86a7b0430d8cdb78070b4c55a", function()
  return number_of(encrypt(expand(block_of "000102030405060708090a0b0c0d0e0f"), block_of "00112233445566778899aabbccddeeff"))
end)
-- The key, the nonce and the one block of text are all zero.
show("GCM's tag, test case 2", "ab6e47d42cec13bdf53a67b21257bddf", function()
  local keys = expand(Block(0))
  local function counter(number) return number_of(encrypt(keys, Block.bitcast(u128(number):bswap()))) end
  local hash = field_product(counter(2), counter(0))
  return field_product(hash ~ 128, counter(0)) ~ counter(1)
end)
