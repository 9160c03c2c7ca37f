-- Calls of the library functions that the compiler has rules for, with right, missing, extra and wrong arguments.
local series = require "random".series

-- The kinds of the arguments. Tables are new, since a function may change them.
local SIGNATURES = {
  "assert value value", "getmetatable table", "ipairs table", "pairs table", "rawequal value value", "rawget table index",
  "rawlen table", "select index value value", "setmetatable table metatable", "tonumber value", "tonumber text index", "type value",
  "math.abs number", "math.ceil number", "math.floor number", "math.sqrt number", "math.exp number", "math.log number",
  "math.log number index", "math.cos number", "math.tan number", "math.asin number", "math.acos number", "math.max number number",
  "math.min number number number", "math.tointeger number", "math.type value", "math.ult index index", "math.fmod number number",
  "string.byte text index", "string.byte text index index", "string.char index", "string.char index index", "string.len text",
  "string.sub text index", "string.sub text index index", "table.insert table value", "table.insert table index value",
  "table.remove table", "table.remove table index", "table.unpack table", "Step table index", "resumes value",
}

local ARGUMENTS = {
  value = { "<value>", "<number>", "Odd[i % 12]" },
  number = { "<number>", "<integer>", "<double>", "i / 7", "Odd[i // 8 % 12]" },
  index = { "1", "2", "-1", "i % 5", "i % 9 - 4", "i % 4 + 0.0", "i % 3 / 2", "i * 3", "nil", "'2'" },
  text = { "<string>", "'abcdefghijklmnopqrstuvwxyz'", "''", "i" },
  table = { "{ 1, 2, i }", "{}", "{ 0.5, nil, 3, x = 1 }", "new_odd_table(i)", "new_odd_table(i // 16)", "new_odd_table(i // 40 * 3)" },
  metatable = { "Point", "nil", "{}", "Mortal", "{ __mode = 'k' }", "{ __index = t1 }" },
}
local KINDS = { "value", "number", "index", "text", "table" }

local function new_arguments(builder, kinds)
  local count = builder:one_in(6) and builder:random(#kinds + 2) - 1 or #kinds
  return series(count, ", ", function(index)
    local right = builder:pick(ARGUMENTS[kinds[index] or "value"])
    if not builder:one_in(5) then return "(" .. right .. ")" end
    local wrong = builder:pick(ARGUMENTS[builder:pick(KINDS)])
    return builder:one_in(2) and "(" .. wrong .. ")" or ("(i %% 7 == 3 and (%s) or (%s))"):format(wrong, right)
  end)
end

-- The text of an error names the function as each Lua happens to find it, so only the fact of one is mixed.
local CALLS = {
  "mix_results(pcall(function() return F(A) end))", "mix_results(pcall(function() local a, b = F(A) return a, b end))",
  "mix_results(pcall(function() mix((F(A))) end))", "do local is_done, v = pcall(F, A) mix(is_done and v) end",
  "mix_results(pcall(function() F(A) end))",
}

local function library_call(builder)
  local kinds = {}
  for word in builder:pick(SIGNATURES):gmatch "%S+" do kinds[#kinds + 1] = word end
  local parts = { F = table.remove(kinds, 1) }
  parts.A = new_arguments(builder, kinds)
  return (builder:pick(CALLS):gsub(parts.A == "" and ", A" or "^$", ""):gsub("[FA]", parts))
end

local function library_calls(builder) return series(4, "; ", function() return library_call(builder) end) end

return {
  PRELUDE = [[
Step, Odd = ipairs {}, { 1, 2.5, "3", "x", true, {}, print, -0.0, 1e300, math.mininteger, io.stdout }
function mix_results(is_done, ...) if is_done then mix_all(...) end mix(is_done) end
function resumes(...) return (coroutine.resume(...)) end
OddMetatables = { { __index = { [3] = 7 } }, { __len = function() return 1 end }, { __newindex = function() end }, { __pairs = ipairs }, { __metatable = 1 }, {}, { __index = function(_, k) return k == 3 and 1 or nil end } }
function new_odd_table(n) return setmetatable(n % 3 == 0 and { 1, 2 } or n % 3 == 1 and { "a", 2.5, x = 1 } or { 0.5, 1.5 }, OddMetatables[n % 9]) end
]],
  STATEMENTS = { library_calls },
}
