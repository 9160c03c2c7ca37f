-- What only Lua 5.5 has: named varargs, declared globals, and its forms of __pairs, __close and coroutine.close.
return {
  PRELUDE = [[
local function pick(key, ...rest) return rest[key], rest.n end
local function total(...rest) local sum = 0 for k = 1, rest.n do sum = sum + (math.type(rest[k]) and whole(rest[k]) or 5) end return sum end
local function edited(size, ...rest) rest.n, rest[2] = size, size return ... end
local function listed(...rest) return rest end
local Closing = { __close = function(_, ...) mix(select("#", ...)) end } local closer = setmetatable({}, Closing)
local walked = setmetatable({}, { __pairs = function() return ipairs(t1), t1, 0, closer end })
]],
  STATEMENTS = {
    "mix_all(pick(<integer> % 5, <list>))", "mix_all(pick(<value>, <number>, <list>))", "mix_all(pick(<number>, 1, 2.5, 'c'))",
    "mix_all(pick(<boolean> and 'n' or 1, <list>))", "i1 = i1 + total(<number>, <list>)", "i1 = i1 + total(table.unpack(<tuple>, 1, i % 7))",
    "mix_all(edited(i % 4, <list>))", "mix((pcall(edited, <boolean> and 2 or -1, <number>)))", "mix(listed(<list>).n) mix(listed(<number>)[1])",
    "do local function f(i, ...rest) mix(rest[i % 3]) do <function...> end return rest.n, ... end mix_all(f(i, <number>, <list>)) end",
    "do local function f(i, ...rest) rest[1] = <number> do <function...> end return ... end mix_all(f(i, <number>, <list>)) end",
    "do local function f(...rest) return function(k) return rest[k] end end mix(f(<number>, <list>)(i % 3)) end",
    "do local function f(...rest) pause(rest[1]) inspect(coroutine.running(), 1) return rest[2] end mix(f(<number>, <value>)) end",
    "g9 = <boolean> and 1 or nil mix((pcall(function() global g9 = i end))) mix(g9)",
    "for k, <inner number> in pairs(walked) do if k > i % 5 then break end <loop> end",
    "mix((pcall(function() local held <close> = closer do <function> end if i % 5 == 0 then error() end end)))",
    "mix_all(coroutine.resume(coroutine.create(function() local held <close> = closer if i % 3 == 0 then coroutine.close() end return i end)))",
    "do local t = table.create(i % 20, i % 3) for k = 1, i % 30 do t[k] = k end mix(#t) end",
    "mix(text(<number> / 7))", "mix_all(utf8.offset('a€b', i % 5))",
  },
  UPSETS = { "closer = nil", "closer = setmetatable({}, { __close = Closing.__close })", "pick = function(...) return ... end" },
}
