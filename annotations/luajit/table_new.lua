---@meta table.new
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

---@param items integer
---@param entries integer
---@return table
function table.new(items, entries) end

return table.new
