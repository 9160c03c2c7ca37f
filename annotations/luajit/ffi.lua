---@meta ffi
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

return require "limb.ffi"
