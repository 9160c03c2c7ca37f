-- usage: limb [OPTION...] against_c.lua SEED
-- Makes random structs and signatures, and has the C compiler build a library from them. The two must agree on each
-- layout, and on the values in each call: from Lua to C, and from C to a callback.
local Random, types, ffi = require "random", require "random_types", require "limb.ffi"
local series = Random.series

local RECORDS, FUNCTIONS, PASSES = 40, 50, 130

-- Statements that give each leaf of a variable a value from the number `n`, and that add them all to the hash `h`.
local function fill(language, type, variable)
  return series(#type.leaves, " ", function(index)
    local leaf = type.leaves[index]
    return ("n = n * 6364136223846793005 + 1; %s%s = %s;"):format(variable, leaf.path, leaf[language .. "_make"]:format "(n >> 7)")
  end)
end
local function mix(language, type, variable)
  return series(#type.leaves, " ", function(index)
    local leaf = type.leaves[index]
    return ("h = h * 31 + %s;"):format(leaf[language .. "_read"]:format(variable .. leaf.path))
  end)
end

local function make_in_c(type, name) return ("%s %s; %s"):format(type.name, name, fill("c", type, name)) end

-- A scalar goes through an array, which narrows it as C's variable does.
local function make_in_lua(type, name)
  if type.fields then return ("local %s = ffi.new '%s' %s"):format(name, type.name, fill("lua", type, name)) end
  return ("local %s = ffi.new '%s[1]' %s %s = %s[0]"):format(name, type.name, fill("lua", type, name .. "[0]"), name, name)
end

local function each_parameter(signature, separator, describe)
  return series(#signature, separator, function(index) return describe(signature[index], "p" .. index) end)
end

local function random_signature(random, records, number)
  local function any() return random:one_in(2) and random:pick(records) or types.scalar(random) end
  local signature = { result = any(), number = number }
  for index = 1, random:random(random:one_in(3) and 14 or 4) do signature[index] = any() end
  signature.has_callback = not signature.result.is_wide_vector
  for _, type in ipairs(signature) do signature.has_callback = signature.has_callback and not type.is_wide_vector end
  local parameters = each_parameter(signature, ", ", function(type, name) return type.name .. " " .. name end)
  signature.head = ("%s f%d(%s)"):format(signature.result.name, number, parameters)
  signature.pointer = ("%s (*)(%s)"):format(signature.result.name, parameters)
  signature.caller_head = ("long call%d(%s, unsigned long n)"):format(number, signature.pointer:gsub("%(%*%)", "(*f)", 1))
  signature.names = each_parameter(signature, ", ", function(_, name) return name end)
  return signature
end

-- The function's result follows from its arguments. Its caller makes those from a number, and hashes the result.
local function signature_in_c(signature)
  return ("%s { unsigned long h = 0, n; %s n = h; %s return r; }\n%s { unsigned long h = 0; %s %s r = f(%s); %s return h; }\n"):format(
    signature.head, each_parameter(signature, " ", function(type, name) return mix("c", type, name) end), make_in_c(signature.result, "r"),
    signature.caller_head, each_parameter(signature, " ", make_in_c), signature.result.name, signature.names, mix("c", signature.result, "r"))
end

-- The same two in Lua.
local function signature_in_lua(signature)
  return assert(load(("%s return function(%s) local h = 0 %s local n = h %s return r end,\nfunction(f, n) local h = 0 %s local r = f(%s) %s return h end"):format(
    types.LUA_HELPERS, signature.names, each_parameter(signature, " ", function(type, name) return mix("lua", type, name) end),
    make_in_lua(signature.result, "r"), each_parameter(signature, " ", make_in_lua), signature.names, mix("lua", signature.result, "r"))))()
end

-- Its size, alignment and offsets, and then functions that write and read it in memory.
local function record_in_c(record, number)
  local offsets = series(#record.fields, "", function(index) return (", __builtin_offsetof(%s, %s)"):format(record.name, record.fields[index]) end)
  return ("const long layout%d[] = {sizeof(%s), _Alignof(%s)%s};\nvoid fill%d(%s* p, unsigned long n) { %s }\n"):format(
    number, record.name, record.name, offsets, number, record.name, fill("c", record, "(*p)"))
end

local function check_record(library, record, number)
  ffi.cdef(("extern const long layout%d[]; void fill%d(%s*, unsigned long);"):format(number, number, record.name))
  local layout, size = library["layout" .. number], ffi.sizeof(record.name)
  assert(layout[0] == size and layout[1] == ffi.alignof(record.name), "another size or alignment")
  for index, field in ipairs(record.fields) do assert(layout[index + 1] == ffi.offsetof(record.name, field), "another offset") end
  local by_lua, hash = assert(load(("%s return function(n) %s return v end, function(v) local h = 0 %s return h end"):format(
    types.LUA_HELPERS, make_in_lua(record, "v"), mix("lua", record, "v"))))()
  for n = 1, PASSES do
    local by_c, own = ffi.new(record.name), by_lua(n)
    library["fill" .. number](by_c, n)
    assert(hash(own) == hash(by_c), "another value")
    assert(ffi.string(own, size) == ffi.string(by_c, size), "other bytes")
  end
end

local function check_calls(library, signature)
  local _, caller = signature_in_lua(signature)
  local callee, c_caller = library["f" .. signature.number], library["call" .. signature.number]
  local is_possible, refusal = pcall(caller, callee, 0)
  if not is_possible and not signature.has_callback and refusal:find "with a 16%-byte vector can take only" then return end
  for n = 1, PASSES do assert(caller(callee, n) == c_caller(callee, n), "a call to C gave another result") end
end

local function check_callback(library, signature)
  if not signature.has_callback then return end
  local callback = ffi.cast(signature.pointer, (signature_in_lua(signature)))
  local callee, c_caller = library["f" .. signature.number], library["call" .. signature.number]
  for n = 1, PASSES do assert(c_caller(callback, n) == c_caller(callee, n), "a callback gave another result") end
  callback:free()
end

local function build(source)
  local path = os.tmpname()
  local compiler = assert(io.popen("cc -O1 -w -Wno-psabi -Wno-packed-bitfield-compat -shared -fPIC -x c - -o " .. path, "w"))
  compiler:write(source)
  local is_built = compiler:close()
  local library = is_built and ffi.load(path)
  os.remove(path)
  return assert(library, "the C compiler failed")
end

local random, records, signatures = Random.new(math.tointeger(arg[1])), {}, {}
for number = 1, RECORDS do records[number] = types.record(random, records) end
for number = 1, FUNCTIONS do signatures[number] = random_signature(random, records, number) end
local declarations = types.DECLARATIONS .. series(RECORDS, "", function(number) return records[number].declaration end)
  .. series(FUNCTIONS, "", function(number) return signatures[number].head .. ";\n" .. signatures[number].caller_head .. ";\n" end)
local library = build(declarations .. types.C_HELPERS .. series(RECORDS, "", function(number) return record_in_c(records[number], number) end)
  .. series(FUNCTIONS, "", function(number) return signature_in_c(signatures[number]) end))
ffi.cdef(declarations)

local function check_each(check, subjects)
  for number, subject in ipairs(subjects) do
    local is_right, problem = pcall(check, library, subject, number)
    if not is_right then error(("%s\n%s\nin: %s"):format(declarations, problem, subject.declaration or subject.head), 0) end
  end
end
check_each(check_record, records)
check_each(check_calls, signatures)
check_each(check_callback, signatures)
-- Compiled calls are made in another way once there are callbacks.
check_each(check_calls, signatures)
