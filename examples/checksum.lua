-- CRC-32C (RFC 3720) with the CPU's own instruction, and in Lua where there is none. With a file name it prints its sum.
local asm, array = require "limb.asm", require "limb.array"

local function by_bits(sum, value, count)
  for place = 0, count - 1 do sum = sum >> 1 ~ ((sum ~ value >> place) & 1) * 0x82f63b78 end
  return sum
end

local add_byte = asm.define {
  signature = "u32(u32,u8)", code = "crc32 %0, %2", constraints = "=r,0,rm",
  fallback = function(sum, byte) return by_bits(sum, byte, 8) end,
}
local add_word = asm.define {
  signature = "i64(i64,i64)", code = "crc32 %0, %2", constraints = "=r,0,rm",
  fallback = function(sum, word) return by_bits(sum, word, 64) end,
}

---@param text string
---@return string
local function checksum(text)
  local bytes, whole, sum = array.from("u8", text), #text // 8, 0xffffffff
  local words = bytes:view("i64", 1, whole * 8)
  for i = 1, whole do sum = add_word(sum, words[i]) end
  for i = whole * 8 + 1, #text do sum = add_byte(sum, bytes[i]) end
  return ("%08x"):format(sum ~ 0xffffffff)
end

if arg[1] then return print(checksum(assert(io.open(arg[1], "rb")):read "a")) end

-- The usual check value, and then three from appendix B.4 of the RFC.
local rising = ""
for byte = 0, 31 do rising = rising .. string.char(byte) end
for _, case in ipairs {
  { "123456789", "e3069283" }, { ("\0"):rep(32), "8a9136aa" }, { ("\xff"):rep(32), "62a8ab43" }, { rising, "46dd794e" },
} do
  for _ = 1, 100 do assert(checksum(case[1]) == case[2]) end
  print(checksum(case[1]))
end
