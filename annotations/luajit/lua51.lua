---@meta _
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

unpack, loadstring, package.loaders = table.unpack, load, package.searchers

---@param subject? function|integer a function, or the level of one that is running
---@return table
function getfenv(subject) end

---@param subject function|integer
---@param environment table
---@return function
function setfenv(subject, environment) end

---@param model? boolean|userdata true for a new metatable, or a proxy to share one with
---@return userdata
function newproxy(model) end

---@param name string
---@param ... fun(module: table)
function module(name, ...) end

---@param module table
function package.seeall(module) end

---@param list table
---@return integer
function table.getn(list) end

---@param list table
---@return number
function table.maxn(list) end
