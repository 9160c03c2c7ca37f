-- CRC-32C with the CPU's instruction: of a block by words, and then by bytes.
local asm, array = require "limb.asm", require "limb.array"
local add_word = asm.define { signature = "i64(i64,i64)", code = "crc32 %0, %2", constraints = "=r,0,rm" }
local add_byte = asm.define { signature = "u32(u32,u8)", code = "crc32 %0, %2", constraints = "=r,0,rm" }

local SIZE = 1 << 16
local bytes = array.new("u8", SIZE)
for i = 1, SIZE do bytes[i] = i * 31 % 251 end
local words, sum = bytes:view "i64", 0xffffffff
for _ = 1, 16000 do
  for i = 1, #words do sum = add_word(sum, words[i]) end
end
for _ = 1, 2000 do
  for i = 1, #bytes do sum = add_byte(sum, bytes[i]) end
end
print(("%08x"):format(sum))
