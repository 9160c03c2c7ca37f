-- usage: limb [OPTION...] constraints.lua SEED COUNT
-- Makes assembly with random constraints, and calls it in a hot loop among other live values. The trace, the stub and
-- a model in Lua must all agree.
local Random, asm, jit, array = require "random", require "limb.asm", require "limb.jit", require "limb.array"
local series = Random.series

local PASSES = 150
local FIXED = { "a", "b", "c", "d", "S", "D", "{r8}", "{r9}", "{r10}", "{r11}", "{r12}", "{r13}", "{r15}", "{rbp}" }
local NAMES = { a = "rax", b = "rbx", c = "rcx", d = "rdx", S = "rsi", D = "rdi" }
local FLAGS = { z = "%s == %s", nz = "%s ~= %s", l = "%s < %s", ge = "%s >= %s", g = "%s > %s", b = "math.ult(%s, %s)" }
local FLAG_NAMES = { "z", "nz", "l", "ge", "g", "b" }

-- Results start as their number, or as the argument that is tied to them, and then take in the other arguments.
local KINDS = {
  {
    type = "i64", classes = { "r", "r", "rm", "m", "ri", "g" }, sources = { "a", "b", "c", "words[i]", "7", "1 << 40", "i * 3" },
    start = "mov %R, 1", first = "1", step = "imul %R, %R, 3; add %R, %A", model = "R * 3 + A", hash = "R",
  },
  {
    type = "f64", classes = { "x", "x", "xm", "m" }, sources = { "x", "y", "floats[i]", "0.5", "i / 4" }, is_vector = true,
    start = "xorps %R, %R", first = "0.0", step = "addsd %R, %R; subsd %R, %A", model = "R + R - A", hash = "math.tointeger(R * 4)",
  },
  {
    type = "i32x4", classes = { "x", "xm" }, sources = { "v", "v + i", "i32x4.load(lanes, i)", "i32x4(3)" }, is_vector = true,
    start = "pxor %R, %R", first = "i32x4(0)", step = "paddd %R, %R; psubd %R, %A", model = "R + R - A", hash = "R[1] + R[4] * 5",
  },
  {
    type = "u128", classes = { "r", "rm" }, sources = { "w", "w * i" }, parts = 2,
    start = "mov %R.0, 1; mov %R.1, 0", first = "u128(1)", step = "add %R.0, %A.0; adc %R.1, %A.1", model = "R + A",
    hash = "(R >> 37):tobits()",
  },
}

local Case = {}
Case.__index = Case

function Case:take_fixed()
  self.general = self.general + 1
  return table.remove(self.free, self.random:random(#self.free))
end

function Case:register_for(kind)
  if kind.type == "i64" and self.random:one_in(3) then return self:take_fixed() end
  if not kind.is_vector then self.general = self.general + (kind.parts or 1) end
  return kind.is_vector and "x" or "r"
end

function Case:add_argument(kind, constraint, is_tied)
  local argument = { kind = kind, constraint = constraint, source = self.random:pick(kind.sources), is_tied = is_tied }
  argument.name = "p" .. #self.arguments + 1
  table.insert(self.arguments, argument)
  return argument
end

function Case:add_operands()
  local random = self.random
  local function any_kind() return random:one_in(2) and KINDS[1] or random:pick(KINDS) end
  for number = 0, random:random(3) - 1 do
    local kind = any_kind()
    local result = { kind = kind, constraint = "=&" .. self:register_for(kind) }
    result.tied = random:one_in(2) and self:add_argument(kind, tostring(number), true)
    table.insert(self.results, result)
  end
  for _ = 1, random:random(6) do
    local kind = random:pick(self.results).kind
    if self.general > 9 then break end
    local register = self:register_for(kind)
    self:add_argument(kind, #register == 1 and register:find "[rx]" and random:pick(kind.classes) or register)
  end
  while self.general < 12 and random:one_in(2) do
    local register = self:take_fixed()
    table.insert(self.clobbers, NAMES[register] or register:sub(2, -2))
  end
  self.flag = self.results[1].kind == KINDS[1] and random:one_in(2) and random:pick(FLAG_NAMES)
end

-- Gives the assembly, and the body of a Lua function that does the same.
function Case:write()
  local code, model, first_argument = {}, {}, #self.results + (self.flag and 1 or 0) - 1
  for _, name in ipairs(self.clobbers) do code[#code + 1] = "mov " .. name .. ", -77" end
  for index, result in ipairs(self.results) do
    local kind, name = result.kind, "r" .. index
    if not result.tied then code[#code + 1] = kind.start:gsub("R", index - 1) end
    model[#model + 1] = ("local %s = %s"):format(name, result.tied and result.tied.name or kind.first)
    for number, argument in ipairs(self.arguments) do
      if argument.kind == kind and not argument.is_tied then
        code[#code + 1] = kind.step:gsub("[RA]", { R = index - 1, A = first_argument + number })
        model[#model + 1] = name .. " = " .. kind.model:gsub("[RA]", { R = name, A = argument.name })
      end
    end
  end
  if self.flag then code[#code + 1] = "cmp %0, 150" end
  local flag = self.flag and ", " .. FLAGS[self.flag]:format("r1", 150) or ""
  return table.concat(code, "\n"), ("%s return %s%s"):format(table.concat(model, " "), self:list("results", "r%d"), flag)
end

function Case:list(operands, format)
  return series(#self[operands], ",", function(index)
    local operand = self[operands][index]
    return format == "type" and operand.kind.type or operand[format] or format:format(index)
  end)
end

local PRELUDE = [[local i32x4, u128 = require "limb.simd".i32x4, require "limb.int".u128 ]]
local LOOP = PRELUDE .. [[
return function(f, passes, words, floats, lanes)
  local h, a, b, c, d, e, x, y, v, w = 0, 1, 2, 3, 4, 5, 0.25, 1.5, i32x4(1, 2, 3, 4), u128(3) << 63
  for i = 1, passes do
    local %s, flag = f(%s)
    if flag then h = h + d else h = h ~ e end
    h = h * 31 + %s
    a, b, c, d, e, x, y, v, w = b + i, c ~ a, d - 1, e + b & 255, a, y, x + 1, v + 1, w + w + 1
  end
  return h + a + b + c + d + e + x + y // 1 + v[2] + w:tobits(), h
end]]

local words, floats, lanes = array.new("i64", PASSES), array.new("f64", PASSES), array.new("i32", PASSES + 4)
for i = 1, PASSES do words[i], floats[i], lanes[i] = i * i, i / 2, i * 7 end

local function check(seed)
  local case = setmetatable({ random = Random.new(seed), free = { table.unpack(FIXED) }, general = 0, results = {}, arguments = {}, clobbers = {} }, Case)
  case:add_operands()
  local code, model = case:write()
  local constraints = case:list("results", "constraint") .. (case.flag and ",=@cc" .. case.flag or "")
    .. (#case.arguments > 0 and "," or "") .. case:list("arguments", "constraint")
    .. series(#case.clobbers, "", function(index) return ",~{" .. case.clobbers[index] .. "}" end)
  local signature = ("%s%s(%s)"):format(case:list("results", "type"), case.flag and ",bool" or "", case:list("arguments", "type"))
  local defined = asm.define { signature = signature, code = code, constraints = constraints, volatile = case.random:one_in(4) }
  local modelled = assert(load(("%s return function(%s) %s end"):format(PRELUDE, case:list("arguments", "name"), model)))()
  local hash = series(#case.results, " + ", function(index) return (case.results[index].kind.hash:gsub("R", "r" .. index)) end)
  local source = LOOP:format(case:list("results", "r%d"), case:list("arguments", "source"), hash)
  local function run(mode, f)
    jit.set("--jit=" .. mode)
    return table.concat({ assert(load(source))()(f, PASSES, words, floats, lanes) }, " ")
  end
  local expected, by_stub, traces = run("off", modelled), run("off", defined), jit.stats().traces
  local by_trace = run("eager", defined)
  if by_stub == expected and by_trace == expected and jit.stats().traces > traces then return end
  error(("seed %d: %s from the model, %s from the stub and %s from the trace\n%s %s\n%s\n%s"):format(
    seed, expected, by_stub, by_trace, signature, constraints, code, source), 0)
end

for seed = arg[1] + 0, arg[1] + arg[2] - 1 do check(seed) end
