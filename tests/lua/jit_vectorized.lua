-- Loops that become vector code, where what that assumes stops holding in the middle.
local array = require "limb.array"

local function list(count, make)
  local result = {}
  for index = 1, count do result[index] = make(index) end
  return result
end
local function same(index) return index end
local function half(index) return index / 2 end

do -- Every length of tail, in both directions.
  local function up(to, from, last) for i = 1, last do to[i] = from[i] * 3 + i end end
  local function down(to, from, last) for i = last, 1, -1 do to[i] = from[i] * 3 + i end end
  for round = 1, 400 do
    local to, from, last = list(70, function() return 0 end), list(70, same), round % 71;
    (round % 2 == 0 and up or down)(to, from, last)
    for i = 1, 70 do assert(to[i] == (i <= last and 4 * i or 0)) end
  end
end

do -- The two arrays come to be one, at each distance.
  local function shift(to, from, gap) for i = 41, 140 do to[i + gap] = from[i] + 1 end end
  for round = 1, 500 do
    local from, gap = list(180, function(i) return i * 1000 end), round % 81 - 40
    local is_shared = round > 200
    local to = is_shared and from or list(180, same)
    shift(to, from, gap)
    for i = 41, 140 do
      local steps = is_shared and gap > 0 and (i - 41) // gap or 0
      assert(to[i + gap] == (i - steps * gap) * 1000 + steps + 1)
    end
  end
end

do -- Views of different types over the same bytes.
  local function widen(to, from) for i = 1, 100 do to[i] = from[i] + 1 end end
  for round = 1, 300 do
    local words = array.new("u16", 100)
    widen(words, round > 200 and words:view("u8") or array.new("u8", 100))
    local expected = list(200, function() return 0 end)
    for i = 1, 100 do expected[2 * i - 1] = (round > 200 and expected[i] or 0) + 1 end
    for i = 1, 100 do assert(words[i] == expected[2 * i - 1]) end
  end
end

do -- A loop that leaves early has done the passes before, and none after.
  local function copy_until(to, from, stop)
    local sum = 0
    for i, value in ipairs(from) do
      if value == stop then return sum end
      to[i], sum = value, sum + value
    end
    return sum
  end
  for round = 1, 400 do
    local to, stop = list(60, function() return 0 end), round % 65 + 1
    local done = math.min(stop - 1, 60)
    assert(copy_until(to, list(60, same), stop) == done * (done + 1) // 2)
    for i = 1, 60 do assert(to[i] == (i <= done and i or 0)) end
  end
end

do -- An element changes its kind, or is missing.
  local function double(values) for i = 1, 50 do values[i] = values[i] * 2 end end
  for round = 1, 400 do
    local values, place = list(50, half), round % 50 + 1
    if round > 200 then values[place] = round % 2 == 0 and 7 or nil end
    local is_missing = values[place] == nil
    assert(pcall(double, values) ~= is_missing)
    for i = 1, 50 do
      local expected = round > 200 and i == place and (not is_missing and 14 or nil) or is_missing and i > place and i / 2 or i + 0.0
      if is_missing and i == place then expected = nil end
      assert(values[i] == expected and math.type(values[i] or 0) == math.type(expected or 0))
    end
  end
end

do -- Floats are added in order, and minima keep their treatment of NaN and of zeros.
  local values, bounds = list(64, function(i) return i % 3 == 0 and 1e16 or i % 3 == 1 and 1.0 or -1e16 end), list(64, half)
  bounds[20], bounds[30] = 0 / 0, -0.0
  local function run(results)
    local sum = 0.0
    for i = 1, 64 do sum = sum + values[i] end
    for i = 1, 64 do results[i] = math.max(0.0, math.min(bounds[i], 9.0)) end
    return sum
  end
  for _ = 1, 200 do
    local results = list(64, half)
    assert(run(results) == 1.0 and results[20] == 0 and 1 / results[30] == math.huge and results[40] == 9)
  end
end

do -- Narrow lanes give what 64 bits would, at the ends of each range.
  local a, b, out = array.new("u8", 256), array.new("i8", 256), array.new("u8", 256)
  for i = 1, 256 do a[i] = i - 1 end
  for round = 0, 255 do
    b:fill(round)
    local other = b[1]
    for i = 1, 256 do out[i] = math.max(0, math.min(255, (a[i] * 3 + b[i] * 5) // 4)) end
    for i = 1, 256, 5 do assert(out[i] == math.max(0, math.min(255, ((i - 1) * 3 + other * 5) // 4))) end
  end
end

-- A test of the counter turns in the middle of a block: each order, signed and unsigned, both ways and in both directions.
for _, test in ipairs { "i < turn", "turn < i", "math.ult(i, turn)", "math.ult(turn, i)" } do
  local holds = load("local i, turn = ... return " .. test)
  for _, range in ipairs { "1, 100", "100, 1, -1" } do
    for _, usual in ipairs { 0, 200 } do
      local run = load(([[local marks, turn = ...
        for i = %s do if %s then marks[i] = 1 else marks[i] = 2; marks[0] = tostring(i) end end]]):format(range, test))
      local flipped = load(([[local marks, turn = ...
        for i = %s do if %s then marks[0] = tostring(i); marks[i] = 1 else marks[i] = 2 end end]]):format(range, test))
      for round = 1, 60 do
        local turn = round > 40 and round or usual
        for _, mark in ipairs { run, flipped } do
          local marks = list(100, same)
          mark(marks, turn)
          for i = 1, 100 do assert(marks[i] == (holds(i, turn) and 1 or 2)) end
        end
      end
    end
  end
end
