-- The templates that programs are made of. A variable's name starts with the first letter of its kind.
--
--   <kind>         an expression of that kind          <body>         a block
--   <kind=>        a variable to assign                <loop>         a block that `break` leaves
--   <new kind>     a local, for the rest of the block  <function>     a block that may return a number and more
--   <inner kind>   a local, for the template's blocks  <function...>  the same, and it may use `...`
--
-- `i` is always the number of the pass. A tuple has eight integers, and two more as x and y. An object has generated
-- metamethods. A key that may be a comparison goes through `pass_on`, since Lua 5.4.4 miscompiles `t[(a == b)]`.
-- `@` is a number that is the template's own, for labels. A function in a list of templates makes one, of a random size.
-- A template marked LIMB need not give what Lua 5.4 gives, only the same in every mode.
local grammar = {}

local LIMB = "--[[limb]] "
grammar.LIMB = LIMB

grammar.LITERALS = {
  integer = { "0", "1", "2", "3", "-1", "7", "8", "31", "32", "63", "64", "255", "-128", "65535", "0x7fffffff", "0x80000000",
    "0xffffffff", "1 << 53", "math.maxinteger", "math.mininteger", "i", "i", "i", "i", "i", "i", "i - 20",
    "(1 << 53) - 30 + i", "math.maxinteger - 30 + i", "0x7fffffff - 30 + i", "30 - i" },
  double = { "0.0", "-0.0", "0.5", "-1.5", "1.0", "2.0", "1e308", "2^53", "2^63", "-2^63", "1/0", "i * 0.25", "i + 0.0", "8 - i / 4" },
  number = { "0", "1", "-1", "0.5", "-0.0", "2.0", "1e300", "math.maxinteger", "math.mininteger", "2^53", "i", "i", "i" },
  string = { '"a"', '"x"', '""', '"10"', '"0x1p4"', '"key"', '"a,b c"', ("%q"):format(("long"):rep(12)) },
  boolean = { "true", "i % 2 == 0", "i % 7 == 0", "i > 25", "i > 90", "i % 64 == 63", "i * 7919 % 13 < 6", "i * i % 11 > 4",
    "i // 30 % 2 == 0" },
  value = { "nil", "false", "true" },
}

grammar.EXPRESSIONS = {
  integer = {
    "<integer> + <integer>", "<integer> - <integer>", "<integer> * <integer>", "<integer> + 1", "<integer> * 3", "-<integer>",
    "<integer> & <integer>", "<integer> | <integer>", "<integer> ~ <integer>", "~<integer>", "<integer> & 0xff",
    "<integer> & 0xffffffff", "<integer> << <integer>", "<integer> >> <integer>", "<integer> << 5", "<integer> >> 32",
    "<integer> >> 63", "<integer> << (<integer> & 63)", "1 << i % 70", "(<integer> << 7 | <integer> >> 25) & 0xffffffff",
    "<integer> % 7", "<integer> % 16", "<integer> % -3", "<integer> % 1000000007", "<integer> // 4", "<integer> // 10",
    "<integer> // -5", "<integer> // (<integer> | 1)", "<integer> % (<integer> | 1)", "<integer> % (i % 9 + 1)",
    "<integer> % c1", "<integer> // c1", "<integer> * c2", "math.max(c2, <integer>)",
    "<boolean> and <integer> or <integer>", "math.abs(<integer>)", "math.min(<integer>, <integer>)", "math.max(<integer>, 0)",
    "math.fmod(<integer>, 7)", "whole(<number>)", "whole(math.floor(i / 3 + 0.5))", "(i + 0.0) | 0", "#<array>", "#<string>",
    "rawlen(<array>)", "<tuple>[<integer> % 8 + 1]", "<tuple>[(<integer> & 7) + 1]", "<tuple>[2]", "<tuple>[<integer>] or 0",
    "<tuple>.x", "<tuple>.y", "<tuple>[<boolean> and 'x' or 'y']", "<string>:byte(<integer>) or 0", "<string>:byte(i % 5) or 0",
    "<string>:byte(-1) or 0", "<string>:find('a', 1, true) or 0", "<string>:find('[,e]', i % 4) or 0", "select('#', <list>)",
    "utf8.len(<string>) or -1", "twice(<integer>)", "down(i % 5)", "select(2, source(<number>))",
    "row[<integer> % 70 + 1]", "row[i] or 0", "sparse[<integer> % 5 * 1000] or 0", "sparse[<string>] or 0", "sparse.count or 0",
    "zoo[i % #zoo + 1].x or 0", "zoo[<integer> % #zoo + 1].y or 0", LIMB .. "#holes",
  },
  double = {
    "<double> + <double>", "<double> - <double>", "<double> * <double>", "<double> / <double>", "<double> + 0", "<double> * 1",
    "<double> - <integer>", "<integer> / <integer>", "<integer> + 0.0", "-<double>", "<double> / 2", "<double> % 2.5",
    "<double> % <double>", "<double> % 1", "(i * 0.1) % <double>", "<double> // <double>", "<double> ^ 2", "<double> ^ 0.5", "2 ^ (i % 9)", "math.abs(<double>)",
    "math.sqrt(<number>)", "math.sin(<number>)", "math.min(<double>, <double>)", "math.max(<double>, <double>)",
    "<boolean> and <double> or <double>",
  },
  number = {
    "<integer>", "<integer>", "<double>", "<number> + <number>", "<number> - <number>", "<number> * <number>", "<number> / <number>",
    "<number> + 1", "<number> - 0", "<number> % 7", "<number> // 4", "<number> % -3", "-<number>", "<number> // (<integer> | 1)",
    "<boolean> and <number> or <number>", "math.abs(<number>)", "math.min(<number>, <number>)", "math.max(<number>, 1, <number>)",
    "math.floor(<number>)", "math.ceil(<double>)", "math.modf(<number>)", "<array>[i % 5] or 0", "<array>[<integer> % 6] or 1",
    "<array>[2.0] or 2", "<array>[<number>] or 3", "<record>.x or 0", "<record>.y or 1", "<record>.z or 2", "<record>:sum()",
    "#<record>", "<record>.bias", "<record>(1)", "rawget(<record>, 'x') or 5", "<func>(i, <number>)", "<func>(i, <number>, <list>)",
    "tonumber(<string>) or 0", "'10' + <number>", "select(-1, <list>, <number>)", "map[i % 9] or 0", "source(<number>)",
    "<object> + <number>", "<number> % <object>", "1 << <object>", "-<object>", "#<object>", "<string> .. <object>",
    "<object>(<list>)", "<object>.field", "<object>[(pass_on(<value>))]", "pass_on(<number>, <list>)", "(kept[i % 3 + 1] or f1)(i, <number>)",
    "select(2, pcall(<func>, i, <number>)) and 1 or 0", "({ x = <number>, y = <number> }).y", "({ <number>, <number> })[i % 2 + 1]",
    "(function() return <number> end)()", "setmetatable({ x = <number> }, { __index = <record> }).y or 0",
    "setmetatable({ x = 1, y = <number> }, { __index = function(_, k) return Point[k] end }):sum()",
  },
  string = {
    "(<string> .. <string>):sub(1, 50)", "text(<number>)", "<string>:sub(i % 4, i % 4)", "<string>:sub(-3)", "<string>:sub(2)",
    "<string>:sub(<integer>, <integer>)", "'k' .. i % 6", "<integer> .. ':' .. i / 2", "string.char(<integer> & 255)", "type(<value>)",
    "<string>:upper()", "<string>:reverse()", "<string>:match('%a+') or ''", "<string>:gsub('a', 'b')", "<record> .. 'x'",
    "('%d:%x'):format(i, <integer>)", "('ab'):rep(i % 25)", "math.type(<number>)", "table.concat(<tuple>, ',', 1, i % 3)",
    "<boolean> and <string> or <string>", "string.pack('i2', i)",
  },
  boolean = {
    "<integer> < <integer>", "<integer> <= <integer>", "<integer> == <integer>", "<integer> > 0", "<integer> & 1 == 0",
    "<integer> >= 100", "math.ult(<integer>, <integer>)", "<double> < <double>", "<double> >= <double>", "<double> == <double>",
    "<integer> < <double>", "<double> <= <integer>", "(1 << 53) - 30 + i > 2^53", "<integer> == <double>", "<number> < <number>", "<number> <= <number>",
    "<number> == <number>", "<number> ~= 1", "<number> > 2", "<string> == <string>", "<string> == 'a'", "<string> < <string>",
    "<string> >= 'a'", "<string> <= 'k'", "sieve[i % 9] == nil", "not sieve[<integer> % 9]",
    "<value> == <value>", "<value> == nil", "<value> ~= 2.5", "not <value>", "not <boolean>", "<record> < <record>",
    "<record> == <record>", "<tuple> == <tuple>", "<boolean> and <boolean>", "<boolean> or <boolean>", "<boolean> == <boolean>",
    "flags[i % 3 + 1]", "rawequal(<value>, <value>)", "getmetatable(<record>) == Point", "type(<value>) == 'number'",
    "<object> < <object>", "<object> >= <number>", "<object> == <object>", "next(<array>) == nil",
  },
  value = {
    "<number>", "<number>", "<string>", "<boolean>", "<record>", "<tuple>", "<array>[i % 6]", "<record>.z", "<record>[<string>]",
    "map[(pass_on(<value>))]", "holes[i % 7]", "<value> or <value>", "<value> and <value>", "<boolean> and <value> or <value>", "pass_on(<list>)",
    "math.tointeger(<double>)", "keyed[<record>]", "_ENV[<boolean> and 'g1' or 'g3']", "g3", "sieve[i % 9]", "sparse[(pass_on(<value>))]",
    "getmetatable(<record>) == getmetatable(<record>)",
  },
  list = {
    "<number>", "<value>, <value>", "<value>, <list>", "table.unpack(<array>, 1, i % 4)", "table.unpack(<array>)",
    "table.unpack(<tuple>, 1, i % 16 == 0 and 50 or 2)", "<func>(i, <number>, <list>)", "<string>:byte(1, i % 3)", "mix_all(<list>)",
    "pass_on(<list>)", "pass_on()", "<record>(<value>)", "<object>(<list>)", "select(2, <value>, <list>)", "assert(1, <list>)",
    "select(i % 3 + 1, 1, 2, <list>)", "pcall(pass_on, <list>)", "xpcall(<func>, pass_on, i, <number>, <list>)",
    "coroutine.resume(worker, <list>)", "<string>:find('(.)(.)')",
    "next(<tuple>, i % 7 + 1)",
  },
  array = { "{ <number>, <number> }", "{ 1, 2, 3 }", "{ <double> }", "{}", "<boolean> and <array> or <array>", "{ table.unpack(<array>) }" },
  record = {
    "point(<number>, <number>)", "<record> + <record>", "-<record>", "<boolean> and <record> or <record>",
    "setmetatable({ y = <number>, z = 1, x = 2 }, Point)", "setmetatable({ [<string>] = 1, x = <number> }, Point)",
    "rawget(<record>, 'link') or r1", "setmetatable({ x = <number> }, { __index = Point, __len = rawlen, __call = Point.__call, __unm = pass_on, __add = Point.__add, __lt = Point.__lt, __concat = Point.__concat })",
  },
  tuple = { "<boolean> and <tuple> or <tuple>", "{ <integer>, 2, <integer>, 4, 5, 6, 7, i, x = <integer>, y = <integer> }" },
  object = { "<boolean> and <object> or <object>", "setmetatable({}, Magic)" },
  func = { "math.min", "<boolean> and <func> or <func>" },
  wide = {
    "wide(<integer>)", "<wide> + <wide>", "<wide> * <wide>", "<wide> - 1", "<wide> - <wide>", "<wide> >> i % 70", "<wide> << <integer>",
    "<wide> ~ <wide>", "<wide> & <wide>", "<wide> // (<wide> | 1)", "<wide> % (<wide> | 1)", "<wide> // 7", "<wide>:rotl(i)",
    "<wide>:sar(i % 40)", "<boolean> and <wide> or <wide>", "<wide>:add_overflow(<wide>)", "<wide>:mul_sat(<wide>)",
    "<wide>:mul_high(<wide>)", "<wide>:add_carry(<wide>, i & 1)", "<wide>:mulmod(<wide>, <wide> | 1)", "<wide>:min(<wide>)",
    "W(long[i % 4 + 1])", "W(int.u200(<wide>) * 3)", "pass_on(<wide>)", "map.wide or w1", "source(i) and <wide>",
    "select(2, <wide>:divmod(5))", "<wide>:mulmod(<wide>, W.maxvalue | 1)", "<wide>:clamp(<wide>, <wide>)",
    "purses[i % 2 + 1].a", "purses[2].b",
  },
  xvector = {
    "V(i % 100)", "<xvector> + <xvector>", "<xvector> * <xvector>", "<xvector> - 1", "-<xvector>", "<xvector>:min(<xvector>)",
    "<xvector>:with(i % lanes + 1, i % 9)", "<xvector>:lt(<xvector>):select(<xvector>, <xvector>)", "pass_on(<xvector>)",
    "<boolean> and <xvector> or <xvector>", "V.load(cells, i % 16 + 1)", "V.load(cells, 80, V.first(i % 2))",
    "V(simd.vector('i16', lanes)(<xvector>))", "V.gather(cells, simd.vector('i32', lanes).iota() + (i % 9 + 1))",
  },
}

grammar.NATIVE_EXPRESSIONS = {
  integer = { "<wide>:tobits()", "<wide>:popcount()", "words[i % 16 + 1]", "bytes[(<integer> & 63) + 1]", "<xvector>:ge(<xvector>):bits()" },
  number = { "<xvector>:sum()", "<xvector>[i % lanes + 1]", "<wide>:tofloat()", "cells[i % 16 + 1]" },
  boolean = { "<wide> < <wide>", "<wide> == 0", "<wide> == <wide>", "<wide> <= <number>", "<xvector> == <xvector>", "<xvector>:lt(5):any()" },
  value = { "<wide>", "<wide>:tointeger()", "map[<wide>]", "map[wide(i % 5)]", "map[int.u7(i)]" },
}

grammar.STATEMENTS = {
  "mix(<number>)", "mix(<integer>)", "mix(<double>)", "mix(<value>)", "mix(<string>)", "mix(<boolean>)", "mix_all(<list>)",
  "i1 = i1 * 31 + <integer>", "<integer=> = <integer>", "<double=> = <double>", "<number=> = <number>", "<number=> = <number=> + 1",
  "<string=> = <string>", "<value=> = <value>", "<boolean=> = <boolean>", "<array=> = <array>", "<record=> = <record>",
  "<tuple=> = <tuple>", "n1, n2 = n2, n1", "i1, i2, i3 = i2, i3, i1", "d1, d2 = d2, <double>", "t1, t2 = t2, t1", "g1 = <number>",
  "g3 = <value>", "<value=>, <value=> = <list>", "local <new number> = <number>", "local <new integer> = <integer>",
  "local <new double> = <double>", "local <new value> = <value>", "local <new record> = <record>", "local <new array> = <array>",
  "local <new tuple> = <tuple>", "local <new boolean> = <boolean>", "local <new string> = <string>", "local <new value>",
  "local <new value>, <new value>, <new value> = <list>", "if <boolean> then <integer=> = <integer> end",
  "if <boolean> then <number=> = <number> else <number=> = <number> end", "<tuple=>[<integer> % 8 + 1] = <integer>",
  "<tuple=>[2] = <integer>", "<tuple=>.x = <integer>", "<tuple=>.y = <tuple>.x + 1", "<tuple=>[<boolean> and 'x' or 'y'] = <integer>",
  "do local t = <array> if #t > 0 then t[i % #t + 1] = <number> end end", "do local t = <array> if #t < 20 then t[#t + 1] = <number> end end",
  "do local t = <array> t[#t] = nil end", "mix(table.remove(<array>))", "if #a1 > 0 then mix(table.remove(a1, 1)) end",
  "if #a1 < 20 then table.insert(a1, <number>) end", "if #a2 < 9 then table.insert(a2, 1, <number>) end",
  "table.move(<tuple>, 1, 3, i % 4 + 1, <tuple>)", "table.sort(<tuple>)", "<record=>.x = <number>", "<record=>.y = <number>",
  "<record=>.z = <boolean> and <number> or nil", "<record=>.link = <record>", "rawset(<record>, 'x', <number>)", "map[i % 9] = <number>",
  "map[<string>] = <value>", "map[<record>] = <value>", "holes[<integer> % 7] = <value>", "holes = { <list> }",
  "row[<integer> % 70 + 1] = <integer>", "sparse[<integer> % 5 * 1000] = <boolean> and <integer> or nil", "sparse[<string>] = <integer>",
  "sparse.count = (sparse.count or 0) + 1", "sparse[<tuple>] = i", "sieve[<integer> % 9] = <boolean>", "sieve[i % 9] = <boolean> or nil",
  "do local t = setmetatable({ x = <number> }, { __index = <record> }) t.y = <number> t.z = t.bias kept.last = <boolean> and t or nil mix(t.y) end",
  "if kept.last then kept.last.w = <value> mix(kept.last.bias) getmetatable(kept.last).__index = Base end",
  "do local t = {} t.x = <value> t.y = <value> t[1] = <value> t.x = <value> if <boolean> then kept.any = t end mix(t.y) end",
  "zoo[i % #zoo + 1].x = <integer>", "zoo[<integer> % #zoo + 1].y = <boolean> and <integer> or nil",
  "do local is_done, v = pcall(math.floor, <value>) mix(is_done) mix(v) end", "mix((pcall(string.char, <integer>)))",
  "mix((pcall(table.insert, {}, <value>)))", "mix((pcall(assert, <value>, <list>)))", "mix((pcall(setmetatable, <boolean> and {}, Point)))",
  "do local t = { x = i } zoo[7] = t zoo[7 - i // 30 % 2].x = <integer> mix(t.x) t.x = 3 mix(zoo[i % 2 + 6].x) end",
  "kept[0.5] = { x = <number> }", "if kept[0.5] then mix(kept[0.5].x) end", "holes[2] = <value>", "holes[2] = <integer>",
  "if kept.any then mix(kept.any.x) mix(kept.any.y) mix(kept.any[1]) end",
  "kept.chain = kept.chain or function(f, g) return function(n) return g(f(n)) end end "
    .. "kept.plus = kept.plus or function(k) return function(n) return n + k end end "
    .. "kept.trees = kept.trees or { kept.chain(kept.plus(1), kept.plus(0.5)), kept.chain(kept.chain(kept.plus(2), kept.plus(3)), kept.plus(i)) } "
    .. "mix(kept.trees[i // 20 % 2 + 1](<number>))",
  "flags[i % 3 + 1] = <boolean>", "<object=>[<string>] = <value>", "<object=>.field = <value>", "mix(table.pack(<list>).n)",
  "do local t = { <list> } mix(t[1]) mix(t[2]) end", "pause(<value>)", "keyed[<record>] = <value>", "setmetatable({}, Mortal)",
  "do local t = <tuple> weak[1] = t weak[2] = {} mix(weak[1] == t) end", "if i % 16 == 5 then inspect(coroutine.running(), i // 16 % 3 + 1) end",
  "if i % 16 == 9 then poke(i // 16 % 2 + 1, <number>) end", "if i % 16 == 3 then inspect(worker, 2) end",
  "mix_all(pcall(function() return <value> + <value> end))", "mix_all(pcall(function() return <value>.x.y end))",
  "mix_all(pcall(function() return <integer> // (i % 3), <number> | 1 end))", "mix_all(pcall(function() return <value> < <value> end))",
  "mix_all(pcall(function() map[<boolean> and 0 / 0 or 20] = 1 end))", "mix_all(pcall(function() return math.floor(<value>), #<value> end))",
  "mix_all(pcall(function() for k = 1, 2, i % 3 do mix(k) end end))",
}

grammar.NATIVE_STATEMENTS = {
  "map[wide(i % 5)] = <value>", "map[int.u7(<integer>)] = <boolean> and i or nil",
  "<wide=> = <wide>", "<wide=> = <wide>", "<xvector=> = <xvector>", "<xvector=> = <xvector>", "mix(<wide>)", "mix(<xvector>)",
  "local <new wide> = <wide>", "local <new xvector> = <xvector>", "map.wide = <wide>", "map[<wide> & 3] = i", "w1, w2 = w2, w1",
  "if <wide> < <wide> then <wide=> = <wide> end", "words[i % 16 + 1] = <integer>", "bytes[(<integer> & 63) + 1] = <integer>",
  "for _, purse in ipairs(purses) do purse.a, purse.v = purse.b + <wide>, purse.v + 1 purse.b = purse.a ~ <wide> end",
  "purses[2].a, purses[2].b = <wide> + 1, <wide> * 3",
  "long[i % 4 + 1] = int.u128(<wide>)", "<xvector=>:store(cells, i % 16 + 1)", "cells[i % 16 + 1] = i % 100", "words:fill(i, 3, 2)",
  "for k = i % 3 + 1, i % 16 do words[k] = bytes[40] + bytes[41] * 3 + bytes[47] + words[12] + k end",
  "for k = 1, i % 16 + 1 do (V.load(cells, k) * cells[30] + cells[33] - cells[34]):store(cells, 17 - k, V.first(i % 40)) end",
  "for k = 64, 64 - i % 40, -1 do bytes[k] = words[7] ~ words[8] ~ words[9] >> k % 8 end",
  "mix(words:fetch_add(2, i))", "mix_all(pcall(function() return words[i % 20], <wide> // (i % 3) end))",
}

grammar.COMPOUNDS = {
  "if <boolean> then <body> end", "if <value> then <body> end", "if <boolean> then <body> else <body> end", "do <body> end",
  "if <boolean> then <body> elseif <boolean> then <body> else <body> end",
  "do local k = <integer> % 5 if k == 0 then <body> elseif k == 1 then <body> elseif k == 2 then i2 = i2 + 1 elseif k == 4 then <body> end end",
  "do local k = <boolean> and <value> or i * 7 % 9 if k == 0 then i2 = 1 elseif k == 1 then <body> elseif k == 2 then i2 = i2 + 1 elseif k == 7 then i3 = i elseif k == 1 then i2 = 0 elseif k == 4 then <body> elseif k == 5 then mix(k) elseif k == 8 or k == 3 then i3 = 4 elseif k == 'a' then i1 = 2 else mix(k) end end",
  "do local k = string.char(97 + i * 5 % 11) if k == 'a' then i2 = 1 elseif k == 'b' then <body> elseif k == 'c' then i2 = i2 + 1 elseif k == 'd' then i3 = i elseif k == 'e' then mix(1) elseif k == 'h' or k == 'j' then mix(2) elseif k == 'i' then i1 = i elseif k == 'g' then <body> end end",
  "do local k = i * 5 % 11 if k == Code.a then i2 = 1 elseif k == Code.b then <body> elseif k == Code.c or k == 9 then i2 = i2 + 1 elseif k == Code.more.d then i3 = i elseif k == Code.e then mix(1) elseif k == g1 then mix(2) elseif k == Code.f then <body> elseif k == Code.g then mix(3) elseif k == c1 then mix(4) else mix(k) end end",
  "mix(decode(i * 7 % 12))", "mix(decode(<value>))",
  "for <inner integer> = 1, 3 do <loop> end", "for <inner integer> = i % 4, 1, -1 do <loop> end",
  "for <inner double> = 0.5, i % 3 do <loop> end", "for <inner number> = 1, i % 5 * 1.0, i % 2 + 1 do <loop> end",
  "for <inner integer> = math.maxinteger - i % 3, math.maxinteger do <loop> end", "for <inner number> = i % 2 == 0 and 1 or 1.0, 2 do <loop> end",
  "do local t = <tuple> for k = 1, i % 11 do local <inner integer> = t[k] or 0 <loop> end end",
  "do local t, u = <tuple>, <tuple> for k = i % 7 + 2, 2, -1 do t[k] = u[k - 1] + <integer> end end",
  "do local t = { [0] = <integer>, 1, 2, 3, 4, 5 } for k = 1, 5 do t[k - 1] = t[k] + t[k - 1] end mix(t[0] + t[4]) end",
  "for k = 0, i % 70 do if row[k] then i2 = i2 + row[k] end end", "for _, each in ipairs(zoo) do i1 = i1 * 3 + (each.x or 1) each.y = <integer> end",
  "for k = 1, i % 75 do i1 = i1 + (row[k] or 1) * k end", "for k = i % 5 + 1, 69 do row[k] = row[k + 1] ~ <integer> end",
  "for k = 70, 1, -(i % 3 + 1) do local v = row[k] if v & 1 == 0 then i2 = i2 + v else d1 = d1 + 1 end end",
  "do local t, s = <boolean> and row or <tuple>, 0 for k = i % 3, 20 do if <boolean> then s = s + (t[k * 2] or k) end end mix(s) end",
  "do local p = <record> for k = 1, i % 12 do p = point(p.y, (p.x or k) + 1) if <boolean> then r3 = p end end mix(p.x) end",
  "do local t, u = <tuple>, <tuple> for k = 1, i % 12 do t.x = u.x + k t, u = u, <boolean> and t or <tuple> end mix(t.x) end",
  "do local is_so, is_not = <boolean>, d1 >= d2 if is_so then <body> elseif d1 < d2 then mix(is_not) end mix(is_so) mix(is_not) end",
  "do local sum = 0 for k, v in pairs(sparse) do sum = sum + v end mix(sum) end",
  "do local sum = 0 for k, v in pairs(sieve) do sum = sum + (v and k or -1) end mix(sum) end",
  "do local t = { x = i, y = <integer>, z = 3 } local sum = 0 for k, v in pairs(t) do sum = sum + v t[k] = v + 1 end mix(sum + t.y) end",
  LIMB .. "for k, v in pairs(sparse) do mix(k) if <boolean> then sparse[k] = nil end end",
  LIMB .. "do local t = <boolean> and map or {} for k = i % 7, i % 60 do t['k' .. k] = k if <boolean> then t['k' .. k // 2] = nil end end t.named, t.k1 = i, 1 for k, v in pairs(t) do mix(k) end end",
  LIMB .. "do local key = ({ <record>, <tuple>, ('long'):rep(11) .. i % 5, 'k' .. i % 150 })[i % 4 + 1] map[key] = not map[key] or nil mix((next(map))) end",
  "do local t = <array> for k = 1, #t do local <inner number> = t[k] or 0 <loop> end end",
  "do local s = <string> for k = 1, #s % 9 do local <inner integer> = s:byte(k) <loop> end end",
  "for k = 1, i % 4 do if <boolean> then goto skip end do <loop> end ::skip:: end",
  "do local k = 0 while k < i % 3 do k = k + 1 <loop> end end",
  "do local k = 0 repeat k = k + 1 local <inner number> = <number> do <loop> end until k > 1 or <boolean> end",
  "for k, <inner number> in ipairs(<array>) do if k > 4 then break end <loop> end",
  "do local sum = 0 for k, v in pairs(<array>) do sum = sum + k * whole(v) end mix(sum) end",
  "do local sum = 0 for k, v in next, <record> do sum = sum + #k * (math.type(v) and whole(v) or 1) end mix(sum) end",
  "do local t = <tuple> for k, v in pairs(t) do t[k] = v + 1 end end", "for k in pairs(holes) do holes[k] = nil end",
  LIMB .. "for k, v in pairs(<boolean> and <record> or holes) do mix(k) mix(v) end",
  "for <inner string> in ('a b'):gmatch('%S') do <loop> end",
  "for <inner integer> in function(last, k) if k < last then return k + 1 end end, i % 4, 0, <object> do <loop> end",
  "do local first <close>, second = <object>, 1 local third <close> = <object> <body> end",
  "do local guard <close> = <boolean> and <object> or nil <body> end", "mix_all(pcall(function() <function> end))",
  "mix_all(pcall(function(...) <function...> if <boolean> then error(<value>) end return ... end, <list>))",
  "mix_all(xpcall(function() local guard <close> = <object> <function> assert(<boolean>, 'no') end, function(problem) inspect(coroutine.running(), 3) return problem end))",
  -- The frame meets the end of a new stack, where Lua 5.4.4 overruns its own.
  LIMB .. "coroutine.wrap(function(...) for k = 1, 3 do mix(0 .. <object> .. k) do <function> end end end)(table.unpack(row, 1, i % 70))",
  "for <inner value> in coroutine.wrap(function() coroutine.yield(<number>) <function> coroutine.yield(<number>) end) do <body> if i % 2 == 0 then break end end",
  "do local co = coroutine.create(function(...) local guard <close> = <object> <function...> coroutine.yield(...) error(<value>) end) mix_all(coroutine.resume(co, <list>)) if <boolean> then mix_all(coroutine.resume(co)) end mix_all(coroutine.close(co)) end",
  "do local function again(k, n) if k == 0 then return n end <function> return again(k - 1, n + k) end mix(again(i % 4, <number>)) end",
  "do local function deep(k, ...) if k == 0 then <function...> return <number> end return 1 + deep(k - 1, k, ...) end mix(deep(i % 6)) end",
  "do local <inner number> = <number> if <boolean> then f1 = function(_, n) <number=> = n + 1 return n end end <body> end",
  "do local n_0 = <number> kept[i % 3 + 1] = function(_, n) n_0 = n_0 + n return n_0 end <body> n_0 = n_0 + 1 mix(n_0) end",
  "do local n_0 = <number> kept[i % 3 + 1] = function() return n_0 end end",
  "mix_all(('a b'):gsub('%a', function(<inner string>) do <function> end return <string> end) == '')",
  "do local t = { 2, i % 4 } table.sort(t, function(a, b) local function side() <function> end side() return a < b end) mix(t[1]) end",
  "if i % 32 == 7 then debug.sethook(hook, 'l') <body> debug.sethook() end",
  "if i % 32 == 8 then debug.sethook(hook, 'cr') <body> debug.sethook() end",
  LIMB .. "if i % 32 == 9 then debug.sethook(hook, '', 7) <body> debug.sethook() end",
}

grammar.FUNCTIONS = {
  "local <new func> = function(i, <inner number>) <function> return <number> end",
  "local <new func> = function(i, <inner number>, <inner value>) if <boolean> then return <number> end return <number> end",
  "local <new func> = function(i, <inner number>, ...) <function...> return <number>, select('#', ...), ... end",
  "local <new func> = function(i, ...) local <inner number> = ... <function...> return <func>(i, <number>, ...) end",
  "local <new func> = function(i, <inner number>) local guard <close> = <object> <function> return <number>, <list> end",
  "local n_9 = <number> local <new func> = function() return n_9 end",
  "local <new func> = function(i, <inner number>) return <object>(<number>) end",
  "local <new func> = function(i, <inner number>) <function> return <func>(i, <number>) end",
  "local <new func> = select(2, pcall(function(<inner number>) return function(i) <function> return <number> end end, i))",
}

-- A metamethod's body may use objects itself, so `depth` bounds it.
grammar.METAMETHODS = {}
for name in ("add mod shl unm len concat call index newindex eq lt le close"):gmatch("%a+") do
  local result = (name == "eq" or name == "lt" or name == "le") and "i1 & 2 == 0" or "n1"
  table.insert(grammar.METAMETHODS, ("Magic.__%s = function(_, <inner value>, ...) local i = count %% 100 if depth < 1 then depth = depth + 1 <body> depth = depth - 1 end return %s, ... end"):format(name, result))
end

-- Each happens on one pass, or on a few.
grammar.UPSETS = {
  "n1 = n1 + 0.5", "n2 = 1 << 62", "n3 = 0 / 0", "n3 = 5", "d1 = 0 / 0", "i2 = math.mininteger", "g2 = 0.25", "g2 = i", "a1[1] = 0.5",
  "a2[1] = 7", "a1, a2 = a2, a1", "a2 = a1", "r2 = r1", "t2 = t1", "t1[9] = 1", "t1.z = 1", "t1[0] = 5", "t2[3] = 'x' t2[3] = 3", "r1.w = 1",
  "r1.x = nil", "r3[0] = 1 r3[0] = nil", "Base.bias = 2.5", "Point.bias = i", "r1.bias = 4", "function Point:sum() return 1 end",
  "function Base:sum() return self.y or 0 end", "Point.__len = nil", "Point.__eq = nil", "Magic.__eq = nil", "Magic.__le = nil",
  "Magic.__index = setmetatable({}, { __index = function() return 2 end })", "Magic.__newindex = {}", "Magic.__add = rawlen",
  "Point.__index = function(_, k) return Point[k] end", "Point.__metatable = false",
  "setmetatable(a1, { __index = function(_, k) return k == 0 and 9 or nil end })", "setmetatable(map, { __index = { [3] = 1 } })",
  "setmetatable(holes, { __newindex = function(_, k) mix(k) end })", "setmetatable(_ENV, { __index = { g3 = 8 } })",
  "Point.__newindex = function(t, k, v) rawset(t, k, v) mix(k) end", "whole = function() return 2 end", "collectgarbage()",
  "collectgarbage('step')", "collectgarbage('generational')", "math.abs = function(n) return n end", "string.upper = string.lower",
  "math = setmetatable({ max = math.min }, { __index = math })", "getmetatable('').__add = function() return 4 end",
  "debug.setmetatable(nil, { __index = function() return 1 end })", "debug.setmetatable(0, { __len = function() return 2 end })",
  "rawset(_ENV, 'g1', 1.5)", "for k = 1, 40 do _ENV['filler' .. k + i] = k end", "s1 = ('z'):rep(60)", "mix(down(700))", "flush()",
  "set('--jit=eager')", "set('--jit=baseline')",
  "poke(1, 0.5)", "poke(2, i)", "poke(3, i)", "inspect(coroutine.running(), 1)", "inspect(coroutine.running(), 2)",
  "zoo[2].x = nil", "zoo[3].extra = 1", "setmetatable(zoo[1], { __index = { y = 5 }, __newindex = zoo[2] })", "zoo[4][0.5] = 1", "row[0] = 2",
  "row[5] = 0.5 row[5] = 5", "row[71] = 1", "sparse = { 1, 2 }", "setmetatable(sparse, { __newindex = function() end })", "sieve[2] = 0",
  "local function nest(k) return k < 300 and select(2, pcall(nest, k + 1)) end mix(nest(1) == false)",
  "mix(select('#', pass_on(table.unpack(row, 1, 300))))", "mix(debug.traceback('', 1))", "do local f = <func> if find_upvalue(f) then debug.setupvalue(f, find_upvalue(f), <number>) end end",
  "do local f, g = <func>, <func> if find_upvalue(f) and find_upvalue(g) then debug.upvaluejoin(f, find_upvalue(f), g, find_upvalue(g)) end end",
  "debug.sethook(function() n1 = n1 + 1 debug.sethook() end, 'r') down(1)",
  "setmetatable({}, { __gc = function() n2, g1, Base.bias = 0.5, 7, 3 end }) collectgarbage()",
  "for k = 1, 70 do if debug.getlocal(1, k) == 'c1' then debug.setlocal(1, k, -5) end end",
  "Code.a = 5", "Code.f = 0.0", "Code.more = { d = 8 }", "Code.more.d = 1", "Code.c = nil setmetatable(Code, { __index = { c = 8 } })",
  "weak[3] = {} collectgarbage() mix(weak[3])", "f1 = load(string.dump(function(_, n) return n + 1 end, true))",
}

-- What runs the passes, with PASSES for their number.
grammar.LOOPS = {
  "for i = 1, PASSES do <body> end", "for i = 1, PASSES do <body> end", "for i = 1, PASSES do <body> end",
  "do local i = 0 while i < PASSES do i = i + 1 <body> end end",
  "do local i = 0 ::top:: i = i + 1 do <body> end if i < PASSES then goto top end end",
  "for outer = 0, PASSES // 10 do for i = outer * 10 + 1, outer * 10 + 10 do <loop> end end",
  "for i in function(_, k) if k < PASSES then return k + 1 end end, nil, 0 do <body> end",
  "do local function step(i) <function> end for i = 1, PASSES do step(i) end end",
  "do local function step(i, ...) <function...> end for i = 1, PASSES do mix_all(pcall(step, i, table.unpack(t1, 1, i % 3))) end end",
  "do local function step(i) if i > PASSES then return end do <body> end return step(i + 1) end step(1) end",
}

-- What the loop is in: the text before it and after it.
grammar.FRAMES = {
  { "", "" },
  { "local function main()\n", "end\nmix_all(pcall(main))\n" },
  { "local function main(...)\n", "end\nmain(1, nil, 2.5)\n", has_varargs = true },
  -- So far down the C stack, compiled code gets little room, and metamethods share an activation.
  { "local function main()\n",
    "end\nlocal function descend(k) string.gsub('x', 'x', function() if k > 0 then descend(k - 1) else mix_all(pcall(main)) end end) end descend(58)\n" },
  { "local main = coroutine.create(function()\n",
    "end)\nrepeat mix_all(coroutine.resume(main, count)) if count % 16 == 0 then inspect(main, 2) end until coroutine.status(main) == 'dead'\n" },
}

return grammar
