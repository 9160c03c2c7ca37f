-- The numeric idioms that have rules of their own, and short branches that can become selects.
local series = require "random".series

local function quotient(builder)
  return ("do local n = %s mix(math.floor(n %s)) end"):format(builder:pick { "i", "i * 977", "30 - i", "<integer>", "(1 << 53) - 40 + i", "i << 47" },
    builder:pick { "/ 2", "/ 10", "/ 256", "/ 2.5", "/ -4", "* 0.5", "* 0.125", "* 0.1", "* 3.0", "/ (i % 3 + 1)" })
end

local function rotation(builder)
  local up = builder:random(31)
  return ("do local x = %s i1 = i1 + ((%s | x >> %d) & 0xffffffff) end"):format(
    builder:pick { "i1 & 0xffffffff", "row[i % 70 + 1] * 40503", "i1", "row[i % 70 + 1] << i % 40" },
    builder:pick { "x << %d", "x << %d & 0xffffffff", "i << %d", "x << i %% %d" }:format(up), builder:one_in(5) and up or 32 - up)
end

local function remainder(builder)
  return ("mix((%s) %% %s)"):format(builder:pick { "<double>", "i * 0.7", "20.5 - i", "i * 1e15", "2.0 ^ (i % 80)" },
    builder:pick { "0.25", "4.0", "2^32", "3.0", "math.huge", "-2.0", "(i % 5 * 0.5)" })
end

local function counted_loop(builder)
  return ("do local fuel = 9 for k = %s, %s, %s do fuel = fuel - 1 if fuel < 0 then break end mix(k) end end"):format(
    builder:pick { "1", "5", "i % 4", "2.5", "math.mininteger + 2" },
    builder:pick { "i % 7 / 2", "-2.5", "1e100", "-1e100", "i % 9 - 4", "<integer>", "(i % 2 == 0 and 4 or 4.5)" },
    builder:pick { "1", "-1", "-0.5", "0.75", "i % 2 * 4 - 2", "(<boolean> and 1 or -2)", "math.maxinteger" })
end

local TESTS = { "c & 1 == 0", "c % 3 < 1", "is_odd", "c > 9 and is_odd", "d1 < c", "s1 == 'seed' or c < 5", "flags[c % 3 + 1]", "t1.x ~= c" }
local CHOICES = {
  "a = a + c", "a = t1[2]", "a = t1.x", "a = row[c + 1]", "a = t1[c % 8 + 1] - a", "a, b = b, a", "b = -b", "a = 0.5", "a = a // 2", "b = r1.bias",
  "is_odd = c > 3", "is_odd = not is_odd", "is_odd = flags[1]", "is_odd = c < 7 if is_odd then b = b + 1 end", "a = is_odd and b or c",
  "a, b, i2, i3, d2, is_odd = b, c, a // 1 | 0, i2, d1, true", "a = t1[9] or 2", "a = map[s1] and 1 or 2",
}

local function short_branches(builder)
  local branches = series(builder:random(3), " ", function()
    return ("if %s then %s %s end"):format(builder:pick(TESTS), builder:pick(CHOICES), builder:one_in(2) and "else " .. builder:pick(CHOICES) or "")
  end)
  return ("do local a, b = 1, 2 for k = 1, 30 do local c = (i + k) * 2654435761 >> 11 & 15 local is_odd = c & 2 == 0 %s end mix(a) mix(b) end"):format(branches)
end

return {
  STATEMENTS = {
    quotient, quotient, rotation, remainder, counted_loop, counted_loop, short_branches, short_branches, short_branches, short_branches,
    "mix(pcall(function() return (i % 4 / 2) | 1 end))", "mix(<string>:len())", "mix(<string>:sub(i % 4, i % 4) <= '\\0')",
  },
}
