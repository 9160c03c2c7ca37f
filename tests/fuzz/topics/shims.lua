-- What compatibility layers, hot patchers and debuggers do with the debug library.
local LIMB = require "grammar".LIMB

-- The compiler takes a variable that nothing assigns for a constant, so the two sides of a join come in both kinds.
local OWNERS = {
  "local held = 1 local function get() return held end",
  "local held = i local function get() return held end",
  "local held = 0.5 local function get() return held end",
  "local held = 2 local function get() return held end held = held + i",
  "local held = 3 local function get() if i < 0 then held = 0 end return held end",
  "local held = 4 local get = reader_of(<integer> & 63)",
}
local WRITERS = {
  "local put = counter_from(0)",
  "local put = load('local held return function() held = (held or 0) + 1 end')()",
  "local other = 0 local function put() other = other + 2 end",
  "local other = 5 local function put() other = other * 0.5 + 1 end",
}
local PATCHES = {
  "join(put, get)", "join(put, get)", "join(put, get)", "join(get, put)", "debug.setupvalue(get, variable_of(get), 7)",
  "join(put, get) join(get, reader_of(9))", "join(put, (function() return held end))",
}
local USES = {
  "put() sum = sum + held", "sum = sum + held put() sum = sum * 3 % 1001 + held", "put() sum = sum + get()",
  "sum = sum + get() put() sum = sum + held + get()", "if k % 4 == 0 then put() end sum = sum + held",
  "pcall(put) sum = sum + (function() return held end)()", "put() if k == 2 then <body> end sum = sum + held",
}

-- The patch comes before the loop or in it, while the variable's frame is live.
local function patch_live(builder)
  local patch, is_early = builder:pick(PATCHES), builder:one_in(2)
  return ("if i %% %d == 0 then %s %s local sum = 0 %s for k = 1, %d do %s %s end mix(sum) mix(held) mix(is_shared(put, get)) end"):format(
    builder:pick { 1, 5, 20 }, builder:pick(OWNERS), builder:pick(WRITERS), is_early and patch or "", builder:pick { 3, 12, 90 },
    is_early and "" or ("if k == i %% 11 then %s end"):format(patch), builder:pick(USES))
end

-- The frame has returned, and the closures have been called for a while.
local function patch_later(builder)
  return ("do kept.pair@ = kept.pair@ or (function() %s %s return { get, put } end)() local get, put = table.unpack(kept.pair@) local held = 6 if i %% %d == 17 then %s end for k = 1, 3 do put() mix(get()) end mix(held) end"):format(
    builder:pick(OWNERS), builder:pick(WRITERS), builder:pick { 20, 1000 }, builder:pick(PATCHES))
end

-- A loop, and values of the right type for its hidden registers, counted back from the last.
local LOOPS = {
  { "for k = 1, 12", { "2, k + 3", "2, -k", "1, 2", "1, 0", "1, 15", "0, 3", "0, -1" } },
  { "for k = i % 9 + 5, 1, -1", { "2, 40", "1, 1", "0, -2", "0, 5" } },
  { "for k = 1, #row, 7", { "2, 100", "2, -5", "1, 14", "0, 30" } },
  { "for k = 0.5, 9", { "2, k + 2.25", "1, 3.0", "1, 12.5", "0, 0.5", "0, -1.0" } },
  { "for k in ipairs(t1)", { "1, k + 2", "1, 1", "2, row", "3, function(_, at) return at < 6 and at + 2 or nil end" } },
  { "for k in function(last, at) if at < last then return at + 1 end end, 9, 0", { "1, k + 2", "2, 4" } },
}

local function set_loop_register(builder)
  local loop = builder:pick(LOOPS)
  return ("do local fuel = 25 %s do fuel = fuel - 1 if fuel < 0 then break end if fuel == 22 and %s then set_hidden(%s) end i1 = i1 * 3 + (row[k] or 1) mix(k) end end"):format(
    loop[1], builder:pick { "true", "i % 8 == 0", "i > 30", "<boolean>" }, builder:pick(loop[2]))
end

return {
  PRELUDE = [[
function variable_of(f) for k = 1, 9 do local name, v = debug.getupvalue(f, k) if name ~= "i" and (v == nil or math.type(v)) then return k end end end
function join(f, g) debug.upvaluejoin(f, variable_of(f), g, variable_of(g)) end
function is_shared(f, g) return debug.upvalueid(f, variable_of(f)) == debug.upvalueid(g, variable_of(g)) end
function reader_of(held) return function() return held end end
function counter_from(held) return function() held = held + 1 return held end end
function environment_of(f) for k = 1, 60 do local name, v = debug.getupvalue(f, k) if name == "_ENV" or not name then return name and k, v end end end
function setfenv(f, environment) local k = environment_of(f) if k then debug.upvaluejoin(f, k, reader_of(environment), 1) end return f end
function getfenv(f) return select(2, environment_of(f)) or _G end
function last_local(wanted) local last for k = 1, 250 do local name = debug.getlocal(3, k) if not name or name == "(temporary)" then return last end last = name == wanted and k or last end end
function set_hidden(back, v) local k = last_local("(for state)") if k then debug.setlocal(2, k - back, v) end end
function set_named(name, v) local k = last_local(name) if k then debug.setlocal(2, k, v) end end
Worlds = { { g1 = 1, g2 = 2 }, setmetatable({ g1 = 0.5 }, { __index = _G }), { g2 = 7, g1 = 8 } }
function in_world(n) g2 = g2 + 1 return g1 + n end
bump = counter_from(0)
]],
  STATEMENTS = {
    patch_live, patch_live, patch_live, patch_live, patch_live, patch_live, patch_live, patch_later, patch_later,
    set_loop_register, set_loop_register, set_loop_register,
    "bump() i1 = i1 * 3 + c2", "mix(in_world(i)) mix(getfenv(in_world).g2)",
    "mix(setfenv(function() g2 = g1 return g1 + g2 end, Worlds[i % 3 + 1])())",
    "do local function sum() local s = 0 for k = 1, 9 do s = s + g1 if k == i % 16 then setfenv(sum, Worlds[k % 3 + 1]) end end return s end mix(sum()) end",
    "do local f = load('return g1') debug.setupvalue(f, 1, Worlds[i % 3 + 1]) for k = 1, 4 do mix(f()) end end",
    "do local fixed = 5 for k = 1, 9 do if k == i % 16 then set_named('fixed', <number>) end mix(k % 4 * fixed) end end",
    "do local fixed = 5 local function get() return fixed end for k = 1, 9 do if k == i % 16 then set_named('fixed', i) end mix(get()) end end",
    "for k = 1, 6 do if k == i % 8 then set_named('k', <integer>) end mix(row[k]) end",
    "do local made = {} for k = 1, 3 do made[k] = function() return k end end if <boolean> then join(made[1], made[3]) end mix(is_shared(made[1], made[3])) mix(made[1]()) end",
    LIMB .. "do local fuel = 20 for k in pairs(t1) do fuel = fuel - 1 if fuel < 0 then break end if fuel == 17 and <boolean> then set_hidden(1, i % 8 + 1) end mix(k) end end",
    LIMB .. "do local fuel = 20 for k, v in pairs(t1) do fuel = fuel - 1 if fuel < 0 then break end if fuel == 17 and <boolean> then set_hidden(2, <boolean> and t2 or row) end mix(v) end end",
  },
  UPSETS = {
    "join(bump, function() return c2 end)", "join(bump, function() return c2 end)", "join(bump, function() return i3 end)",
    "setfenv(in_world, Worlds[i % 3 + 1])", "setfenv(in_world, _G)", "debug.setupvalue(function() return c2 end, 1, i)",
  },
}
