---@meta string.buffer
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

---Bytes that are added at one end and taken from the other.
---@class limb.Buffer
---@operator len: integer
---@operator concat: string
---@field put fun(self: limb.Buffer, ...: any): limb.Buffer
---@field putf fun(self: limb.Buffer, format: string, ...: any): limb.Buffer
---@field putcdata fun(self: limb.Buffer, data: limb.Cdata, length: integer): limb.Buffer
---@field set fun(self: limb.Buffer, data: string|limb.Cdata, length?: integer): limb.Buffer # with no copy
---@field reserve fun(self: limb.Buffer, size: integer): limb.Cdata, integer # room to write in, and its size
---@field commit fun(self: limb.Buffer, used: integer): limb.Buffer
---@field get fun(self: limb.Buffer, ...: integer?): string ...
---@field skip fun(self: limb.Buffer, length: integer): limb.Buffer
---@field ref fun(self: limb.Buffer): limb.Cdata, integer
---@field tostring fun(self: limb.Buffer): string
---@field reset fun(self: limb.Buffer): limb.Buffer
---@field free fun(self: limb.Buffer): limb.Buffer
---@field encode fun(self: limb.Buffer, value: any): limb.Buffer
---@field decode fun(self: limb.Buffer): any

---@alias limb.BufferOptions { dict: string[]?, metatable: table[]? }

---@class limb.buffer
---@field new fun(size?: integer|limb.BufferOptions, options?: limb.BufferOptions): limb.Buffer
---@field encode fun(value: any): string
---@field decode fun(text: string): any
local buffer = {}

return buffer
