---@meta limb.jit
-- Annotations for the Lua language server. docs/options.md is the reference.

---What the compiler has done in this state. Times are in microseconds.
---@class limb.JitStatistics
---@field traces integer # compiled so far, side traces included
---@field side_traces integer
---@field aborts integer # recordings that were dropped
---@field exits integer # from traces, and to the interpreter
---@field invalidations integer # traces whose constants changed or died
---@field flushes integer
---@field functions integer # compiled whole, by the function tier
---@field code_bytes integer # of machine code written so far
---@field compile_us integer # recording included
---@field [string] integer

local jit = {}

---Compiles hot code, as by default.
function jit.on() end

---Drops all compiled code, and compiles no more.
function jit.off() end

---Drops all compiled code. Hot code is compiled again.
function jit.flush() end

---@return limb.JitStatistics
---@nodiscard
function jit.stats() end

---Applies one of the command's long options. A wrong one raises an error, and so does loosening a limit.
---@param option string # such as "--cpu=v2"
function jit.set(option) end

return jit
