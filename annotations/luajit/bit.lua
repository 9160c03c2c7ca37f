---@meta bit
-- Annotations for the Lua language server, under --compat=luajit. docs/luajit.md is the reference.

---Cdata makes an operation one on 64 bits.
---@alias limb.Bits number|limb.Cdata

---@class limb.bit
---@field tobit fun(x: limb.Bits): integer
---@field tohex fun(x: limb.Bits, digits?: integer): string # a negative count gives capitals
---@field bnot fun(x: limb.Bits): limb.Bits
---@field bswap fun(x: limb.Bits): limb.Bits
---@field band fun(x: limb.Bits, ...: limb.Bits): limb.Bits
---@field bor fun(x: limb.Bits, ...: limb.Bits): limb.Bits
---@field bxor fun(x: limb.Bits, ...: limb.Bits): limb.Bits
---@field lshift fun(x: limb.Bits, count: integer): limb.Bits
---@field rshift fun(x: limb.Bits, count: integer): limb.Bits
---@field arshift fun(x: limb.Bits, count: integer): limb.Bits
---@field rol fun(x: limb.Bits, count: integer): limb.Bits
---@field ror fun(x: limb.Bits, count: integer): limb.Bits
bit = {}

return bit
