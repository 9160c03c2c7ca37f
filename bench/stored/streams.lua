-- 256 random streams, each a closure whose u128 state is an upvalue, and a recursion that skips one of them ahead.
local u128 = require("limb.int").u128
local MULTIPLIER = u128(0x2360ED051FC65DA4) << 64 | 0x4385DF649FCCF645

local function new_stream(seed)
  local state, increment = u128(seed), u128(seed) << 1 | 1
  return function()
    state = state * MULTIPLIER + increment
    return (state >> 64 ~ state):tobits()
  end
end

local function power(base, exponent)
  if exponent == 0 then return u128(1) end
  local half = power(base * base, exponent >> 1)
  return exponent & 1 == 1 and half * base or half
end

local function main()
  local streams, digest, skipped = {}, 0, u128(1)
  for index = 1, 256 do streams[index] = new_stream(index) end
  for round = 1, 200000 do
    for _, stream in ipairs(streams) do digest = digest * 31 + stream() end
    skipped = skipped + power(MULTIPLIER, round << 20 | 0xfffff)
  end
  print(digest, (skipped >> 64):tobits())
end
main()
