-- Runs programs that are made from templates interpreted, compiled in several ways, and on Lua. See search.lua.
--
--   lua5.4 differential.lua LIMB FIRST_SEED COUNT [SECONDS]
--   lua5.4 differential.lua print SEED
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
require "search"("generated", require "generator".make_case, arg)
