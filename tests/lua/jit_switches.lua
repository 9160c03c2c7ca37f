-- Chains of comparisons that become switches, given values that no case has, of other types, and changed constants.
local function build(constants, prelude)
  local lines = { prelude or "", "return function(x, sum)" }
  for index, constant in ipairs(constants) do
    lines[#lines + 1] = ("%s x == %s then sum = sum * 3 + %d"):format(index == 1 and "if" or "elseif", constant, index)
  end
  return assert(load(table.concat(lines, "\n") .. " else sum = sum - 1 end return sum % 1000003 end"))
end

local function drive(name, step, values, change)
  local sum, seed = 0, 1
  for i = 1, 6000 do
    seed = seed * 75 % 65537
    if i == 5000 and change then change() end
    sum = step(values[seed % math.min(#values, i // 100 + 1) + 1], sum)
  end
  print(name, sum)
end

local function list(count, make)
  local items = {}
  for i = 1, count do items[i] = make(i) end
  return items
end

local function with_strays(values) return table.move({ 3.0, "3", -1, 1 << 40, math.mininteger, 2.5, {} }, 1, 7, #values + 1, values) end

drive("dense", build(list(30, function(i) return i * 7 % 31 - 2 end))(), with_strays(list(35, function(i) return i - 4 end)))
drive("sparse", build(list(20, function(i) return i * i * i * 50 end))(),
  with_strays(list(40, function(i) return (i // 2) ^ 3 // 1 * 50 + i % 2 | 0 end)))
drive("repeated", build { 1, 2, 3, 2, 5, 6, 1, 8, 9, "10.0", 10, 11 } (), with_strays(list(12, math.abs)))
drive("sets", build { "0 or x == 9 or x == 63 or x == 64", "1 or x == 70", 2, "3 or x == 200", 4, 5, 6, 7, 8 } (),
  with_strays { 0, 9, 63, 64, 1, 70, 2, 3, 200, 4, 5, 6, 7, 8, 73, 127, 128 })
drive("names", build(list(70, function(i) return ("'name%d'"):format(i) end))(),
  with_strays(list(50, function(i) return "name" .. i * 37 % 90 end)))

local Codes = { inner = {} }
for i = 1, 12 do Codes.inner["c" .. i] = i end
local by_fields = build(list(12, function(i) return "Codes.inner.c" .. i end), "local Codes = ...")
drive("fields", by_fields(Codes), with_strays(list(14, math.abs)), function() Codes.inner.c7 = 13 end)

local by_upvalues = build(list(10, function(i) return "c" .. i end),
  "local " .. table.concat(list(10, function(i) return "c" .. i end), ",") .. " = ...")(table.unpack(list(10, math.abs)))
drive("upvalues", by_upvalues, with_strays(list(12, math.abs)), function() debug.setupvalue(by_upvalues, 6, 11) end)
