-- Guards whose absence would show only on one late pass of a hot loop.
local PASSES = 300

do -- A store meets a hole where the recording met an element, so it belongs to __newindex.
  local misses = 0
  local list = setmetatable({ "a", "b", "c" }, { __newindex = function() misses = misses + 1 end })
  local flags = setmetatable({ true, false, true }, getmetatable(list))
  for i = 1, PASSES do
    list[2], flags[2] = "x", true
    if i == 200 then list[2], flags[2] = nil, nil end
  end
  assert(misses == 200 and list[2] == nil and flags[2] == nil, misses)
end

do -- An integer grows past what a float holds exactly, in a comparison with a float.
  local limit, above, equal = 2.0 ^ 53, 0, 0
  for n = (1 << 53) - PASSES, (1 << 53) + 1 do
    if n > limit then above = above + 1 end
    if n == limit then equal = equal + 1 end
  end
  assert(above == 1 and equal == 1)
end

do -- A new table escapes, and comes back by another way on some passes.
  local holders, sum = { { value = 0 }, { value = 0 } }, 0
  for i = 1, PASSES do
    local fresh = { value = 1 }
    holders[1] = fresh
    local other = holders[i // 200 == 0 and 2 or 1]
    other.value = 5
    sum = sum + fresh.value
    fresh.value = 7
    sum = sum + other.value
  end
  assert(sum == 199 * 6 + 101 * 12, sum)
end

do -- A float's remainder meets a negative dividend.
  local sum = 0
  for i = 1, PASSES do sum = sum + (200.25 - i) % 1.0 end
  assert(sum == PASSES * 0.25, sum)
end

do -- One limb of a sum is known to be small, and the other makes it carry.
  local int = require "limb.int"
  local top = int.u128(int.u64.maxvalue) - 250
  for i = 1, PASSES do
    top = top + int.u128(int.u8(i) & 1)
    top = top + int.u128(int.u8(i + 1) & 1)
  end
  assert(top >> 64 == 1 and top:tobits() == 49)
end

do -- What looks like the next case of a switch is the end of the function.
  local fallback = 7
  local function choose(n) if n == 1 then return 0 end return fallback end
  for i = 1, PASSES do assert(choose(i % 3) == (i % 3 == 1 and 0 or 7)) end
end

do -- The collector interrupts a loop that ends in a test, which the interpreter then has to run.
  local passes, kept = 0, {}
  repeat
    passes = passes + 1
    kept[passes % 8 + 1] = { passes }
    assert(passes <= 100000)
    local state = passes == 100000 and "done" or "busy"
  until state == "done"
end

do -- A boolean that a branch has tested is a constant on each side of it, and its opposite is too. NaN is on neither.
  local function classify(x, limit)
    local is_below, is_above = x < limit, x >= limit
    local is_not_below = not is_below
    if is_below then return tostring(is_below) .. tostring(is_above) .. tostring(is_not_below) end
    return tostring(is_not_below) .. tostring(is_above) .. tostring(is_below)
  end
  for i = 1, 3000 do
    local x = i > 2000 and i % 3 == 0 and 0 / 0 or i % 1500 + 0.5
    assert(classify(x, 1000.0) == (x >= 1000 and "truetruefalse" or "truefalsefalse"))
    assert(classify(i % 1500, 1000) == (i % 1500 < 1000 and "truefalsefalse" or "truetruefalse"))
  end
end
