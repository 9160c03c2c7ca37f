-- After confinement, no function that could do harm is within a mutant's reach, and addresses do not show.
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local confinement = require "confinement"
local modules = require "modules"

local HARMFUL = {}
for _, name in ipairs {
  "io.open", "io.popen", "io.output", "io.tmpfile", "os.execute", "os.remove", "os.rename", "os.tmpname", "package.loadlib",
  "package.searchers[3]", "package.searchers[4]", "debug.getregistry", "loadfile", "dofile",
} do HARMFUL[load("return " .. name)()] = name end

local is_seen = {}
local function visit(value)
  assert(not HARMFUL[value], HARMFUL[value])
  if is_seen[value] or type(value) ~= "table" and type(value) ~= "function" then return end
  is_seen[value] = true
  for _, item in next, type(value) == "table" and value or {} do visit(item) end
  for index = 1, type(value) == "function" and 255 or 0 do visit((select(2, debug.getupvalue(value, index))) or false) end
  visit(debug.getmetatable(value) or false)
end

confinement.enter(function() end, modules.read)
visit(_G)
assert(is_seen[modules.read], "the walk follows upvalues")
assert(not pcall(require, "lfs") and not pcall(require, "limb.jit"))
assert(not load(string.dump(visit)))
assert(tostring {} == tostring {} and ("%s"):format(print) == ("%s"):format(visit))
assert(not pcall(string.format, "%p", {}))
