-- A `for` over `next` keeps a position beside its control variable, however its trace was recorded.
local subject, keys = { "a", "b", "c", "d", "e", "f", x = 1, y = 2, [0.5] = 3, [true] = 4 }, {}
for key in pairs(subject) do keys[#keys + 1] = key end

-- Each call gives a function with traces of its own.
local function new_counter()
  return load [[
    local t, start, closing = ...
    local count = 0
    for _ in next, t, start, closing do
      count = count + 1
      if count > 50 then break end
    end
    return count]]
end

local closable = setmetatable({}, { __close = function() end })
local WARM_UPS = {
  function(count) assert(count(subject, keys[#keys - 1]) == 1) end,
  function(count) assert(count(subject, keys[2]) == #keys - 2) end,
  function(count) assert(count(subject, nil, closable) == #keys) end,
  function(count) assert(count(subject, nil, false) == #keys) end,
  function(count) assert(not pcall(count, subject, "absent")) end,
  function(count) assert(not pcall(count, 5)) end,
}
for _, warm_up in ipairs(WARM_UPS) do
  local count = new_counter()
  for _ = 1, 1200 do warm_up(count) end
  for round = 1, 1200 do
    local skipped = round % 2 == 0 and 0 or round // 2 % #keys + 1
    assert(count(subject, keys[skipped]) == #keys - skipped)
  end
end

-- `ipairs` has an iterator for each kind of value.
local array, vector = require("limb.array").new("i32", 3), require("limb.simd").i32x4(0)
for _, first in ipairs { array, vector, keys } do
  local count = load "local count = 0 for _ in ipairs(...) do count = count + 1 end return count"
  for _ = 1, 1200 do count(first) end
  for _ = 1, 100 do assert(count(array) == 3 and count(vector) == 4 and count(keys) == #keys and count(io.stdin) == 0) end
end
