-- Code that passes the compiler's limits: long constructors and bodies, deep calls, many upvalues, cases and values.
local series = require "random".series

local function numbered(count, separator, text)
  return series(count, separator, function(n) return (text:gsub("N", n)) end)
end

local function long_constructor(builder)
  local size = builder:pick { 9, 49, 51, 120, 300 }
  return ("do local t = { %s, %s } mix(t[i %% %d]) mix(t[%d]) end"):format(numbered(size, ", ", builder:pick { "N", "i + N", "N.5", "fN = i" }),
    builder:pick { "0", "<number>", "table.unpack(t1, 1, i % 7)" }, size, size + 1)
end

local function long_body(builder)
  return ("if i %% 4 == 0 then %s end"):format(numbered(builder:pick { 40, 200, 700 }, " ",
    builder:pick { "i1 = i1 * 3 + N", "t1[N % 8 + 1] = t2[i1 & 7] or N", "i2 = twice(i2) ~ N" }))
end

local function deep_calls(builder)
  local depth, padding = builder:pick { 4, 12, 25 }, numbered(builder:pick { 1, 60, 150 }, ", ", "pN")
  return ("do local function call0(n) return n + 1 end %s mix(call%d(i)) end"):format(series(depth, " ", function(n)
    return ("local function call%d(n) local %s = n return call%d(p1) + 1 end"):format(n, padding, n - 1)
  end), depth)
end

local function many_upvalues(builder)
  local count = builder:pick { 5, 30, 70 }
  return ("mix((function() local %s = %s return function() u1 = u1 + 1 return %s end end)()())"):format(numbered(count, ", ", "uN"),
    numbered(count, ", ", "i + N"), numbered(count, " + ", "uN"))
end

local function many_cases(builder)
  local count = builder:pick { 100, 270 }
  return ("do local k = i * 37 %% %d if %s end end"):format(count + 9, numbered(count, " elseif ", "k == N then i1 = i1 + N"))
end

-- Past 255 constants, a name no longer fits in its instruction.
local function many_constants(builder)
  return ("mix((function(r) if not r then return { %s } end r.y = i return r:sum() + r.bias end)(point(1, 2)))"):format(
    numbered(builder:pick { 250, 300 }, ", ", "'cN'"))
end

local OPEN_LISTS = {
  "local function f(n) return table.unpack(row, 1, n) end", "local function f(n) return n, table.unpack(row, 1, n) end",
  "local function f(n) return pass_on(table.unpack(row, 1, n)) end", "local function f(n) return ('abcdefghijklmnopqrst'):byte(1, n) end",
  "local function g(a, b) return a, b end local function f(n) return g(table.unpack(row, 1, n)) end",
  "local function g(...) return select(-1, 0, ...), (select(i % 5 + 1, ...)), select('#', ...) end local function f(n) return g(table.unpack(row, 1, n)) end",
  "local function f(n) return coroutine.wrap(pass_on)(table.unpack(row, 1, n)) end",
  "local function f(n) return select(2, pcall(table.unpack, row, 1, n)) end",
}
local LIST_USES = {
  "mix(select('#', f(n)))", "mix(#{ f(n) })", "local a, b, c, d, e, g, h, j, k, l = f(n) mix(l or a)", "mix_all(pcall(f, n))", "mix((f(n)))", "f(n)",
  "mix(setmetatable({}, { __index = function(_, k) return f(k) end })[n])", "for v in function() return f(n) end do mix(v) break end",
}

local function open_list(builder)
  return ("do %s for k = 1, 4 do local n = (i + k) %% %d %s end end"):format(builder:pick(OPEN_LISTS), builder:pick { 3, 9, 20 }, builder:pick(LIST_USES))
end

return {
  STATEMENTS = { long_constructor, long_body, deep_calls, many_upvalues, many_cases, many_constants, open_list, open_list, open_list, open_list },
}
