-- The loops whose compilation is timed. Each step of a body checks and loads an element, multiplies and adds it into the
-- carried value, and stores that. It runs on LuaJIT too.

---@class LoopKind
---@field setup string Lua that gives the array and the first value
---@field step string Lua, with K for the step's offset
---@field lanes integer
---@field steps table<string, integer> how many give about that many recorded nodes
---@field llvm string[] the type, and its multiplication and addition

---@type table<string, LoopKind>
local kinds = {
  scalar = {
    setup = "local t = {} for i = 1, 9000 do t[i] = 0.25 end return t, 0.5",
    step = "x = t[i + K] s = s * x + x t[i + K] = s",
    lanes = 1,
    steps = { ["20"] = 1, ["200"] = 16, ["2000"] = 180 },
    llvm = { "double", "fmul", "fadd" },
  },
  wide = {
    setup = "return require('limb.array').new('u256', 9000), require('limb.int').u256(1)",
    step = "x = t[i + K] s = s * x + x t[i + K] = s",
    lanes = 1,
    steps = { ["20"] = 1, ["200"] = 12, ["2000"] = 170 },
    llvm = { "i256", "mul", "add" },
  },
  vector = {
    setup = "local V = require('limb.simd').f32x16 return require('limb.array').new('f32', 9000), V(0), V.load",
    step = "x = load(t, i + K) s = s * x + x s:store(t, i + K)",
    lanes = 16,
    steps = { ["20"] = 1, ["200"] = 12, ["2000"] = 150 },
    llvm = { "<16 x float>", "fmul", "fadd" },
  },
}

local loops = {}

---@param name string
---@param size string
---@return LoopKind kind
---@return integer steps
function loops.find(name, size)
  local kind = assert(kinds[name], "the kind is scalar, wide or vector")
  return kind, assert(kind.steps[size], "the size is 20, 200 or 2000")
end

---@param name string
---@param size string
---@return fun(): fun() load_loop gives a fresh copy of the loop, which makes 400 passes when called
function loops.loader(name, size)
  local kind, steps = loops.find(name, size)
  local lines = { "local t, s, load = ... local x for i = 1, 400 do" }
  for step = 0, steps - 1 do lines[#lines + 1] = kind.step:gsub("K", tostring(step * kind.lanes)) end
  local source = table.concat(lines, "\n") .. " end"
  local t, s, load_vector = assert(load(kind.setup))()
  return function()
    local loop = assert(load(source))
    return function() loop(t, s, load_vector) end
  end
end

return loops
