-- Makes mutants: real programs with a few edits, and inputs with some too.
--
-- A mutant's source only names a job and lists its edits and documents. host.lua does the rest.
local documents = require "documents"
local host = require "host"
local jobs = require "jobs"
local modules = require "modules"
local mutation = require "mutation"
local Random = require "random"
local runner = require "runner"

local mutator = { JOB_NAMES = {} }

for name in pairs(jobs) do table.insert(mutator.JOB_NAMES, name) end
table.sort(mutator.JOB_NAMES)

function mutator.make_documents(random, name)
  local texts = {}
  for index = 1, jobs[name].count do texts[index] = documents[jobs[name].input](random) end
  return texts
end

function mutator.source(name, texts, edits)
  return ("package.path = %q\nrequire 'host'.run(%q, {\n%s\n}, {\n%s\n})\n"):format(runner.FOLDER .. "/?.lua", name,
    Random.series(#texts, "\n", function(index) return ("%q,"):format(texts[index]) end),
    Random.series(#edits, "\n", function(index) return ("{ %q, %d, %d, %q },"):format(table.unpack(edits[index])) end))
end

-- Prints each line of a module as it runs for the third time. The hook is set before confinement takes that away.
local PROFILER = [[
local counts, output, getinfo = {}, io.stderr, debug.getinfo
debug.sethook(function(_, line)
  local source = getinfo(2, "S").source
  counts[source] = counts[source] or {}
  counts[source][line] = (counts[source][line] or 0) + 1
  if counts[source][line] == 3 then output:write("\nhot ", source, " ", line, "\n") end
end, "l")
]]

-- By module, the lines that a job runs again and again. An edit elsewhere would seldom meet the compiler.
local function find_hot_lines(name)
  local source = PROFILER .. mutator.source(name, mutator.make_documents(Random.new(0), name), {})
  local outcome = runner.run(runner.LUA, source, 120)
  -- Many of Debian's libraries assign to a loop's variable, which Lua 5.5 refuses. Their jobs get no lines.
  if _VERSION ~= "Lua 5.4" and outcome.text:find "attempt to assign to const variable" then return {} end
  assert(outcome.ending == "finished", outcome.text:sub(-2000))
  local hot_lines = {}
  for module, line in outcome.text:gmatch "\nhot =([%w_.]+) (%d+)\n" do
    hot_lines[module] = hot_lines[module] or {}
    hot_lines[module][tonumber(line)] = true
  end
  return hot_lines
end

local function find_sites(name)
  local sites = {}
  for module, is_hot in pairs(find_hot_lines(name)) do
    local source = modules.read(module)
    local file = source and { name = module, source = source, tokens = mutation.tokenize(source) }
    for index, token in ipairs(file and file.tokens or {}) do
      sites[#sites + 1] = is_hot[token.line] and { file = file, index = index } or nil
    end
  end
  table.sort(sites, function(left, right)
    if left.file ~= right.file then return left.file.name < right.file.name end
    return left.index < right.index
  end)
  return sites
end

local function overlaps(edits, new)
  for _, edit in ipairs(edits) do
    if edit[1] == new[1] and edit[2] <= new[3] and new[2] <= edit[3] then return true end
  end
end

local function try_to_add_edit(random, site, edits)
  local file = site.file
  local edit = { file.name, mutation.of_source(random, file.source, file.tokens, site.index) }
  if not edit[2] or overlaps(edits, edit) then return end
  table.insert(edits, edit)
  if not load(host.apply(file.source, file.name, edits)) then table.remove(edits) end
end

local function make_edits(random, sites)
  local edits, wanted = {}, random:pick { 1, 1, 2, 3, 5 }
  for _ = 1, 500 do
    if #edits < wanted then try_to_add_edit(random, random:pick(sites), edits) end
  end
  return edits
end

local function shrink_list(list, still_fails)
  for index = #list, 1, -1 do
    local item = table.remove(list, index)
    if not still_fails() then table.insert(list, index, item) end
  end
end

local function shrink_document(texts, index, still_fails)
  local lines = {}
  for line in texts[index]:gmatch "[^\n]*\n?" do lines[#lines + 1] = line end
  shrink_list(lines, function()
    texts[index] = table.concat(lines)
    return still_fails()
  end)
  texts[index] = table.concat(lines)
end

-- How far a program gets before either of these depends on the mode.
local function is_unfit(reference)
  return reference.text:find("not enough memory", 1, true) or reference.text:find("stack overflow", 1, true)
end

local sites_of = {}

-- trial.lua says what a case is.
function mutator.make_case(seed)
  local random = Random.new(seed)
  local name
  repeat
    name = random:pick(mutator.JOB_NAMES)
    sites_of[name] = sites_of[name] or find_sites(name)
  until #sites_of[name] > 0
  local texts, edits = mutator.make_documents(random, name), make_edits(random, sites_of[name])
  for index, text in ipairs(texts) do texts[index] = random:one_in(3) and mutation.of_document(random, text) or text end
  local function source() return mutator.source(name, texts, edits) end
  local function shrink(still_fails)
    local function test() return still_fails(source()) end
    shrink_list(edits, test)
    shrink_list(texts, test)
    for index = 1, #texts do shrink_document(texts, index, test) end
  end
  return { source = source, shrink = shrink, most_work = 1000000, heap_size = 4, options = "--max-memory=256M", is_unfit = is_unfit }
end

return mutator
