-- A well-behaved plug-in: the 128-bit FNV-1a hash of each line.
local u128 = require("limb.int").u128
local OFFSET, PRIME = u128 "0x6c62272e07bb014262b821756295c58d", (u128(1) << 88) + 0x13b

---@param line string
---@return string
return function(line)
  local hash = OFFSET
  for i = 1, #line do
    hash = (hash ~ line:byte(i)) * PRIME
  end
  return ("%032x"):format(hash)
end
