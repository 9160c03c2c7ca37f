-- A pattern means the same read from its text and compiled, also when it changes from one to the other on the way.

---@param ... any
---@return string
local function shown(...)
  local values = table.pack(...)
  for index = 1, values.n do values[index] = tostring(values[index]) end
  return table.concat(values, "|")
end

---@param subject string
---@param pattern string
---@return string
local function every_match(subject, pattern)
  local found = {}
  for first, second in subject:gmatch(pattern) do found[#found + 1] = shown(first, second) end
  return table.concat(found, ";")
end

---@param subject string
---@param pattern string
---@return string
local function outcomes(subject, pattern)
  return table.concat({
    shown(pcall(string.find, subject, pattern)), shown(pcall(string.match, subject, pattern, 2)),
    shown(pcall(string.gsub, subject, pattern, "<%1>")), shown(pcall(string.gsub, subject, pattern, shown)),
    shown(pcall(every_match, subject, pattern)),
  }, " "):gsub("%S*library_patterns.lua:%d+: ", "")
end

local TOO_LONG_TO_COMPILE = ("z?"):rep(520)
local HAYSTACK = ("."):rep(1 << 14)

-- A long search from the text pays for compiling the next pattern that runs.
local function earn_credit() assert(not HAYSTACK:find("!" .. TOO_LONG_TO_COMPILE)) end

do -- Random patterns, well formed or not. The output is Lua 5.4's.
  local PIECES = { "a", "b", ".", "%a", "%d", "%S", "%z", "[ab]", "[^a]", "[a-c%d]", "[]-]", "[%]]", "*", "+", "-", "?",
    "(", ")", "()", "(.)", "(%a+)", "(.-)", "%1", "%2", "%bab", "%b()", "%f[%a]", "%f[^b]", "^", "$", "%", "[", "%.", "\0",
    "%f", "%b" }
  local BYTES = { "a", "a", "b", "b", "c", "1", " ", "(", ")", ".", "\0", "]", "^", "$" }
  local seed = 1

  ---@param parts string[]
  ---@param most integer
  ---@return string
  local function draw(parts, most)
    local text = ""
    seed = seed * 48271 % 2147483647
    for _ = 1, seed % most + 1 do
      seed = seed * 48271 % 2147483647
      text = text .. parts[seed % #parts + 1]
    end
    return text
  end

  local cases, digest = {}, 0
  for index = 1, 1500 do
    local subject, pattern = draw(BYTES, 10), draw(PIECES, 5)
    cases[index] = { subject, pattern, (outcomes(subject, pattern)) }
    for _, byte in ipairs { cases[index][3]:byte(1, -1) } do digest = (digest * 31 + byte) % 1000000007 end
  end
  for _, case in ipairs(cases) do
    earn_credit()
    assert(outcomes(case[1], case[2]) == case[3], case[2])
  end
  print(digest)
end

do -- The limit on depth is met at the same place, where tries are skipped too.
  for count = 196, 201 do
    print(count, pcall(string.find, ("a"):rep(count) .. "xxb", ("a?"):rep(count) .. ".-()b"))
  end
end

do -- A replacement function fills the cache with other patterns, and the program under way is collected.
  earn_credit()
  local round = 0
  local result = ("ab12 "):rep(6):gsub("(%a+)(%d+)", function(letters, digits)
    for _ = 1, 300 do
      round = round + 1
      if round % 20 == 0 then earn_credit() end
      assert(("k" .. round):match("^k" .. round .. "$"))
    end
    collectgarbage()
    return digits .. letters
  end)
  assert(result == ("12ab "):rep(6))
end

do -- A hot loop meets a new pattern, one with more captures than a fast form gives, and one that is too long.
  local patterns = { "^(%d)", "^(%d)(%d)", "^" .. ("(%d)"):rep(9), "^(%d)" .. TOO_LONG_TO_COMPILE }
  local counts = { 1, 2, 9, 1 }
  for round = 0, 1199 do
    local which = round // 300 + 1
    assert(select("#", ("123456789"):match(patterns[which])) == counts[which])
    assert(select("#", ("123456789"):find(patterns[which])) == counts[which] + 2)
  end
end

do -- In gmatch a leading caret stays a byte, though the same string is compiled as anchored.
  earn_credit()
  assert(("ab"):match("^a") and every_match("a^a^a", "^a") == "^a|nil;^a|nil")
end

do -- A plain search finds the same before and after it gives up on a common first byte.
  for count = 0, 200 do
    local subject = ("ab"):rep(count) .. "abc" .. ("a"):rep(count % 20)
    assert(subject:find("abc", 1, true) == 2 * count + 1 and not subject:find("abd", 1, true))
    assert(subject:find("bc", 1, true) == 2 * count + 2 and not subject:find("aca", 1, true))
    assert((subject .. "a"):find("abca", 1, true) == 2 * count + 1)
    assert((subject .. "xxb"):find(subject:sub(-2) .. "xxb", 1, true) == #subject - 1)
    assert((subject .. "aqqb"):find("aqqb", 1, true) == #subject + 1)
    assert(not subject:find(subject .. "a", 1, true) and subject:find(subject, 1, true) == 1)
    local text = ("q"):rep(count) .. "\0" .. ("q"):rep(30)
    assert((text .. "7"):find(text .. "%d") == 1 and (text .. "7"):find(text .. "7") == 1)
  end
end
