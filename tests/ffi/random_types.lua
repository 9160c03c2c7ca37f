-- Random C types. Each has its declaration, and its *leaves*: the scalars that hold its value, with the text that
-- makes one from a number and reads one as a number, in C and in Lua.
local types = {}

local function scalar(name, rules)
  rules = rules or {}
  return {
    name = name, bits = rules.bits, is_wide_vector = rules.is_wide_vector,
    leaves = { {
      path = "",
      c_make = rules.c_make or "(" .. name .. ")%s", c_read = rules.c_read or "(long)%s",
      lua_make = rules.lua_make or "%s", lua_read = rules.lua_read or "%s",
    } },
  }
end

local function float(name)
  return scalar(name, { c_make = "((%s & 4095) * 0.25)", c_read = "(long)(%s * 4)", lua_make = "((%s & 4095) * 0.25)", lua_read = "whole(%s * 4)" })
end

local function complex(name)
  return scalar(name, {
    c_make = "complex_of(%s)", c_read = "sum_of_parts(%s)", lua_make = "complex_of(%s)", lua_read = "sum_of_parts(%s)",
  })
end

local function vector(name, lanes, is_wide)
  return scalar(name, {
    c_make = "((" .. name .. "){1, 2} + (float)(%s & 255))", c_read = "sum_of_lanes(%s)", is_wide_vector = is_wide,
    lua_make = "vector_of(" .. lanes .. ", %s)", lua_read = "sum_of_lanes(%s)",
  })
end

local INTEGERS = {
  scalar("signed char", { bits = 8 }), scalar("unsigned char", { bits = 8 }), scalar("short", { bits = 16 }),
  scalar("unsigned short", { bits = 16 }), scalar("int", { bits = 32 }), scalar("unsigned", { bits = 32 }),
  scalar("long", { bits = 64 }), scalar("unsigned long long", { bits = 64 }),
  scalar("_Bool", { bits = 1, c_make = "(%s & 1)", lua_make = "(%s & 1 == 1)", lua_read = "(%s and 1 or 0)" }),
}
local COMMON = { float "float", float "double", INTEGERS[2], INTEGERS[3], INTEGERS[5], INTEGERS[7] }
local RARE = {
  float "long double", complex "float _Complex", complex "double _Complex", vector("two_floats", 2), vector("four_floats", 4, true),
  scalar("enum color", { c_make = "(enum color)(%s & 1)", lua_make = "(%s & 1)", lua_read = "tonumber(%s)" }),
  scalar("char*", { lua_make = "ffi.cast('char*', %s)", lua_read = "tonumber(ffi.cast('long', %s))" }),
  scalar("__int128", {
    c_make = "((__int128)%s * 0x7654321076543)", c_read = "(long)(%s >> 30)",
    lua_make = "(i128(%s) * 0x7654321076543)", lua_read = "i64(%s >> 30):tointeger()",
  }),
}

types.DECLARATIONS = [[
enum color { red, green };
typedef float two_floats __attribute__((vector_size(8))), four_floats __attribute__((vector_size(16)));
]]

types.C_HELPERS = [[
static double _Complex complex_of(long n) { return __builtin_complex((double)(n & 255), (double)(n >> 8 & 255)); }
static long sum_of_parts(double _Complex z) { return (long)(__real__ z + 1000 * __imag__ z); }
#define sum_of_lanes(v) ((long)((v)[0] + 1000 * (v)[1] + (v)[sizeof(v) / 4 - 1]))
]]

types.LUA_HELPERS = [[
local ffi, simd, int, whole = require "limb.ffi", require "limb.simd", require "limb.int", math.tointeger
local i64, i128 = int.i64, int.i128
local complex, vectors = ffi.typeof "double _Complex", { [2] = simd.f32x2(1, 2), [4] = simd.f32x4(1, 2, 0, 0) }
local function complex_of(n) return complex(n & 255, n >> 8 & 255) end
local function sum_of_parts(z) return whole(z.re + 1000 * z.im) end
local function vector_of(lanes, n) return vectors[lanes] + (n & 255) end
local function sum_of_lanes(v) return whole(v[1] + 1000 * v[2] + v[#v]) end
]]

function types.scalar(random) return random:pick(random:one_in(6) and RARE or random:one_in(3) and INTEGERS or COMMON) end

local function add_leaves(record, member, prefix)
  for _, leaf in ipairs(member.leaves) do
    table.insert(record.leaves, setmetatable({ path = prefix .. leaf.path }, { __index = leaf }))
  end
end

local add_members

-- Gives its declaration. Only a member that is `live` holds a value, as one member of a union does.
local function member_of(random, record, earlier, is_live)
  local name = "m" .. record.member_count
  record.member_count = record.member_count + 1
  if random:one_in(5) then
    local integer = random:pick(INTEGERS)
    if random:one_in(6) and not is_live then return ("%s : %d;"):format(integer.name, random:random(integer.bits + 1) - 1) end
    if is_live then add_leaves(record, integer, "." .. name) end
    return ("%s %s : %d;%s"):format(integer.name, name, random:random(integer.bits), random:one_in(8) and " int : 0;" or "")
  elseif random:one_in(12) then
    local keyword = random:pick { "struct", "union" }
    return ("%s { %s };"):format(keyword, add_members(random, record, earlier, keyword, is_live))
  end
  local member = #earlier > 0 and random:one_in(5) and random:pick(earlier) or types.scalar(random)
  if #member.leaves > 6 then member = types.scalar(random) end
  local length = random:one_in(6) and random:random(3)
  for index = 0, is_live and (length or 1) - 1 or -1 do add_leaves(record, member, "." .. name .. (length and "[" .. index .. "]" or "")) end
  record.is_wide_vector = record.is_wide_vector or member.is_wide_vector
  table.insert(record.fields, name)
  local attribute = random:one_in(25) and "packed" or random:one_in(25) and "aligned(" .. (1 << random:random(4)) .. ")"
  return ("%s %s%s%s;"):format(member.name, name, length and "[" .. length .. "]" or "", attribute and " __attribute__((" .. attribute .. "))" or "")
end

function add_members(random, record, earlier, keyword, is_live)
  local count = random:random(random:one_in(4) and 7 or 3)
  local live = random:random(count)
  return random.series(count, " ", function(index)
    return member_of(random, record, earlier, is_live and (keyword == "struct" or index == live))
  end)
end

function types.record(random, earlier)
  local keyword = random:one_in(6) and "union" or "struct"
  local record = { name = keyword .. " r" .. #earlier, leaves = {}, fields = {}, member_count = 0 }
  local attribute = random:one_in(10) and "packed" or random:one_in(15) and "aligned(" .. (1 << random:random(4)) .. ")"
  record.declaration = ("%s { %s }%s;\n"):format(record.name, add_members(random, record, earlier, keyword, true),
    attribute and " __attribute__((" .. attribute .. "))" or "")
  if random:one_in(10) then
    record.declaration = ("#pragma pack(push, %d)\n%s#pragma pack(pop)\n"):format(1 << random:random(4) - 1, record.declaration)
  end
  return record
end

return types
