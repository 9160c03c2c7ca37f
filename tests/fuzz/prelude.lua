-- The text around a generated loop. Each line of it can be removed alone, when a program is shrunk.
--
-- A program prints a digest of all that it gave to `mix`. That depends on no address, no NaN's sign and no timing of
-- the collector. Nor does it depend on how many temporaries a frame has, so `hook` ignores the walk over them. With the
-- global COMPILED, it also tells the compiler to flush or to hurry. Limb counts no work under a hook, so `hook` removes
-- itself in time. A local named `start` holds a key that depends on the order of `pairs`, so `show` leaves it out.
local prelude = {}

prelude.COMMON = [[
local digest, count, journal, depth = 0, 0, {}, 0
local flush, set = COMPILED and require("limb.jit").flush or os.clock, COMPILED and require("limb.jit").set or type
local function mix(v) count = count + 1 journal[count] = v or v == false return v end
local function mix_all(...) mix(select("#", ...)) for k = 1, select("#", ...) do mix((select(k, ...))) end return ... end
local function whole(v) return math.tointeger(v) or 3 end
local function text(v) return v ~= v and "nan" or tostring(v) end
local function pass_on(...) return ... end
local function down(k) return k > 0 and 1 + down(k - 1) or 0 end
local function pause(v) if coroutine.isyieldable() then mix(coroutine.yield(v)) end end
local function show(name, v) if name and name:byte() ~= 40 and name ~= "start" then mix(v) mix(type(v) == "table" and rawget(v, "x")) end return name end
local function inspect(thread, level) local info = debug.getinfo(thread, level + (thread == coroutine.running() and 1 or 0), "nltS") if not info or info.what == "C" then return end level = level + (thread == coroutine.running() and 1 or 0) mix_all(info.currentline, info.name, info.istailcall, select(2, debug.getlocal(thread, level, -1))) journal.is_walking = true for k = info.what == "main" and 25 or 1, 200 do if not show(debug.getlocal(thread, level, k)) then break end end journal.is_walking = nil end
local function poke(level, v) if not debug.getinfo(level + 1, "l") then return end for k = 70, 1, -1 do if (debug.getlocal(level + 1, k) or ""):find("^n_?%d") then debug.setlocal(level + 1, k, v) return end end end
local function find_upvalue(f) for k = 1, 40 do if (debug.getupvalue(f, k) or ""):find("^n_?%d") then return k end end end
local function hook(event, line) if count > 100000 then debug.sethook() end if journal.is_walking then return end mix(event) mix(line or debug.getinfo(2, "l").currentline) end
local Base = { bias = 1 } Base.__index = Base
function Base:sum() return (self.x or 0) + (self.y or 0) + self.bias end
local Point = setmetatable({}, Base) Point.__index = Point
local function point(x, y) return setmetatable({ x = x, y = y }, Point) end
Point.__add = function(a, b) return point((a.x or 0) + (b.x or 0), b.y) end
Point.__unm = function(a) return point(a.y, a.x) end
Point.__lt = function(a, b) return (a.x or 0) < (b.x or 0) end
Point.__eq = function(a, b) return a.x == b.x end
Point.__len = function(a) return a.y or 0 end
Point.__call = function(a, n) return a.x or 0, n end
Point.__concat = function() return "joined" end
local Magic = {} local o1, o2 = setmetatable({}, Magic), setmetatable({ own = 1 }, Magic)
for name in ("add mod shl unm len concat call index newindex eq lt le close"):gmatch("%a+") do Magic["__" .. name] = function() return 1 end end
local Mortal = { __gc = function() twice = function(n) return n * 2 end down(60) if math.random(9) == 1 then flush() end end } twice = function(n) return n * 2 end
local weak, keyed = setmetatable({}, { __mode = "v" }), setmetatable({}, { __mode = "k" })
local source = coroutine.wrap(function(n) while true do n = coroutine.yield(n, whole(n) + 1) end end)
local worker = coroutine.create(function(...) local n_0 = 0 while true do n_0 = n_0 + select("#", pcall(coroutine.yield, n_0, ...)) end end)
local map, holes, flags, kept = {}, { 1, nil, 3 }, { true, false, true }, {}
local row, sparse, sieve = {}, { [5000] = 1 }, { true, false, true, true } for k = 1, 70 do row[k] = k * k % 23 end
local zoo = { { x = 1 }, { y = 1, x = 2 }, { a = 0, x = 3 }, { b = 0, y = 2 }, point(4, 5), { [9] = 0, x = 6 }, {}, setmetatable({ c = 0 }, { __index = { x = 7 } }) }
local f1 = function(_, n) return n end
local a1, a2, a3 = { 1, 2, 3, 4 }, { 0.5, 1.5, 2.5 }, { 1, 2.5, 3 }
local r1, r2, r3 = point(1, 2), point(0.5, 3), point(nil, 4)
local t1, t2 = { 3, 1, 4, 1, 5, 9, 2, 6, x = 1, y = 2 }, { 2, 7, 1, 8, 2, 8, 1, 8, y = 3, x = 4 }
g1, g2 = 3, 4
Code = { a = 0, b = 1, c = 2, more = { d = 4 }, e = 5, f = 6, g = 7, h = 10 }
function decode(k) if k == Code.a then return 1 elseif k == Code.b then return 2.5 elseif k == Code.c then return elseif k == Code.more.d then return 4 elseif k == Code.e then return 5 elseif k == Code.f then return 6 elseif k == Code.g or k == 9 then return 7 elseif k == Code.h then return 8 end return k end
]]

-- Takes an integer type, a lane type and a number of lanes.
prelude.NATIVE = [[
local int, simd, array = require "limb.int", require "limb.simd", require "limb.array"
local W, lane, lanes = int.%s, "%s", %d
local V, words, cells = simd.vector(lane, lanes), array.new("u32", 16), array.new(lane, 80)
local bytes, long = words:view("i8"), words:view("u128")
local function wide(n) return W(int.i64(n)) end
purses = { { a = W(1), b = W(1), v = V(1) }, { a = W(0), b = W(1), v = V(2) } } for k = 1, 40 do purses[2][k] = "" end
]]

-- These are in the loop's own frame, or else upvalues.
prelude.VARIABLES = "local n1, n2, n3, i1, i2, i3, d1, d2, s1, v1, b1 = 1, 2, 0.5, 1, -7, 1 << 40, 0.25, 3.0, 'seed', nil, true\n"
  .. "local c1, c2 = 10, 3\n"
prelude.NATIVE_VARIABLES = "local w1, w2, x1, x2 = wide(12345), W.maxvalue, V(3), V.iota()\n"

prelude.NAMES = {
  number = "n1 n2 n3 g1 g2", integer = "i1 i2 i3", double = "d1 d2", string = "s1", value = "v1", boolean = "b1",
  array = "a1 a2 a3", record = "r1 r2 r3", tuple = "t1 t2", object = "o1 o2", func = "f1", wide = "w1 w2", xvector = "x1 x2",
}

prelude.RESULTS = "mix_all(n1, n2, n3, i1, i2, i3, d1, d2, s1, v1, b1, g1, g2, r1.x, r2.y, a1[1], #a2, t1.x, t2.y, t2[3], row[7], table.unpack(t1))\n"
prelude.NATIVE_RESULTS = "mix_all(w1, w2, x1, x2, words:tostring(), V.load(cells, 1))\n"

prelude.DIGEST = [[
debug.sethook() if set then set("--jit=off") end
local function add(bits) digest = (digest ~ digest >> 29) * 1000003 + bits end
local function add_text(s) add(#s) for k = 1, #s do add(s:byte(k)) end end
for k = 1, count do local v = journal[k] local kind = type(v) if kind == "number" then add(math.type(v) == "integer" and v or v ~= v and 7 or string.unpack("i8", string.pack("d", v)) + 1) elseif kind == "string" then add_text(v) elseif kind == "userdata" and not tostring(v):find("0x") then add_text((tostring(v):gsub("%-nan", "nan"))) else add(v == true and 11 or #kind) end end
print(count, digest)
]]

return prelude
