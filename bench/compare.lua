-- Runs the benchmarks on Limb and its peers, in turns, and prints ratios. `./dev bench` runs it from the project's root.
--
-- Each figure is the least of the runs, since noise only ever adds. Every run's output is checked.
package.path = "bench/?.lua;" .. package.path
local judge, report, shell = require "targets", require "report", require "shell"
local fail = shell.fail

local USAGE = [[
usage: ./dev bench [OPTION...] [NAME...]
  NAME          only the programs whose name contains it, such as nbody, lua/ or cliffs/
  --outside=DIR also the programs of a folder: each NAME.lua runs in DIR/NAME, and must print NAME.out
  --runs=N      runs of each program on each engine (default 3)
  --peers=LIST  some of lua5.4,luajit,jit-off,limb5.4,c (default all)
  --json        print JSON in place of the tables
  --chart=FILE  also draw the speeds, as SVG
  --docs        also rewrite the figures and the chart of docs/performance.md
LUAJIT names the LuaJIT command (default luajit), and LIMB the Limb command (default build/limb).
]]

local PEERS = { "lua5.4", "luajit", "jit-off", "limb5.4", "c" }
local PAGE, CHART = "docs/performance.md", "docs/performance.svg"
local MEASURE, LOG = shell.absolute "build/bench/measure", shell.absolute "build/measure.log"

---@param program Program
---@param command string
---@return Measure
local function run(program, command)
  local line = ("cd %s && %s %s %s %d %s"):format(shell.quote(program.folder or "."), program.environment or "",
    shell.quote(MEASURE), shell.quote(LOG), program.starts or 1, command)
  local output, status = shell.run(line)
  if status ~= (program.status or 0) then fail(("exit code %d from %s"):format(status, command)) end
  local reported = program.reports and tonumber(output:match(program.reports))
  if reported then output = output:gsub(program.reports, "", 1) end
  program.expected = program.expected or output
  if output ~= program.expected then fail("wrong output from " .. command) end
  local microseconds, kilobytes = shell.read(LOG):match "(%d+) (%d+)"
  return { seconds = microseconds / 1e6 / (program.starts or 1), kilobytes = tonumber(kilobytes), reported = reported }
end

---@type table<string, boolean>
local prepared = {}

---@param program Program
---@param engines string[]
---@param runs integer
---@return Row
local function measure(program, engines, runs)
  if program.prepare and not prepared[program.prepare] then
    prepared[program.prepare] = os.execute(program.prepare) or fail("cannot build " .. program.name)
  end
  local best = {}
  for _ = 1, runs do
    for _, engine in ipairs(engines) do
      for _, command in ipairs(program.commands[engine] or {}) do
        local result = run(program, command)
        local kept = best[engine] or result
        kept.reported = result.reported and math.min(kept.reported, result.reported)
        kept.seconds, kept.kilobytes = math.min(kept.seconds, result.seconds), math.min(kept.kilobytes, result.kilobytes)
        best[engine] = kept
      end
    end
  end
  return { name = program.name, measures = best }
end

---@param runs integer
---@return string
local function describe_setup(runs)
  local luajit = shell.run(shell.quote(os.getenv "LUAJIT" or "luajit") .. " -v"):match "LuaJIT %S+"
  local processor = shell.read("/proc/cpuinfo"):match "model name%s*: ([^\n]+)"
  local lua = shell.run("lua5.4 -v"):match "Lua %S+"
  return ("Measured on %s, against %s and %s. Each figure is the best of %d runs.\n\n"):format(processor, lua, luajit, runs)
end

---@param figures string
local function rewrite_page(figures)
  local before, after = shell.read(PAGE):match "^(.*<!%-%- figures %-%->\n).*(<!%-%- end of figures %-%->.*)$"
  shell.write(PAGE, before .. figures .. after)
end

---@param words string[]
---@return {runs: integer, peers: string[], names: string[], outside: string[], json: boolean?, docs: boolean?, chart: string?}
local function parse_options(words)
  local options = { runs = 3, peers = PEERS, names = {}, outside = {} }
  for _, word in ipairs(words) do
    local key, value = word:match "^%-%-(%a+)=(.+)"
    if key == "runs" and value:find "^[1-9]%d?%d?$" then
      options.runs = tonumber(value)
    elseif key == "peers" then
      options.peers = {}
      for peer in value:gmatch "[^,]+" do
        if not (" " .. table.concat(PEERS, " ") .. " "):find(" " .. peer .. " ", 1, true) then
          fail(("unknown peer '%s'\n%s"):format(peer, USAGE))
        end
        table.insert(options.peers, peer)
      end
    elseif key == "outside" then
      table.insert(options.outside, value)
    elseif key == "chart" then
      options.chart = value
    elseif word == "--json" or word == "--docs" then
      options[word:sub(3)] = true
    elseif word == "--help" then
      io.write(USAGE)
      os.exit(0)
    elseif word:sub(1, 1) == "-" then
      fail(("bad option '%s'\n%s"):format(word, USAGE))
    else
      table.insert(options.names, word)
    end
  end
  if options.docs and (#options.names > 0 or options.peers ~= PEERS) then fail "--docs needs every program and peer" end
  return options
end

local options, rows = parse_options(arg), {}
for _, program in ipairs(require "programs"(options.outside)) do
  local is_chosen = #options.names == 0
  for _, name in ipairs(options.names) do is_chosen = is_chosen or program.name:find(name, 1, true) ~= nil end
  if is_chosen then
    io.stderr:write(program.name, "\n")
    rows[#rows + 1] = measure(program, { "limb", table.unpack(options.peers) }, options.runs)
  end
end
if #rows == 0 then fail "no program has such a name" end

local verdicts = judge(rows)
io.write((options.json and report.json or report.tables)(rows, options.peers, verdicts))
if options.chart then shell.write(options.chart, report.chart(rows)) end
if options.docs then
  rewrite_page(describe_setup(options.runs) .. report.tables(rows, options.peers, verdicts))
  shell.write(CHART, report.chart(rows))
end
