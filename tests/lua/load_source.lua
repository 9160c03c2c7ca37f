-- The parser's errors and limits, and its independence of how the source arrives.
local function message(source)
  local chunk, problem = load(source, "=s")
  assert(chunk == nil, source)
  return problem
end

for source, expected in pairs {
  ["break"] = "s:1: break outside loop at line 1",
  ["goto x"] = "s:1: no visible label 'x' for <goto> at line 1",
  ["::a:: x = 1\n::a::"] = "s:2: label 'a' already defined on line 1",
  ["goto a; local x; ::a:: x = 1"] = "s:1: <goto a> at line 1 jumps into the scope of local 'x'",
  ["local x <const> = 1; return function() x = 2 end"] = "s:1: attempt to assign to const variable 'x'",
  ["local x <other>"] = "s:1: unknown attribute 'other'",
  ["local x <close>, y <close>"] = "s:1: multiple to-be-closed variables in local list",
  ["function f(1) end"] = "s:1: <name> or '...' expected near '1'",
  ["function f() return ... end"] = "s:1: cannot use '...' outside a vararg function near '...'",
  ["if x then\n\n"] = "s:3: 'end' expected (to close 'if' at line 1) near <eof>",
  ["for i do end"] = "s:1: '=' or 'in' expected near 'do'",
  ["f() = 1"] = "s:1: syntax error near '='",
  ["x = \1"] = "s:1: unexpected symbol near '<\\1>'",
  ["x = 0x.p+"] = "s:1: malformed number near '0x.p+'",
  ["x = [="] = "s:1: invalid long string delimiter near '[='",
  ["--[[\r\n"] = "s:2: unfinished long comment (starting at line 1) near <eof>",
  ["x = 'a\n"] = "s:1: unfinished string near ''a'",
  ["x = '\\300'"] = "s:1: decimal escape too large near ''\\300''",
  ["x = '\\u{110000000}'"] = "s:1: UTF-8 value too large near ''\\u{110000000'",
} do
  assert(message(source) == expected, message(source))
end

assert(load(("local x "):rep(200)))
assert(message(("local x "):rep(201)):find "too many local variables %(limit is 200%) in main function")
assert(message("f(" .. ("1,"):rep(260) .. "1)"):find "needs too many registers")
assert(message("x = " .. ("("):rep(1000)):find "C stack overflow")
assert(message("for i = 1, 2 do " .. ("x = 1 "):rep(140000) .. "end"):find "control structure too long")

-- Long lists of jumps, and more constants than an operand can name.
assert(load("local x = ... return " .. ("x and "):rep(100000) .. "7")(true) == 7)
local numbers = {}
for index = 1, 140000 do numbers[index] = index .. ".5" end
local list = load("return {" .. table.concat(numbers, ",") .. ", last = 'end'}")()
assert(#list == 140000 and list[140000] == 140000.5 and list.last == "end")

-- A reader may split any token, and collect between pieces.
local function inPieces(text, size)
  local position = 1 - size
  return function()
    collectgarbage(position % 7 == 0 and "collect" or "step")
    position = position + size
    return text:sub(position, position + size - 1)
  end
end
local source = [===[
local long <const> = [==[
a]]b]=]]==] --[[ comment ]] -- another
local function inner(...) return "\x41\u{20AC}\65\z
   \n" .. long, 0x.8p1, 1e-2, 3 // 2 >= 1 << 0, ... end
return inner("a string that is too long to be one of the interned ones")
]===]
local dumped = string.dump(load(source, "=s"))
for size = 1, 3 do
  assert(string.dump(load(inPieces(source, size), "=s")) == dumped)
  assert(string.dump(load(inPieces(dumped, size))) == dumped)
end
local text, one, hundredth, truth = load(dumped)()
assert(text == "A€A\na]]b]=]" and one == 1.0 and hundredth == 0.01 and truth == true)

-- Damaged binary chunks are refused with the reason.
for length = 1, #dumped - 1 do assert(message(dumped:sub(1, length)) == "s: bad binary format (truncated chunk)") end
for position, reason in pairs {
  [2] = "not a binary chunk", [5] = "version mismatch", [6] = "format mismatch", [9] = "corrupted chunk",
  [14] = "lua_Integer size mismatch", [16] = "integer format mismatch", [31] = "float format mismatch",
} do
  assert(message(dumped:sub(1, position - 1) .. "S" .. dumped:sub(position + 1)):find(reason, 1, true))
end
assert(select(2, load(dumped, "=s", "t")) == "attempt to load a binary chunk (mode is 't')")
assert(select(2, load(source, "=s", "b")) == "attempt to load a text chunk (mode is 'b')")
