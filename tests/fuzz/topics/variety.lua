-- One instruction meets values of many types, shapes and metatables, until the compiler gives up on special cases.
local POOLS = { "Mixed", "Shapes", "Shapes", "Lists", "Handlers", "Handlers" }
local TURNS = { "(i + k)", "(i * k)", "(i // 8)", "(i // 3 + k // 4)" }

-- Each uses `a` and `b`, and may raise an error.
local OPERATIONS = {
  "return a == b", "return a ~= b and 1 or 2", "return a < b", "return a <= b", "return -a", "return ~a", "return #a", "return a + b", "return a .. b",
  "return a % b", "return a.x", "return a[1]", "return a[k]", "return a[b]", "return a.absent", "a.x = k return a.x", "a.y = k % 2 == 0 and k or nil",
  "a[1] = k return a[1]", "a[#a % 4 + 1] = k", "return a(k)", "return (a(table.unpack(t1, 1, k)))", "local v = a(k) return v", "return a:method(k)",
  "local guard <close> = a return k", "do local guard <close> = a end return k", "local guard <close> = a return table.unpack(t1, 1, k)",
  "local n = 0 for _ in pairs(a) do n = n + 1 end return n", "local n = 0 for at in ipairs(a) do n = at if n > 5 then break end end return n",
  "return getmetatable(a) == getmetatable(b)", "return rawlen(a)", "return #{ a, b, k }", "return table.unpack(a)",
  "local t = { a, b } table.insert(t, a or 1) return table.remove(t) == a", "table.insert(a, k) return table.remove(a)",
  "local n = 0 for _ = k % 3, a, b do n = n + 1 if n > 3 then break end end return n",
  "return setmetatable({ x = k }, getmetatable(a)).y", "local t = setmetatable({}, getmetatable(a)) t.x, t[1] = k, k return rawget(t, 'x')",
  "return math.floor(a), math.abs(b)", "return a and b or k", "return select(k % 2 + 1, a, b)",
}

local function varied_operation(builder)
  local pool = builder:pick(POOLS)
  local other = builder:pick { pool, pool, "Mixed" }
  return ("for k = 1, 6 do mix_all(pcall(function(a, b) %s end, %s[%s %% (#%s + 1)], %s[%s * 5 %% #%s + 1])) end"):format(
    builder:pick(OPERATIONS), pool, builder:pick(TURNS), pool, other, builder:pick(TURNS), other)
end

-- Closures that hold closures are inlined behind a guard on the very closure.
local function varied_tree(builder)
  return ("for k = 1, 6 do mix_all(Trees[%s %% #Trees + 1](k)) end"):format(builder:pick(TURNS))
end

return {
  PRELUDE = [[
Mixed = { 1, 2.5, "3", "x", ("long"):rep(20), true, false, 2, 1.0, type, pass_on, coroutine.create(type), { x = 1 }, -3, "" }
Shapes = {} for n = 1, 12 do Shapes[n] = setmetatable({ ["own" .. n] = n, x = n % 3 > 0 and n or nil, method = pass_on }, n % 4 == 0 and Base or n % 4 == 1 and {} or nil) end
Lists = { {}, { 1, 2, 3 }, { 0.5, 1.5 }, { "a", 2 }, { true, false }, { 1, 2, x = 1 }, { [0] = 0, 1 }, setmetatable({ 1, 2 }, {}), { {}, {} }, { 1, [100] = 2 } }
function handled(handler, target) local metatable = { __index = target or handler, __newindex = target or handler } for name in ("add mod unm bnot len concat call eq lt le close"):gmatch("%a+") do metatable["__" .. name] = handler end return setmetatable({}, metatable) end
Handlers = { handled(function() return 1 end), handled(function() end), handled(type), handled(rawequal), handled(function(...) return select("#", ...) end), handled(handled(function() return 2 end)), handled(type, { x = 4 }), handled(rawequal, handled(type, { y = 1 })), handled(function(_, _, v) return v and 3, 4 end), handled(math.type) }
Trees = {} for n = 1, 4 do local left, right = Trees[n - 1] or pass_on, function(k) return k * n end Trees[n] = function(k) return left(k) - right(k) end end
for _ = 1, 12 do Handlers[8] = handled(rawequal, Handlers[8]) end
]],
  STATEMENTS = { varied_operation, varied_operation, varied_operation, varied_tree },
}
