-- What libFuzzer's inputs are given to, by the name of the target. Lua 5.4 runs this file too, and where a target
-- gives a string, both must give the same.
local targets = {}
local is_limb = pcall(require, "limb.int")

local function outcome(work, ...)
  local results = table.pack(pcall(work, ...))
  for index = 1, results.n do
    local value = results[index]
    results[index] = value ~= value and "nan" or math.type(value) == "float" and ("%a"):format(value) or tostring(value)
  end
  return table.concat(results, "\t", 1, results.n)
end

local function parts_of(input) return input:match("^([^\n]*)\n?([^\n]*)\n?(.*)$") end

function targets.source(input)
  local chunk, problem = load(input, "=input", "t", {})
  -- Releases of Lua differ in how deep they nest, and in the line on which a call starts.
  if not chunk then
    return not problem:find("overflow") and not problem:find("C levels") and problem:gsub(" %(to close '%(' at line %d+%)", "") or nil
  end
  if not is_limb then return "loads" end
  local dumped = string.dump(chunk, #input % 2 == 0)
  assert(string.dump(assert(load(dumped, "=input", "b")), #input % 2 == 0) == dumped, "a chunk changed on being loaded")
  assert(not load(dumped:sub(1, (#input * 7919) % (#dumped - 1) + 1)), "a truncated chunk was loaded")
  local thread = coroutine.create(chunk)
  debug.sethook(thread, error, "", 2000)
  coroutine.resume(thread, 1, 2.5, "3", {})
  return "loads"
end

-- Limb compiles a pattern only after enough matching from the text, and this one is too long to compile itself.
local HAYSTACK, LONG_PATTERN = ("."):rep(1 << 14), "!" .. ("z?"):rep(520)

function targets.pattern(input)
  if is_limb and #input % 4 == 0 then HAYSTACK:find(LONG_PATTERN) end
  local pattern, subject, replacement = parts_of(input)
  -- Backtracking takes time that is exponential in these.
  if select(2, pattern:gsub("[*+%-?]", "")) > 4 then return end
  subject = subject:sub(1, 40)
  local start = #replacement % 7 - 3
  local function all_matches()
    local found = {}
    for first, second in subject:gmatch(pattern, start) do found[#found + 1] = first .. "," .. tostring(second) end
    return table.concat(found, ";")
  end
  return table.concat({ outcome(string.find, subject, pattern), outcome(string.find, subject, pattern, start, true),
    outcome(string.match, subject, pattern, start), outcome(string.gsub, subject, pattern, replacement),
    outcome(string.gsub, subject, pattern, string.upper, 2), outcome(all_matches) }, "\n")
end

function targets.format(input)
  local format, first, second = parts_of(input)
  if format:find("p") then return end
  if is_limb then pcall(string.format, format, require("limb.int").i200(-#first) << #second) end
  return outcome(string.format, format, tonumber(first) or first, tonumber(second) or second, math.mininteger, -1 / 3)
end

function targets.pack(input)
  local format, first, data = parts_of(input)
  if format:find("%d%d%d%d%d") then return outcome(string.packsize, format) end
  return table.concat({ outcome(string.pack, format, tonumber(first) or first, tonumber(data) or data, -1, 200),
    outcome(string.packsize, format), outcome(string.unpack, format, data, #first % 5 - 1) }, "\n")
end

function targets.number(input)
  return table.concat({ outcome(tonumber, input), outcome(tonumber, input:sub(2), (input:byte() or 0) % 37),
    outcome(utf8.len, input), outcome(utf8.codepoint, input, 1, -1, true), outcome(utf8.offset, input, 2) }, "\n")
end

function targets.integer(input)
  if not is_limb then return end
  local int, shape = require "limb.int", string.unpack("<I2", input .. "\0\0")
  local Type = (shape & 1 == 1 and int.signed or int.unsigned)(shape // 2 % 1024 + 1)
  local text = input:sub(3)
  pcall(function() return int[text], require("limb.simd")[text], require("limb.array").new(text, 1) end)
  local is_valid, value = pcall(Type, text)
  if not is_valid then return end
  assert(Type(tostring(value)) == value and Type.frombytes(value:tobytes()) == value, "an integer changed on being printed")
  assert(Type((value:tostring(16):gsub("^%-?", "%00x"))) == value, "an integer changed in base 16")
  local plain = #text < 18 and text:find("^%s*%-?%d+%s*$") and tonumber(text)
  assert(not plain or value:tointeger() == plain, "an integer was misread")
end

function targets.signature(input)
  if is_limb then pcall(push_function, input) end
end

function targets.declaration(input)
  return is_limb and run_in_new_state([[
    local ffi, input = require "ffi", ...
    pcall(ffi.cdef, input, ffi.typeof "short", "name", 3)
    for _, text in ipairs { input:match "[^;]*$", "struct { " .. input .. "; }", "a", "struct a" } do
      local is_type, type = pcall(ffi.typeof, text)
      local is_made, value = pcall(ffi.new, is_type and type, 2)
      assert(not is_type or tostring(type):find "^ctype<")
      if is_made then
        assert(ffi.sizeof(value) >= 0 and ffi.istype(type, value) and tostring(value))
        pcall(ffi.new, type, { value, a = { 1 } })
      end
    end]], input) or nil
end

-- The code is assembled, and never run.
function targets.assembly(input)
  return is_limb and run_in_new_state([[
    local constraints, code = (...):match "^([^\n]*)\n?(.*)$"
    for _, signature in ipairs { "()", "i64(i64)", "u128,bool(f32x4,u8[])" } do
      pcall(require "limb.asm".define, { signature = signature, code = code, constraints = constraints })
    end
    pcall(require "limb.asm".define, { signature = "i64(f32x4,u8)", code = ..., constraints = "=r,xm,i" })]], input) or nil
end

function targets.serialized(input)
  return is_limb and run_in_new_state([[
    local buffer = require "string.buffer"
    local is_valid, value = pcall(buffer.decode, ...)
    assert(not is_valid or type(buffer.decode(buffer.encode(value))) == type(value))]], input) or nil
end

function targets.option(input)
  -- Two write files, and one is there to end the process.
  for _, option in ipairs { "--profile", "--perf", "--max-work" } do
    if input:sub(1, #option) == option then return end
  end
  if is_limb then try_option(input) end
end

return assert(targets[os.getenv("LIMB_FUZZ_TARGET")], "LIMB_FUZZ_TARGET names no target of parsers.lua")
