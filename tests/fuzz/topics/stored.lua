-- Wide integers and vectors in fields, elements, entries and upvalues. Compiled code overwrites them in place, while
-- every kind of reader takes copies that must not change.
local PLACES = {
  "Cell.a", "Cell.a", "Cell.b", "Cells[i % 3 + 1].a", "Cells[i % 4 + 1].b", "List[i % 4 + 1]", "List[i % 4 + 1]", "List[2]",
  "Map[i % 3 * 1000]", "Map[Cell]", "Map.name", "Weak[1]", "Weak.a", "Class.a", "Global",
}
local READERS = {
  "PLACE", "PLACE", "PLACE", "PLACE or 0", "Heir.a", "rawget(Cell, 'a')", "Cell[Names[i % 2 + 1]]", "select(2, next(Cell))", "select(2, next(List))",
  "(table.unpack(List, i % 4 + 1))", "select(2, table.unpack(List))", "table.move(List, 1, 4, 1, { 1, 2, 3, 4, 'x' })[i % 4 + 1]",
  "(function() for _, v in pairs(Cells[i % 4 + 1]) do return v end end)()", "(function() for _, v in pairs(Map) do return v end end)()",
  "(function() for _, v in ipairs(List) do return v end end)()", "Mixed[i % 5 + 1].a", "Peek()", "select(2, debug.getupvalue(Peek, 1))",
  "Counters[i % 3 + 1](0)", "setmetatable({}, { __index = List })[2]",
}
local WRITERS = {
  "PLACE = PLACE + <wide>", "PLACE = PLACE * 3 + i", "PLACE = <wide>", "PLACE = READER", "PLACE, PLACE = READER, READER + 1", "Poke(i)",
  "mix(Counters[i % 3 + 1](i))", "Cell.v = Cell.v + <xvector>", "Cell.v, Cells[1].v = Cells[1].v, Cell.v + 1",
  "table.insert(List, i % 3 + 1, table.remove(List, i % 4 + 1))", "table.sort(List)", "table.move(List, 1, 3, 2)",
  "local o = { a = READER } o.a = o.a + 1 local b = o.a o.a = b * 2 mix(b) if <boolean> then Cells[2] = o o.b = b end",
}

local function fill(builder, text)
  local function pick(list) return function() return builder:pick(list) end end
  return (text:gsub("READER", function() return "(" .. builder:pick(READERS) .. ")" end):gsub("PLACE", pick(PLACES)))
end

local function write(builder) return fill(builder, "do " .. builder:pick(WRITERS) .. " end") end

local function read_around_writes(builder)
  return fill(builder, ("for _ = 1, %d do %s local before = READER %s %s %s end"):format(builder:pick { 1, 3, 12 }, write(builder), write(builder),
    write(builder), builder:pick { "mix(before)", "Kept[i % 3 + 1], Kept[4] = before, Kept[2] mix(Kept[4])", "i1 = i1 * 3 + before:tobits()" }))
end

return {
  IS_NATIVE = true,
  PRELUDE = [[
Cells, List, Kept, Names = {}, { W(1), W(2), W(3), W(4) }, { W(0), W(0), W(0) }, { "a", "b" }
for k = 1, 4 do Cells[k] = { a = W(k), b = W(-k % 5), v = V(k) } end Cell, Global = Cells[3], W(9)
Map, Weak = { [0] = W(1), [1000] = W(2), [2000] = W(3), [Cell] = W(4), name = W(5) }, setmetatable({ W(6), a = W(7) }, { __mode = "v" })
Class = { a = W(8) } Class.__index = Class Heir = setmetatable({}, Class)
Mixed = { Cell, Class, Heir, { b = 1, a = W(3) }, { c = 1, d = 2, a = W(2) } }
Peek, Poke = (function(value) return function() return value end, function(n) value = value + n end end)(W(1))
Counters = {} for k = 1, 3 do local value = W(k) Counters[k] = function(n) local old = value value = value + n return old end end
]],
  STATEMENTS = { read_around_writes, read_around_writes, read_around_writes, read_around_writes, write, write },
  UPSETS = {
    "Cell.a = 5", "List[2] = int.i300(3)", "Cell['k' .. i] = 1", "Cell[1.5] = 1", "setmetatable(Cell, Class)", "Cells[1] = Cell", "Map.name = false",
    "debug.upvaluejoin(Counters[1], 1, Peek, 1)", "debug.setupvalue(Peek, 1, Cell.a)", "List[40] = Cell.b", "collectgarbage()",
  },
}
