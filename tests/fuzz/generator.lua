-- Makes valid Lua programs that get hot and then break their own assumptions.
--
-- Each program draws on its own random share of the grammar. With a small share it repeats a few operations on a few
-- variables, and its loop is tight enough to be optimized; with a large one it mixes everything.
--
-- A program is a tree, so that a failing one can be shrunk. A node is a list of strings and nodes. A block's children
-- can be removed, and an expression can be replaced by its `leaf`, or by a child of its own `kind`.
local famine = require "famine"
local grammar = require "grammar"
local prelude = require "prelude"
local Random = require "random"

-- Most programs also draw on one of these. A topic has STATEMENTS, and may have UPSETS, a PRELUDE and IS_NATIVE.
local TOPICS = {}
for name in ("arithmetic borders foreign jumps library loops machines natives shims shims sizes stored traversals variety"):gmatch "%a+" do
  TOPICS[#TOPICS + 1] = require("topics." .. name)
end

-- Programs are in the language of the Lua that runs this.
local IS_55 = _VERSION == "Lua 5.5"
for _ = 1, IS_55 and 4 or 0 do TOPICS[#TOPICS + 1] = require "topics.lua55" end

local generator = {}

local Builder = setmetatable({}, Random)
Builder.__index = Builder

function Builder:template(list)
  local share = self.shares[list]
  if not share then
    share = {}
    while #share < math.min(#list, math.max(2, #list // self.rarity)) do
      local template = self:pick(list)
      local is_portable = type(template) == "function" or not template:find(grammar.LIMB, 1, true)
      if is_portable or not self.is_portable then share[#share + 1] = template end
    end
    self.shares[list] = share
  end
  local template = self:pick(share)
  return type(template) == "function" and template(self) or template
end

function Builder:variable(kind, is_assigned)
  local names = {}
  for _, each in ipairs(self.scope) do
    if each.kind == kind and not (is_assigned and each.is_constant) then names[#names + 1] = each.name end
  end
  -- Recent variables are the likeliest to be in registers.
  return names[math.max(self:random(#names), self:random(#names))]
end

function Builder:leaf(kind)
  local literals = grammar.LITERALS[kind]
  if literals and self:random(kind == "boolean" and 4 or 9) <= 3 then return "(" .. self:pick(literals) .. ")" end
  return self:variable(kind == "list" and "value" or kind)
end

function Builder:expression(kind, depth, context)
  if kind == "list" and context.has_varargs and self:random(2) == 1 then return "..." end
  if depth <= 0 or self:random(5) == 1 then return self:leaf(kind) end
  local native = self.is_native and self:random(4) == 1 and grammar.NATIVE_EXPRESSIONS[kind]
  local node = self:expand(self:template(native or grammar.EXPRESSIONS[kind]), depth - 1, context, true)
  node.kind, node.leaf = kind, self:variable(kind == "list" and "value" or kind)
  if kind ~= "list" then
    table.insert(node, 1, "(")
    table.insert(node, ")")
  end
  return node
end

function Builder:declare(kind, list, is_constant)
  self.count = self.count + 1
  list[#list + 1] = { kind = kind, name = kind:sub(1, 1) .. "_" .. self.count, is_constant = is_constant }
  return list[#list].name
end

function Builder:truncate_scope(size)
  for index = #self.scope, size + 1, -1 do self.scope[index] = nil end
end

local function context_of(hole, context)
  if hole:find("^function") then return { has_varargs = hole ~= "function", may_return = true } end
  return { has_varargs = context.has_varargs, may_return = context.may_return, may_break = hole == "loop" or context.may_break }
end

-- `depth` bounds the nesting of expressions in an expression, and of blocks in a statement.
function Builder:expand(template, depth, context, is_expression, block_size)
  local node, declared, inner, outer, position = {}, {}, {}, #self.scope, 1
  self.count = self.count + 1
  template = template:gsub("@", self.count)
  if template:find("function") then context = {} end
  for start, hole, stop in template:gmatch("()<(%a[%a =.]*)>()") do
    local part
    if hole == "body" or hole == "loop" or hole:find("^function") then
      table.move(inner, 1, #inner, outer + 1, self.scope)
      part = self:block(depth - 1, block_size or self:random(3), context_of(hole, context))
    elseif hole == "close" then
      part = "<close>"
    elseif hole:find("^new ") then
      part = self:declare(hole:sub(5), declared)
    elseif hole:find("^inner ") then
      part = self:declare(hole:sub(7), inner, IS_55 and template:sub(start - 4, start - 1) == "for ")
    elseif hole:find("=$") then
      part = self:variable(hole:sub(1, -2), true)
    else
      part = self:expression(hole, is_expression and depth or self:random(3), context)
    end
    node[#node + 1], node[#node + 2], position = template:sub(position, start - 1), part, stop
  end
  node[#node + 1] = template:sub(position)
  self:truncate_scope(outer)
  table.move(declared, 1, #declared, outer + 1, self.scope)
  return node
end

function Builder:upset(context)
  local pass = self:random(self.passes)
  local when = self:random(4) == 1 and ("i %% %d == %d"):format(self.passes // 4, pass // 5) or "i == " .. pass
  local upsets = self.topic and self:one_in(2) and self.topic.UPSETS or grammar.UPSETS
  return self:expand(("if %s then %s end"):format(when, self:pick(upsets)), 0, context)
end

function Builder:statement(depth, context)
  -- A topic's statements are long and have loops of their own, so they are few, and not deep in others.
  if self.topic_statements > 0 and depth > 1 and self:one_in(2) then
    self.topic_statements = self.topic_statements - 1
    return self:expand(self:template(self.topic.STATEMENTS), 2, context)
  end
  local choice = self:random(40)
  if choice <= self.upsets then return self:upset(context) end
  if choice == 5 and context.may_break then return self:expand("if <boolean> then break end", 0, context) end
  if choice == 6 and context.may_return then return self:expand("if <boolean> then return <number>, <list> end", 0, context) end
  if choice == 7 and depth > 0 then return self:expand(self:template(grammar.FUNCTIONS), depth, context) end
  if choice > 40 - self.compounds and depth > 0 then return self:expand(self:template(grammar.COMPOUNDS), depth, context) end
  if choice <= 11 then return self:expand(self:pick(self.witnesses), 0, context) end
  local is_native = self.is_native and choice % 2 == 0
  return self:expand(self:template(is_native and grammar.NATIVE_STATEMENTS or grammar.STATEMENTS), 0, context)
end

function Builder:block(depth, count, context)
  local block, outer = { is_block = true }, #self.scope
  for index = 1, count do block[index] = self:statement(depth, context) end
  self:truncate_scope(outer)
  return block
end

local function lines_of(text)
  local block = { is_block = true }
  for line in text:gmatch("[^\n]+") do block[#block + 1] = { line } end
  return block
end

-- Statements that let a wrong value show. The first kind leaves a loop free of calls.
local WITNESSES = {
  { "i1 = i1 * 31 + <integer>", "i1 = i1 * 3 + (<boolean> and 1 or 0)", "i1 = i1 * 31 + whole(<number> // 1)" },
  { "mix(<number>)", "mix(<integer>)", "mix(<value>)" },
}

local function new_builder(seed)
  local builder = setmetatable(Random.new(seed), Builder)
  builder.scope, builder.shares, builder.count = {}, {}, 0
  builder.is_starved = builder:one_in(12)
  builder.topic = not builder:one_in(3) and builder:pick(TOPICS)
  builder.topic_statements = builder.topic and builder:random(4) or 0
  builder.is_native = builder:one_in(5) or builder.topic and builder.topic.IS_NATIVE
  builder.is_portable = not builder.is_native and not builder.is_starved and builder:random(3) > 1
  if IS_55 and builder.topic == require "topics.borders" then builder.is_portable = false end -- it picks other borders
  builder.passes = builder:pick { 40, 100, 100, 300, 1000 }
  builder.rarity = builder:pick { 1, 3, 8, 20 }
  builder.compounds = builder:pick { 0, 5, 10, 14 }
  builder.upsets = builder:pick { 0, 2, 4 }
  builder.witnesses = builder:pick(WITNESSES)
  for kind, names in pairs(prelude.NAMES) do
    for name in names:gmatch("%S+") do table.insert(builder.scope, { kind = kind, name = name }) end
  end
  return builder
end

function Builder:definitions()
  local block = { is_block = true }
  for _ = 1, self:random(4) - 1 do table.insert(block, self:expand(self:pick(grammar.METAMETHODS), 2, {})) end
  for _ = 1, self:random(4) - 1 do table.insert(block, self:expand(self:pick(grammar.FUNCTIONS), 2, {})) end
  return block
end

function Builder:native_prelude()
  return prelude.NATIVE:format(self:pick { "u7", "u24", "i32", "i64", "u64", "u96", "i128", "u128", "u256", "i300" },
    self:pick { "f32", "f64", "i8", "u16", "i32", "u64" }, self:pick { 1, 3, 4, 8, 16, 33 })
end

local function render(node, output)
  if type(node) == "string" then
    output[#output + 1] = node
    return output
  end
  if node.is_block then output[#output + 1] = "\n" end
  for _, child in ipairs(node) do
    render(child, output)
    if node.is_block then output[#output + 1] = ";\n" end
  end
  return output
end

-- Lua 5.4.4 shows a block's locals to its __close handlers. Later releases do not.
local function may_look_while_closing(node)
  local text = table.concat(render(node, {}))
  return text:find "Magic.__close = " and (text:find "inspect%(" or text:find "poke%(")
end

function Builder:if_native(text) return self.is_native and text or "" end

function Builder:prelude()
  return lines_of(prelude.COMMON .. self:if_native(self:native_prelude()) .. (self.topic and self.topic.PRELUDE or ""))
end

function Builder:variables()
  return { lines_of(prelude.VARIABLES .. self:if_native(prelude.NATIVE_VARIABLES) .. "local i = 1"), self:definitions() }
end

function Builder:main_loop(context)
  return self:expand(self:pick(grammar.LOOPS):gsub("PASSES", self.passes), self.passes > 300 and 3 or 4, context, false, 2 + self:random(8))
end

function Builder:ordinary_program()
  local frame = self:pick(grammar.FRAMES)
  local variables, loop = self:variables(), self:main_loop(frame)
  local results = lines_of(prelude.RESULTS .. self:if_native(prelude.NATIVE_RESULTS))
  local middle = self:one_in(2) and { variables, frame[1], loop, "\n", frame[2], results }
    or { frame[1], variables, loop, results, frame[2] }
  -- Without debug information, the compiler has only the bytecode to tell it which variables are alive.
  local is_stripped = not self.is_portable and self:one_in(4)
  return {
    is_stripped and "load(string.dump(function(...)" or "", self:prelude(), middle, prelude.DIGEST, is_stripped and "end, true))()" or "",
    is_portable = self.is_portable and not may_look_while_closing(middle),
  }
end

function Builder:starved_program()
  return {
    self:prelude(), famine.PRELUDE, famine.CALLERS, self:variables(), "local function main()\n", self:main_loop {}, "\nend",
    lines_of(famine.rounds(self)), famine.RESULTS,
  }
end

local function source_of(program) return table.concat(render(program, {})) end

local function simpler_forms(node)
  local forms = { node.leaf }
  for _, child in ipairs(node) do
    if type(child) == "table" then
      -- A statement may give way to a block that is in it.
      if node.kind and child.kind == node.kind then forms[#forms + 1] = child end
      if not node.kind and child.is_block and #child > 0 then forms[#forms + 1] = { "do", child, "end", is_bare = true } end
    end
  end
  return forms
end

-- Leaves out all that `still_fails`, a function of the source, can do without.
local function shrink(program, still_fails)
  local function reduce(node)
    for index = #node, 1, -1 do
      local child = node[index]
      if type(child) ~= "table" then goto continue end
      if node.is_block then
        table.remove(node, index)
        if still_fails(source_of(program)) then goto continue end
        table.insert(node, index, child)
      end
      for _, form in ipairs((child.kind or node.is_block) and not child.is_bare and simpler_forms(child) or {}) do
        node[index] = form
        if still_fails(source_of(program)) then break end
        node[index] = child
      end
      if type(node[index]) == "table" then reduce(node[index]) end
      ::continue::
    end
  end
  repeat
    local size = #source_of(program)
    reduce(program)
  until #source_of(program) >= size
end

-- trial.lua says what a case is.
function generator.make_case(seed)
  local builder = new_builder(seed)
  local program = builder.is_starved and builder:starved_program() or builder:ordinary_program()
  return {
    source = function() return source_of(program) end, shrink = function(still_fails) shrink(program, still_fails) end,
    most_work = 1000000, heap_size = builder.is_starved and 4 or 1, is_portable = program.is_portable,
    is_countable = true,
    famine_options = builder.is_starved and famine.options(builder) or nil,
  }
end

return generator
