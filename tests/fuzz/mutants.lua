-- Runs mutants of real programs interpreted, and compiled in several ways. See search.lua.
--
--   lua5.4 mutants.lua LIMB FIRST_SEED COUNT [SECONDS]
--   lua5.4 mutants.lua print SEED
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
require "search"("mutants", require "mutator".make_case, arg)
