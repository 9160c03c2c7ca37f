-- The cases of graphs.lua. `has` is a pattern that only the loop of `hit` holds, and `lacks` one that only the loop of
-- `miss` holds. `fewer` is in both, but more often in `miss`. With `closes_loop`, only `hit` repeats within one trace.
local CALL, ALLOCATION, GUARD = "= call ", "= allocate ", "\n  guard "
local ELEMENT, FIELD, LENGTH, SEARCH = "load[^\n]*alias=1[6-9]", "load[^\n]*alias=2%d", "load[^\n]*alias=7", "intrinsic"
local DIVISION = "= remu "

return {
  -- Constants
  { name = "a global is a constant", setup = "fixed, changing = 3, 0 for i = 1, 9 do changing = i end",
    hit = "sum = sum + fixed", miss = "sum = sum + changing changing = i", lacks = "store" },
  { name = "an upvalue that nothing assigns is a constant",
    setup = "local fixed, changing = 12345, 0 changing = 12345 local function _() changing = 0 end",
    hit = "sum = sum * fixed + i", miss = "sum = sum * changing + i", has = "mul [^\n]*12345" },
  { name = "a literal local is a constant", start = "0 local literal = 12345",
    hit = "sum = sum * literal + i", miss = "sum = sum * m + i", has = "mul [^\n]*12345" },
  { name = "a constant modulus needs no division", hit = "sum = (sum + i) % 8", miss = "sum = (sum + i) % m", lacks = DIVISION },

  -- Tables
  { name = "a field's load leaves the loop", hit = "sum = sum + record.x",
    miss = "sum = sum + list[i].x", setup = "local list = {} for i = 1, 300 do list[i] = { x = i } end", lacks = FIELD },
  { name = "a store is forwarded to a load", hit = "numbers[i] = i sum = sum + numbers[i]",
    miss = "numbers[i] = i sum = sum + numbers[n + 1 - i]", lacks = ELEMENT },
  { name = "a bounds check leaves the loop", hit = "sum = sum + places[i]", miss = "sum = sum + places[i * i % 300 + 1]",
    lacks = "compare lessu" },
  { name = "a typed array needs no check of each element", setup = "local mixed = table.move(numbers, 1, 300, 1, {}) mixed[301] = 0.5",
    hit = "sum = sum + numbers[i]", miss = "sum = sum + mixed[i]", fewer = GUARD },
  { name = "a length leaves the loop", setup = "local rows = {} for i = 1, 300 do rows[i] = { 1, 2 } end",
    hit = "sum = sum + #numbers", miss = "sum = sum + #rows[i]", lacks = LENGTH },
  { name = "a full constructor's length needs no search", setup = "local full, short = {}, {} for i = 1, 300 do full[i], short[i] = { 1, 2, 3 }, { 1, nil, nil } end",
    hit = "sum = sum + #full[i]", miss = "sum = sum + #short[i]", lacks = CALL },
  { name = "a dictionary is searched inline", hit = "sum = sum + (map[i + 2000] or 0)", miss = "sum = sum + (map[i + 0.5] or 0)",
    has = SEARCH },
  { name = "an append is inline", start = "0 local list = table.move(numbers, 1, 300, 1, {})",
    hit = "list[#list] = nil table.insert(list, i)", miss = "list[#list] = nil table.insert(list, 1, i)", lacks = CALL },
  { name = "a number needs no barrier", setup = "record.word = ''", hit = "record.x = i", miss = "record.word = words[i]",
    lacks = "callif" },

  -- Allocation
  { name = "a table that does not escape is sunk", hit = "local p = { x = i, y = 2 } sum = sum + p.x * p.y",
    miss = "local p = { x = i, y = 2 } words[i] = p", lacks = ALLOCATION },
  { name = "a list that does not escape is sunk", hit = "local p = { i, 2, 3 } sum = sum + p[1] * #p",
    miss = "local p = { i, 2, 3 } words[i] = p", lacks = ALLOCATION },
  { name = "a closure that does not escape is sunk", hit = "sum = sum + (function() return i end)()",
    miss = "words[i] = function() return i end", lacks = ALLOCATION },
  { name = "a wide integer needs no box", start = "u256(1)", hit = "sum = sum * sum + i", miss = "sum = sum * sum + i words[i] = { sum }",
    lacks = ALLOCATION },
  { name = "a vector needs no box", start = "f32x4(1)", hit = "sum = sum * 0.5 + 1", miss = "sum = sum * 0.5 + 1 words[i] = { sum }",
    lacks = ALLOCATION },

  -- Calls
  { name = "a small function is inlined",
    setup = "local function small(k) return k + 1 end local large = load(('local k = ... ' .. ('k = k ~ k >> 3 '):rep(60) .. 'return k'))",
    hit = "sum = sum + small(i)", miss = "sum = sum + large(i)", closes_loop = true },
  { name = "a method is inlined",
    setup = "local Class = {} Class.__index = Class function Class:get() return self.x end setmetatable(record, Class)",
    hit = "sum = sum + record:get() * i", miss = "sum = sum + record:get() * i io.type(i)", closes_loop = true },
  { name = "a metamethod is inlined", setup = "setmetatable(record, { __add = function(a, b) return a.x + b end, __sub = io.type })",
    hit = "sum = sum + (record + i)", miss = "local _ = record - i", closes_loop = true },
  { name = "pcall is inlined", setup = "local function small(k) return k + 1 end",
    hit = "local _, k = pcall(small, i) sum = sum + k", miss = "pcall(io.type, i)", closes_loop = true },
  { name = "varargs stay in registers", setup = "local function second(...) return (select(2, ...)) end",
    hit = "sum = sum + second(m, i)", miss = "sum = sum + #tostring(second(m, i))", lacks = CALL },
  { name = "a math function is nodes", hit = "sum = sum + math.floor(math.sqrt(i)) + math.max(i, m)",
    miss = "sum = sum + math.fmod(i, m)", lacks = CALL },
  { name = "a string's byte is a load", hit = "sum = sum + text:byte(i) + #text:sub(i, i)", miss = "sum = sum + #text:sub(i)",
    lacks = CALL },

  -- Control
  { name = "a short loop is unrolled", hit = "for k = 1, 3 do sum = sum + k * i end local _ = i * 4242 sum = sum ~ _",
    miss = "for k = 1, m do sum = sum + k * i end local _ = i * 4242 sum = sum ~ _", has = "4242" },
  { name = "a short branch becomes a select", hit = "if places[i] & 1 == 0 then sum = sum + i else sum = sum - 1 end",
    miss = "if places[i] & 1 == 0 then sum = sum + i else record.x = i end", has = "= select " },
  { name = "a traversal calls nothing", start = "0 local function step(t, k) return next(t, k) end",
    hit = "for _, v in pairs(numbers) do sum = sum + v end", miss = "for _, v in step, numbers do sum = sum + v end", lacks = CALL },
  { name = "a traversal from a key calls nothing", start = "0 local function step(t, k) return next(t, k) end",
    hit = "for _, v in next, numbers, i do sum = sum + v end", miss = "for _, v in step, numbers, i do sum = sum + v end",
    lacks = CALL },
}
