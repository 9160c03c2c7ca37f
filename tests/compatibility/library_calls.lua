-- Prints the results and errors of seeded random calls of the standard library, to be compared with another Lua's.
local random = math.random
math.randomseed(2024)

local function pick(choices) return choices[random(#choices)] end

local function join(choices, most)
  local text = ""
  for _ = 1, random(0, most) do text = text .. pick(choices) end
  return text
end

local function show(...)
  local values = table.pack(...)
  for index = 1, values.n do
    local value = values[index]
    values[index] = type(value) == "table" and "table" or ("%q"):format(value)
  end
  return table.concat(values, ",")
end

local function try(body) return show(pcall(body)) end

local pattern_items = {
  "a", "b", "c", " ", "\0", ".", "%.", "%a", "%d", "%s", "%S", "%w", "%z", "[ab]", "[^a]", "[a-c1]", "[%d-]", "[]a]",
  "[a-%d]", "(", ")", "(", ")", "()", "%1", "%2", "%b()", "%bab", "%f[a]", "%f[%z]", "$", "^", "%", "[", "]", "[^]",
  "%f", "*", "+", "-", "?", "*", "+", "-", "?", "*", "+", "-", "?",
}
local subject_bytes = { "a", "a", "b", "c", "1", " ", "(", ")", ".", "\0", "^", "]" }
local replacements = {
  "x", "%0%0", "<%1>", "%2", "%%", "%", 7, { a = "A", b = false, [1] = 2, c = true },
  function(first, second) return second or first .. "!" end,
}
for _ = 1, 20000 do
  local pattern, subject, start = join(pattern_items, 6), join(subject_bytes, 9), random(-3, 8)
  local replacement, limit = pick(replacements), random(0, 9)
  print(show(pattern, subject, start),
    try(function() return subject:find(pattern, start, limit == 0) end),
    try(function() return subject:match(pattern) end),
    try(function() return subject:gsub(pattern, replacement, limit) end),
    try(function()
      local found = ""
      for first, second in subject:gmatch(pattern, start) do found = found .. show(first, second) end
      return found
    end))
end

local flags = { "", "", "-", "0", "+", " ", "#", "-0", "+0", "0-" }
local widths = { "", "", "1", "8", "20", "99", "100" }
local precisions = { "", "", ".", ".0", ".2", ".14", ".17", ".30" }
local letters = { "d", "i", "u", "c", "x", "X", "o", "f", "f", "f", "g", "e", "G", "a", "s", "q", "E", "y" }
local scalars = {
  0, 1, -1, 3, 255, math.mininteger, math.maxinteger, 2.0, 1e15, 0.5, 1.5, 2.5, -0.0, 0.125, 0.1, 1e-7, 5e-324,
  999.9995, 2.0 ^ 53, 1e19, 1e300, 1 / 0, -1 / 0, "s", "12", " 0x10 ", "1e2", "a\0b", true,
}
for _ = 1, 15000 do
  local format = "%" .. pick(flags) .. pick(widths) .. pick(precisions) .. pick(letters)
  local value = random(3) == 1 and (random() - 0.5) * 10 ^ random(-10, 18) or pick(scalars)
  print(format, try(function() return format:format(value) end))
end

local math_names = { "abs", "ceil", "floor", "max", "min", "modf", "ult", "type", "exp", "atan", "deg", "frexp" }
for _ = 1, 4000 do
  local name, first, second = pick(math_names), pick(scalars), pick(scalars)
  print(name, try(function() return math[name](first, second) end), try(function() return tonumber(first) end),
    try(function() return tonumber(first, random(1, 37)) end), try(function() return select(first, 1, 2, 3) end))
end

-- The order of equal elements shows whether the comparisons are the same.
for _ = 1, 200 do
  local records, numbers, words, comparisons = {}, {}, {}, 0
  for index = 1, random(0, 99) do
    records[index], numbers[index], words[index] = { random(10), index }, random(50), join(subject_bytes, 3)
  end
  table.sort(records, function(left, right)
    comparisons = comparisons + 1
    return left[1] < right[1]
  end)
  table.sort(numbers)
  table.sort(words)
  for index, record in ipairs(records) do records[index] = record[2] end
  print(comparisons, table.concat(records, " "), table.concat(numbers, " "), show(table.concat(words, " ")))
end

local metatables = { false, false, { __index = function(_, key) return key == 9 and "inherited" or nil end } }
local edits = {
  function(list) return table.insert(list, random(0, 9), pick { 1, "x", 0.5 }) end,
  function(list) return table.insert(list, pick { 1, "x", 0.5 }) end,
  function(list) -- Lua 5.4.4 blames the wrong argument for a bad position
    local succeeded, removed = pcall(table.remove, list, random(0, 9))
    return succeeded and removed
  end,
  function(list) return table.remove(list) end,
  function(list, other) return table.move(list, random(0, 5), random(0, 8), random(0, 6), other) end,
  function(list) return table.concat(list, ",", random(0, 4), random(0, 9)) end,
  function(list) return table.unpack(list, random(0, 3), random(0, 12)) end,
}
for _ = 1, 6000 do
  local list = setmetatable({}, pick(metatables) or nil)
  for index = 1, random(0, 8) do list[index] = random(8) == 1 and pick { "s", 1.5 } or index end
  local other = pick { list, {}, { 1, 2, 3 } }
  print(try(function() return pick(edits)(list, other) end), show(table.unpack(list, -1, 14)),
    show(table.unpack(other, -1, 14)))
end

local sequences = { "a", "é", "€", "\u{1F600}", "\x80", "\xc0\x80", "\u{D800}", "\xff", "\u{7FFFFFFF}", "\xe2" }
for _ = 1, 4000 do
  local text, first, last, is_lax = join(sequences, 4), random(-5, 7), random(-5, 7), random(2) == 1
  print(show(pcall(utf8.len, text, first, last, is_lax)), show(pcall(utf8.codepoint, text, first, last, is_lax)),
    show(pcall(utf8.codepoint, text, first)), show(pcall(utf8.offset, text, first, last)),
    show(text:sub(first, last), text:rep(first, "-"), text:reverse(), text:upper(), text:byte(first, last)))
end

local options = { "<", ">", "!", "!4", "b", "B", "h", "i3", "I5", "i16", "j", "f", "d", "s1", "z", "c3", "x", "Xi4", " " }
for _ = 1, 4000 do
  local format, first, second = join(options, 3), pick(scalars), pick(scalars)
  print(format, show(pcall(string.packsize, format)), try(function()
    local packed = format:pack(first, second, 1)
    return packed, format:unpack(packed)
  end))
end
