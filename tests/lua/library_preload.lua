-- Limb's modules are found with package.preload empty, and what a script puts there comes first.
assert(next(package.preload) == nil and #package.searchers == 4)
assert(require("limb.int").u128)
package.preload["limb.simd"] = function() return "another" end
assert(require "limb.simd" == "another")
assert(not pcall(require, "limb.missing"))
