-- Wide integers as table keys and as invariant locals, in hot loops where what the compiler has assumed stops holding.
local int = require "limb.int"
local u128, u160 = int.u128, int.u160

do -- Among this many keys, some share the fragment of their hash with another in their chain.
  local step, map = u160 "0x9e3779b97f4a7c15f39cc0605cedc8341082276b", {}
  for i = 1, 30000 do map[step * i] = i end
  for i = 1, 200000 do assert(map[step * i] == (i <= 30000 and i or nil)) end
end

do -- Keys of other types with the same bits are other keys.
  local kinds, counts = { u128, int.i128, int.u64, int.u127, int.u1024, math.floor }, { [0.5] = 0 }
  for i = 1, 3000 do
    local key = kinds[i // 500 % #kinds + 1](i % 50)
    counts[key] = (counts[key] or 0) + 1
  end
  for _, kind in ipairs(kinds) do
    for n = 0, 49 do assert(counts[kind(n)] == 10) end
  end
end

do -- Keys come and go, and the map is rebuilt, collected and given a metatable on the way.
  local map, model = {}, {}
  for i = 1, 4000 do
    local n = i * i % 307
    local key = u128(n) << 64 | 7
    assert(map[key] == model[n] or (i > 3000 and map[key] == "absent" and not model[n]))
    local value = i % 3 ~= 0 and i or nil
    map[key], model[n] = value, value
    if i % 1000 == 0 then collectgarbage() end
    if i == 3000 then setmetatable(map, { __index = function() return "absent" end }) end
  end
end

do -- A chunk's locals are invariant in one run, and differ in the next.
  local chunk = load [[
    local modulus, factor = ...
    local rest, product = 0, factor
    for i = 1, 300 do rest, product = rest + i % modulus + i // modulus, product * factor end
    return rest, product
  ]]
  for _, modulus in ipairs { 7, 7, 7, 16, -3, 7.5, 1 << 40, 7 } do
    local factor, expected = modulus == 16 and int.i96(-3) or u128(3) << math.floor(modulus) % 64 | 1, 0
    for i = 300, 1, -1 do expected = expected + select(1, i) % select(1, modulus) + i // select(1, modulus) end
    local rest, product = chunk(modulus, factor)
    assert(rest == expected and product == factor ^ 301)
  end
  assert(not pcall(chunk, 0, u128(1)))
end

do -- The debug library changes a local that nothing assigns.
  local function run()
    local divisor, sum = 10, 0
    for i = 1, 2000 do
      if i == 1501 then debug.setlocal(1, 1, 1) end
      sum = sum + i % divisor
    end
    return sum
  end
  for _ = 1, 3 do assert(run() == 150 * 45) end
end
