-- Hot code at the limits of the bytecode: the most registers, arguments, results and upvalues, with and without names.
local function series(format, count, separator)
  local parts = {}
  for index = 1, count do parts[index] = format:format(index, index - 1) end
  return table.concat(parts, separator or ",")
end

local function check(definitions, body, expected)
  local chunk = assert(load(("%s local sum = 0 for i = 1, 200 do %s end return sum"):format(definitions, body)))
  for _, strips in ipairs { false, true } do
    local sum = load(string.dump(chunk, strips))()
    assert(sum == expected, ("%s gives %s"):format(body:sub(1, 40), sum))
  end
end

local TRIANGLE = 200 * 201 // 2
local wide_function = "local function f%d(i) local " .. series("v%d", 190) .. " return 1 + f%d(i) end"
check("local function f0(i) return i end " .. series(wide_function, 12, " "), "sum = sum + f12(i)", TRIANGLE + 2400)
check("local function last(...) return select('#', ...) + select(-1, ...) end",
  "sum = sum + last(" .. series("i + %d", 240) .. ")", TRIANGLE + 200 * 480)
check("local function ends(" .. series("a%d", 190) .. ") return a1 + (a190 or 0) end",
  "sum = sum + ends(i) + ends(" .. series("%d", 240) .. ")", TRIANGLE + 200 * 191)
check("local function many(i) return " .. series("i + %d", 240) .. " end",
  "local " .. series("a%d", 150) .. " = many(i) sum = sum + a150 + #{ many(i) } + select('#', pcall(many, i))", TRIANGLE + 200 * 631)
check("", "sum = sum + #(" .. series("i // 201", 150, " .. ") .. ")", 200 * 150)
check("", "local " .. series("a%d", 180) .. " = " .. series("%d", 180) .. " local function total() a1 = i return " ..
  series("a%d", 180, " + ") .. " end sum = sum + total() - a1", 200 * (180 * 181 // 2 - 1))
check("", "local list = { " .. series("i + %d", 400) .. " } sum = sum + #list + list[333]", TRIANGLE + 200 * 733)
