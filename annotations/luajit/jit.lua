---@meta jit
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

---@class limb.luajit
---@field version string
---@field version_num integer
---@field os "Linux"
---@field arch "x64"
---@field on fun(...) # with an argument, these three do nothing
---@field off fun(...)
---@field flush fun(...)
---@field status fun(): boolean
---@field attach fun(...) # does nothing
---@field opt { start: fun(...) } # does nothing
jit = {}

return jit
