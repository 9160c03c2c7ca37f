---@meta limb.array
-- Annotations for the Lua language server. docs/array.md is the reference.

---@alias limb.Element number|limb.Int
---@alias limb.ElementType limb.LaneType|"f16"|"u128"|"i128"|"u256"|"i256"|"u512"|"i512"|"u1024"|"i1024"

---Typed memory of a fixed length.
---@class limb.Array
---@operator len: integer
---@field [integer] limb.Element
---@field view fun(self: limb.Array, element: limb.ElementType, first?: integer, count?: integer): limb.Array
---@field fill fun(self: limb.Array, value: limb.Element, first?: integer, count?: integer): limb.Array
---@field copy fun(self: limb.Array, to: integer, source: limb.Array|string, from?: integer, count?: integer): limb.Array
---@field tostring fun(self: limb.Array, first?: integer, count?: integer): string # the raw bytes
---@field totable fun(self: limb.Array): limb.Element[]
---@field prefetch fun(self: limb.Array, index: integer)
---@field atomic_load fun(self: limb.Array, index: integer): limb.Element
---@field atomic_store fun(self: limb.Array, index: integer, value: limb.Element)
---@field compare_exchange fun(self: limb.Array, index: integer, expected: limb.Element, value: limb.Element): limb.Element, boolean
---@field exchange fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_add fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_sub fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_and fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_or fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_xor fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_nand fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_min fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value
---@field fetch_max fun(self: limb.Array, index: integer, value: limb.Element): limb.Element # the old value

---@class limb.array
---@field new fun(element: limb.ElementType, length: integer): limb.Array
---@field from fun(element: limb.ElementType, source: limb.Element[]|string): limb.Array
---@field fence fun()
local array = {}

return array
