-- Makes this state safe for a mutant, and makes what it computes the same in every mode.
--
-- Afterwards nothing can write or remove a file, start a process or load C code, since no reference to such a function
-- is left. Nor can a program see an address, the clock, the sign of a NaN, or when the collector ran.
local confinement = {}

local function keep_only(library, names)
  local is_kept = {}
  for name in names:gmatch "%S+" do is_kept[name] = true end
  for name in pairs(library) do library[name] = is_kept[name] and library[name] or nil end
end

local function refuse() return nil, "not allowed" end
local function ignore() return 0 end

local function remove_powers(write)
  local sink = { write = function(self, ...) write(...) return self end, flush = ignore }
  keep_only(io, "type")
  io.open, io.write, io.stdout, io.stderr = refuse, write, sink, sink
  keep_only(os, "")
  os.getenv, os.clock, os.time, os.date = refuse, ignore, ignore, function() return "today" end
  os.exit = function() error "the program exits" end
  -- Limb counts no work under a hook.
  keep_only(debug, "getinfo getmetatable setmetatable getupvalue setupvalue upvaluejoin getlocal")
  debug.sethook, debug.gethook, debug.traceback = ignore, ignore, function(message) return message end
  keep_only(package, "config loaded path searchers")
  package.preload, package.cpath = {}, ""
  local real_load = load
  function load(chunk, name, _, ...) return real_load(chunk, name, "t", ...) end
  loadfile, dofile = refuse, refuse
end

local HAS_ADDRESS = { table = true, ["function"] = true, thread = true, userdata = true }

local function hide_addresses()
  local real_tostring, real_format, type, get_metatable = tostring, string.format, type, debug.getmetatable
  local function disguise(value)
    if value ~= value then return "nan" end
    if not HAS_ADDRESS[type(value)] then return value end
    local metatable = get_metatable(value)
    return metatable and rawget(metatable, "__tostring") and value or type(value) .. ": 0x1"
  end
  local function disguise_all(...)
    if select("#", ...) > 0 then return disguise((...)), disguise_all(select(2, ...)) end
  end
  function tostring(value) return real_tostring(disguise(value)) end
  function string.format(format, ...)
    if type(format) == "string" and format:find "%%[-%d]*p" then error "%p is not allowed" end
    return real_format(format, disguise_all(...))
  end
end

-- Without weak tables and finalizers, the collector cannot be seen.
function confinement.load(source, name) return assert(load(source:gsub("__mode", "__MODE"):gsub("__gc", "__GC"), "=" .. name)) end

-- `write` gets all that the program prints. `read_module(name)` gives a module's source, or nil.
function confinement.enter(write, read_module)
  local searchers = package.searchers
  for index = #searchers, 1, -1 do searchers[index] = nil end
  searchers[1] = function(name)
    local source = read_module(name)
    return source and confinement.load(source, name)
  end
  remove_powers(write)
  hide_addresses()
  math.randomseed(1)
  collectgarbage, math.randomseed = ignore, ignore
  function print(...)
    for index = 1, select("#", ...) do write(tostring((select(index, ...))), "\t") end
    write "\n"
  end
end

return confinement
