---@meta limb.asm
-- Annotations for the Lua language server. docs/asm.md is the reference.

---@class limb.Assembly
---@field signature string # such as "u64,u64(u64,u64)"
---@field code string # in Intel's syntax, where %N is operand N
---@field constraints? string # results, arguments and clobbers, such as "=a,=d,0,rm"
---@field volatile? boolean # it must run each time, in order
---@field fallback? function # runs where the CPU lacks an instruction

local asm = {}

---@param definition limb.Assembly
---@return function
---@nodiscard
function asm.define(definition) end

return asm
