---@meta limb.ffi
-- Annotations for the Lua language server. docs/ffi.md is the reference.

---A C value.
---@class limb.Cdata
---@field [string|integer] any
---@operator add: limb.Cdata
---@operator sub: any
---@operator call: any

---A C type. Calling it is `new`.
---@class limb.Ctype
---@field [string] integer # its constants
---@overload fun(...: any): limb.Cdata

---@class limb.Callback: limb.Cdata
---@field free fun(self: limb.Callback)
---@field set fun(self: limb.Callback, f: function)

---@alias limb.CType string|limb.Ctype|limb.Cdata
---@alias limb.Pointer limb.Cdata|limb.Array|userdata|lightuserdata
---@alias limb.Library table<string, any>

---@class limb.ffi
---@field C limb.Library # the process's own symbols
---@field os "Linux"
---@field arch "x64"
---@field cdef fun(declarations: string, ...: limb.CType|integer) # each `$` takes the next argument
---@field load fun(name: string, global?: boolean): limb.Library
---@field new fun(type: limb.CType, ...: any): limb.Cdata # the length comes first for `[?]`
---@field cast fun(type: limb.CType, value: any): limb.Cdata|limb.Callback
---@field typeof fun(type: limb.CType, ...: limb.CType|integer): limb.Ctype
---@field istype fun(type: limb.CType, value: any): boolean
---@field metatype fun(type: limb.CType, metatable: table): limb.Ctype
---@field gc fun(cdata: limb.Cdata, finalizer: function|limb.Cdata|nil): limb.Cdata
---@field sizeof fun(type: limb.CType, count?: integer): integer?
---@field alignof fun(type: limb.CType): integer
---@field offsetof fun(type: limb.CType, member: string): integer?, integer?, integer? # then a bit-field's position and width
---@field string fun(pointer: limb.Pointer|string, length?: integer|limb.Cdata): string
---@field copy fun(to: limb.Pointer, from: limb.Pointer|string, length?: integer|limb.Cdata)
---@field fill fun(to: limb.Pointer, length: integer|limb.Cdata, byte?: integer)
---@field errno fun(new?: integer): integer
---@field abi fun(feature: string): boolean
local ffi = {}

return ffi
