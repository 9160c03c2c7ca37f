---@meta table.clear
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

---@param list table
function table.clear(list) end

return table.clear
