-- Makes valid Lua programs that get hot and then break their own assumptions.
--
-- A program is a tree of statements, so that a failing one can be shrunk by removing subtrees. It returns a digest of
-- all that it computed, which depends on no address, no traversal order and no NaN's sign.
local generator = {}

local PRELUDE = [[
local digest = 0
local function mix(v)
  local kind, bits = type(v), 0
  if kind == "number" then
    if math.type(v) == "integer" then bits = v
    elseif v ~= v then bits = 7
    else bits = string.unpack("<i8", string.pack("<d", v)) + 1 end
  elseif kind == "string" then
    bits = #v * 257 + (v:byte(1) or 0) + (v:byte(-1) or 0) * 3
  elseif kind == "userdata" then
    for _, byte in ipairs { tostring(v):gsub("%-nan", "nan"):byte(1, -1) } do bits = bits * 33 + byte end
  else
    bits = v == true and 11 or v == false and 12 or #kind
  end
  digest = (digest ~ digest >> 29) * 1000003 + bits
  return v
end
local function mix_all(...) for k = 1, select("#", ...) do mix((select(k, ...))) end return ... end
local function whole(v) return math.tointeger(v) or 3 end
local function text(v) return v ~= v and "nan" or tostring(v) end
local Base = { bias = 1 }
Base.__index = Base
function Base:sum() return (self.x or 0) + (self.y or 0) + self.bias end
local Point = setmetatable({}, Base)
Point.__index = Point
local function point(x, y) return setmetatable({ x = x, y = y }, Point) end
Point.__add = function(a, b) return point((a.x or 0) + (b.x or 0), b.y) end
Point.__unm = function(a) return point(a.y, a.x) end
Point.__lt = function(a, b) return (a.x or 0) < (b.x or 0) end
Point.__eq = function(a, b) return a.x == b.x end
Point.__len = function(a) return a.y or 0 end
Point.__call = function(a, n) return a.x or 0, n end
Point.__concat = function() return "joined" end
local closer = setmetatable({}, { __close = function(_, problem) mix(problem == nil) end })
local log = setmetatable({}, { __index = function(_, k) return #text(k) end, __newindex = function(_, k, v) mix(k) mix(v) end })
local source = coroutine.wrap(function(n) while true do n = coroutine.yield(n, whole(n) + 1) end end)
local n1, n2, n3, s1, v1 = 1, 2, 0.5, "seed", nil
local a1, a2, a3 = { 1, 2, 3, 4 }, { 0.5, 1.5, 2.5 }, { 1, 2.5, 3 }
local r1, r2, r3 = point(1, 2), point(0.5, 3), point(nil, 4)
local map, flags = {}, { true, false, true }
local f1 = function(n) return n end
g1, g2 = 3, 4
]]

local NATIVE_PRELUDE = [[
local int, simd = require "limb.int", require "limb.simd"
local W, V = int.%s, simd.%s
local w1, w2, x1, x2 = W(12345), W.maxvalue - 7, V(3), V.iota()
local function wide(n) return W(int.i64(whole(n))) end
]]

-- In a template, <kind> is an expression of that kind, <kind=> a variable, <body> a block, and <new kind> a fresh
-- local that is in scope for the rest of the statement and of its block.
local LEAVES = {
  number = { "0", "1", "2", "3", "-1", "7", "64", "255", "0.5", "-0.0", "2.0", "1e300", "math.maxinteger",
    "math.mininteger", "0x7fffffff", "(2^53)", "i", "i", "i" },
  string = { '"a"', '"x"', '""', '"10"', '"key"', '("long"):rep(12)' },
  test = { "true", "i % 2 == 0", "i % 7 == 0", "i > 90", "i * 7919 % 13 < 6" },
  any = { "nil", "false", "true" },
  array = {}, record = {}, callable = {}, wide = {}, vector = {},
}

local EXPRESSIONS = {
  number = {
    "(<number> + <number>)", "(<number> - <number>)", "(<number> * <number>)", "(<number> / <number>)",
    "(<number> + 1)", "(<number> - 0)", "(<number> % 7)", "(<number> // 4)", "(<number> % -3)", "(<number> % 2.5)",
    "(<number> // (whole(<number>) | 1))", "(<number> % (whole(<number>) | 1))", "(-(<number>))", "((<number>) ^ 2)",
    "(whole(<number>) & whole(<number>))", "(whole(<number>) ~ 0xff)", "(whole(<number>) << whole(<number>))",
    "(whole(<number>) >> i % 70)", "(~whole(<number>) & 0xffffffff)", "(<test> and <number> or <number>)",
    "math.abs(<number>)", "math.min(<number>, <number>)", "math.max(<number>, <number>)", "math.sqrt(<number>)",
    "math.floor(i / 3 + 0.5)", "#<array>", "#<string>", "(<array>[i % 5] or 0)", "(<array>[whole(<number>) % 6] or 1)",
    "(<array>[2.0] or 2)", "(<record>.x or 0)", "(<record>.y or 1)", "(<record>.z or 2)", "<record>:sum()", "#<record>",
    "<record>.bias", "(<record>(1))", "(<callable>(<number>))", "(<string>:byte(i % 5) or 0)", "(tonumber(<string>) or 0)",
    "select('#', <list>)", "(select(-1, <list>, <number>))", "(map[i % 9] or 0)", "log[<string>]", "(source(<number>))",
    "(select(2, source(<number>)))", "(<string>:find('a', 1, true) or 0)", "(rawget(<record>, 'x') or 5)",
  },
  string = {
    "(<string> .. <string>):sub(1, 50)", "text(<number>)", "(<string>):sub(i % 4, i % 4)", "(<string>):sub(-3)",
    "(<string>):sub(whole(<number>), whole(<number>))", "('k' .. i % 6)", "string.char(i % 256)", "type(<any>)",
    "(<string>):upper()", "((<string>):match('%a+') or '')", "(<record> .. 'x')", "('%d'):format(i)",
  },
  test = {
    "<number> < <number>", "<number> <= <number>", "<number> == <number>", "<number> ~= 1", "<number> > 2",
    "<string> == <string>", "<string> < <string>", "<any> == <any>", "<any> == nil", "not <any>", "<record> < <record>",
    "<record> == <record>", "<array> == <array>", "(<test> and <test>)", "(<test> or <test>)", "flags[i % 4]",
    "rawequal(<any>, <any>)", "getmetatable(<record>) == Point", "math.type(<number>) == 'float'",
  },
  any = { "<number>", "<number>", "<string>", "(<test>)", "<record>", "<array>[i % 6]", "<record>.z", "map[<string>]", "(<any> or <any>)" },
  list = { "<number>", "<any>, <any>", "table.unpack(<array>, 1, i % 4)", "<callable>(<number>)", "(<string>):byte(1, i % 3)",
    "mix_all(<list>)", "<record>(<any>)", "select(2, <any>, <list>)" },
  array = { "({ <number>, <number> })", "({ 1, 2, 3 })", "({})", "(<test> and <array> or <array>)" },
  record = { "point(<number>, <number>)", "(<record> + <record>)", "(-<record>)", "(<test> and <record> or <record>)",
    "setmetatable({ y = <number>, z = 1, x = 2 }, Point)" },
  callable = { "math.abs", "(<test> and <callable> or <callable>)" },
  wide = { "wide(<number>)", "(<wide> + <wide>)", "(<wide> * <wide>)", "(<wide> - 1)", "(<wide> >> i % 70)", "(<wide> ~ <wide>)",
    "(<wide> // (<wide> | 1))", "<wide>:rotl(i)", "(<test> and <wide> or <wide>)", "(<wide>:add_overflow(<wide>))" },
  vector = { "V(i % 100)", "(<vector> + <vector>)", "(<vector> * <vector>)", "<vector>:min(<vector>)", "<vector>:with(1, i % 9)",
    "<vector>:lt(<vector>):select(<vector>, <vector>)", "(<test> and <vector> or <vector>)" },
}

local STATEMENTS = {
  "mix(<number>)", "mix(<number>)", "mix(<any>)", "mix(<string>)", "mix(<test>)", "mix_all(<list>)",
  "<number=> = <number>", "<number=> = <number>", "<number=> = <number=> + 1", "<string=> = <string>", "<any=> = <any>",
  "<array=> = <array>", "<record=> = <record>", "f1 = math.abs", "n1, n2 = n2, n1",
  "local <new number> = <number>", "local <new number> = <number>", "local <new any> = <any>", "local <new record> = <record>",
  "local <new array> = <array>", "local <new any>, <new any> = <list>", "local <new string> = <string>",
  "do local t = <array> if #t > 0 then t[i % #t + 1] = <number> end end", "do local t = <array> if #t < 9 then t[#t + 1] = <number> end end",
  "do local t = <array> t[#t] = nil end", "mix(table.remove(<array>))", "if #a1 < 20 then table.insert(a1, <number>) end",
  "<record=>.x = <number>", "<record=>.y = <number>", "<record=>.z = <test> and <number> or nil", "map[i % 9] = <number>",
  "map[<string>] = <any>", "flags[i % 3 + 1] = not not (<test>)", "log[<string>] = <any>", "g1 = <number>",
  "mix(table.pack(<list>).n)", "do local t = { <list> } mix(t[1]) mix(t[2]) end",
}

local COMPOUNDS = {
  "if <test> then <body> end", "if <test> then <body> end", "if <test> then <body> else <body> end",
  "if <test> then <body> elseif <test> then <body> else <body> end", "do <body> end",
  "for <inner number> = 1, 3 do <body> end", "for <inner number> = i % 4, 1, -1 do <body> end",
  "for <inner number> = 0.5, i % 3 do <body> end", "for <inner number> = 1, i % 5 * 1.0, i % 2 + 1 do <body> end",
  "for k = 1, 4 do if <test> then break end <body> end", "for k = 1, i % 4 do if <test> then goto skip end do <body> end ::skip:: end",
  "do local k = 0 while k < i % 3 do k = k + 1 <body> end end", "do local k = 0 repeat k = k + 1 do <body> end until k > 1 or <test> end",
  "for k, <inner number> in ipairs(<array>) do if k > 4 then break end <body> end",
  "do local sum = 0 for k, v in pairs(<array>) do sum = sum + k * whole(v) end mix(sum) end",
  "do local sum = 0 for k, v in pairs(<record>) do sum = sum + k:byte() * whole(v) end mix(sum) end",
  "for <inner string> in ('a b'):gmatch('%S') do <body> end", "do local guard <close> = closer <body> end",
  "mix((pcall(function() <body> if <test> then error('stop') end end)))",
  "mix_all(select(2, pcall(function(...) <body> if <test> then error(<any>, 0) end return ... end, <list>)))",
  "for <inner any> in coroutine.wrap(function() coroutine.yield(<number>) <body> coroutine.yield(<number>) end) do <body> end",
  "local <new callable> = function(<inner number>) <pure> return <number> end",
  "local <new callable> = function(<inner number>, ...) <pure> return <number>, select('#', ...), ... end",
  "local <new callable> = function(...) local <inner number> = ... return <callable>(<number>, ...) end",
  "do local function again(k, n) if k == 0 then return n end <body> return again(k - 1, n + k) end mix(again(i % 4, <number>)) end",
  "do local function deep(k) if k == 0 then return <number> end return 1 + deep(k - 1) end mix(deep(i % 6)) end",
  "do local <inner number> = <number> f1 = function(n) <number=> = n + 1 return n end <body> end",
}

-- Each happens once, in the middle of the hot loop.
local UPSETS = {
  "n1 = n1 + 0.5", "n2 = 1 << 62", "n3 = 0 / 0", "n3 = 5", "g2 = 0.25", "a1[1] = 0.5", "a2[1] = 7", "a1, a2 = a2, a1", "a2 = a1",
  "r2 = r1", "r1.w = 1", "r1.x = nil", "r3[0] = 1 r3[0] = nil", "Base.bias = 2.5", "Point.bias = 9", "r1.bias = 4",
  "function Point:sum() return 1 end", "function Base:sum() return self.y or 0 end", "Point.__len = nil", "Point.__eq = nil",
  "setmetatable(a1, { __index = function(_, k) return k < 4 and k or nil end })", "setmetatable(map, { __index = { [3] = 1 } })",
  "Point.__newindex = function(t, k, v) rawset(t, k, v) mix(k) end", "whole = function() return 2 end", "collectgarbage()",
  "collectgarbage('step')", "debug.setupvalue(mix, 2, 5)", "math = setmetatable({ abs = function(n) return n end }, { __index = math })",
  "debug.sethook(function() end, '', 50) mix(i) debug.sethook()", "rawset(_ENV, 'g1', 1.5)", "s1 = ('z'):rep(60)",
  "local function down(k) return k > 0 and 1 + down(k - 1) or 0 end mix(down(300))",
}

local NATIVE_STATEMENTS = {
  "<wide=> = <wide>", "<wide=> = <wide>", "<vector=> = <vector>", "<vector=> = <vector>", "mix(<wide>)", "mix(<vector>:sum())",
  "local <new wide> = <wide>", "local <new vector> = <vector>", "mix(<wide> < <wide>)", "mix(<wide> == 0)", "map.wide = <wide>",
  "if <wide> < <wide> then <wide=> = <wide> end", "mix((<wide>):tobits())", "<any=> = <wide>",
}

local function new_random(seed)
  local state = seed * 0x9E3779B97F4A7C15 + 1
  return function(limit)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % limit + 1
  end
end

local Builder = {}
Builder.__index = Builder

function Builder:pick(list) return list[self.random(#list)] end

function Builder:variable(kind)
  local names = {}
  for _, each in ipairs(self.scope) do
    if each.kind == kind then names[#names + 1] = each.name end
  end
  -- Recent variables are the likeliest to be in registers.
  return names[math.max(self.random(#names), self.random(#names))]
end

function Builder:expression(kind, depth)
  if kind == "list" and depth <= 0 then kind = "number" end
  if kind ~= "list" and (depth <= 0 or self.random(4) == 1) then
    local is_literal = kind == "test" or (#LEAVES[kind] > 0 and self.random(3) == 1)
    return is_literal and "(" .. self:pick(LEAVES[kind]) .. ")" or self:variable(kind)
  end
  local template = self:pick(EXPRESSIONS[kind])
  local source = template:gsub("<(%a+)>", function(inner) return self:expression(inner, depth - 1) end)
  return kind == "test" and "(" .. source .. ")" or source
end

function Builder:declare(kind, list)
  self.count = self.count + 1
  list[#list + 1] = { kind = kind, name = kind:sub(1, 1) .. "_" .. self.count }
  return list[#list].name
end

-- A statement is a list of strings and blocks.
function Builder:expand(template, depth)
  local parts, declared, outer, position = {}, {}, #self.scope, 1
  local inner = {}
  for start, hole, stop in template:gmatch("()<(%a[%a =]*)>()") do
    local part
    if hole == "body" or hole == "pure" then
      table.move(inner, 1, #inner, outer + 1, self.scope)
      part = self:block(hole == "pure" and 0 or depth - 1, hole == "pure" and self.random(3) - 1 or self.random(3))
    elseif hole == "close" then
      part = "<close>"
    elseif hole:find("^new ") then
      part = self:declare(hole:sub(5), declared)
    elseif hole:find("^inner ") then
      part = self:declare(hole:sub(7), inner)
    elseif hole:find("=$") then
      part = self:variable(hole:sub(1, -2))
    else
      part = self:expression(hole, self.random(3))
    end
    parts[#parts + 1], parts[#parts + 2], position = template:sub(position, start - 1), part, stop
  end
  parts[#parts + 1] = template:sub(position)
  for index = #self.scope, outer + 1, -1 do self.scope[index] = nil end
  table.move(declared, 1, #declared, outer + 1, self.scope)
  return parts
end

function Builder:statement(depth)
  local choice = self.random(20)
  if choice == 1 and depth > 0 then
    return { ("if i == %d then %s end"):format(self.random(self.passes), self:pick(UPSETS)) }
  end
  if choice <= 7 and depth > 0 then return self:expand(self:pick(COMPOUNDS), depth) end
  return self:expand(self:pick(choice > 14 and self.is_native and NATIVE_STATEMENTS or STATEMENTS), depth)
end

function Builder:block(depth, count)
  local block, outer = {}, #self.scope
  for index = 1, count do block[index] = self:statement(depth) end
  for index = #self.scope, outer + 1, -1 do self.scope[index] = nil end
  return block
end

local VARIABLES = {
  number = "n1 n2 n3 g1 g2", string = "s1", any = "v1", array = "a1 a2 a3", record = "r1 r2 r3", callable = "f1",
  wide = "w1 w2", vector = "x1 x2",
}
local KINDS = { "number", "string", "any", "array", "record", "callable", "wide", "vector" }

-- Gives a program; every third seed uses wide integers and vectors.
function generator.generate(seed)
  local builder = setmetatable({ random = new_random(seed), scope = {}, count = 0, is_native = seed % 3 == 0 }, Builder)
  builder.passes = builder:pick { 40, 150, 400 }
  for _, kind in ipairs(KINDS) do
    for name in VARIABLES[kind]:gmatch("%S+") do table.insert(builder.scope, { kind = kind, name = name }) end
  end
  local head = PRELUDE
  if builder.is_native then
    head = head .. NATIVE_PRELUDE:format(builder:pick { "u24", "i64", "u96", "i128", "u256" }, builder:pick { "f32x3", "i32x4", "u8x32", "f64x8" })
  end
  -- Outside a function the variables above are in the loop's own frame; inside one they are upvalues.
  local is_nested = builder.random(2) == 1
  head = head .. (is_nested and "local function main()\n" or "") .. ("for i = 1, %d do\n"):format(builder.passes)
  local tail = "end\n" .. (is_nested and "end\nmain()\n" or "") .. "mix_all(n1, n2, n3, s1, v1, g1, r1.x, a1[1])\nreturn digest\n"
  return { head = head, body = builder:block(3, 2 + builder.random(9)), tail = tail, is_native = builder.is_native }
end

local function render(block, output)
  for _, statement in ipairs(block) do
    for _, part in ipairs(statement) do
      if type(part) == "table" then
        output[#output + 1] = "\n"
        render(part, output)
      else
        output[#output + 1] = part
      end
    end
    output[#output + 1] = ";\n"
  end
  return output
end

function generator.source(program) return program.head .. table.concat(render(program.body, {})) .. program.tail end

-- Removes every statement that `still_fails` can do without.
function generator.shrink(program, still_fails)
  local function reduce(block)
    for index = #block, 1, -1 do
      local statement = table.remove(block, index)
      if not still_fails(generator.source(program)) then
        table.insert(block, index, statement)
        for _, part in ipairs(statement) do
          if type(part) == "table" then reduce(part) end
        end
      end
    end
  end
  reduce(program.body)
  reduce(program.body)
end

return generator
