-- The debug library writes what compiled code keeps in registers, or derives from them.
local PASSES = 1500

-- Gives a function that applies `change` to the first upvalue of `owner`, which no code of its own assigns.
local function joined(owner, change)
  local patch = load("local value return function() value = " .. change .. " end")()
  debug.upvaluejoin(patch, 1, owner, 1)
  return patch
end

do
  local step, sum = 0, 0
  local bump = joined(function() return step end, "value + 2")
  for _ = 1, PASSES do bump() sum = sum + step end
  assert(sum == PASSES * (PASSES + 1))
end

do -- Through a C function, and with a change of type.
  local value, count = 0, 0
  local flip = joined(function() return value end, "not value and 1 or false")
  for _ = 1, PASSES do
    string.gsub("x", "x", flip)
    count = count + (value or 0)
  end
  assert(count == PASSES // 2)
end

do -- Through a function that is too deep to be inlined.
  local value, sum = 0, 0
  local bump = joined(function() return value end, "value + 0.5")
  local function nested(depth) if depth == 0 then bump() else nested(depth - 1) end end
  for _ = 1, PASSES do nested(5) sum = sum + value end
  assert(sum == PASSES * (PASSES + 1) / 4)
end

-- Sets one of the hidden registers of the caller's loop, counted from 1.
local function set_hidden(number, value)
  for index = 1, math.huge do
    if assert(debug.getlocal(2, index)) == "(for state)" then return (debug.setlocal(2, index + number - 1, value)) end
  end
end

local function sum_with(number, value)
  local sum = 0
  for index = 1, PASSES do
    if index == 1000 then set_hidden(number, value) end
    sum = sum + index
  end
  return sum
end
local FIRST, REST = 1000 * 1001 // 2, PASSES - 1000
assert(sum_with(2, 0) == FIRST)
assert(sum_with(3, 2) == FIRST + REST * 1000 + REST * (REST + 1))
assert(sum_with(1, 5000) == FIRST + REST * 5000 + REST * (REST + 1) // 2)
assert(sum_with(1, math.maxinteger) == FIRST + REST * math.maxinteger + REST * (REST + 1) // 2)
assert(sum_with(1, {}) == PASSES * (PASSES + 1) // 2 and sum_with(3, 0.5) == PASSES * (PASSES + 1) // 2)

local letters, digits = { "a", "b", "c", "d", "e" }, { 1, 2, 3, 4, 5, 6, 7 }
local function visit_with(number, value)
  local visited, is_due = "", true
  for _, each in pairs(letters) do
    visited = visited .. each
    if each == "b" and is_due then is_due = not set_hidden(number, value) end
  end
  return visited
end
for _ = 1, 300 do
  assert(visit_with(3, 4) == "abe" and visit_with(3, nil) == "ababcde")
  assert(visit_with(2, digits) == "ab34567" and visit_with(4, nil) == "abcde")
end

-- A variable that is to be closed stays so, whatever is put in it.
local closable = setmetatable({}, { __close = function() end })
local function close(clears)
  local _ <close> = clears ~= nil and closable
  if clears then debug.setlocal(1, 2, false) end
end
for _ = 1, PASSES do close() end
for _ = 1, PASSES // 5 do assert(not pcall(close, true)) close(false) end
