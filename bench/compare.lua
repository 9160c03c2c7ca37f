-- Runs the benchmarks on Limb and its peers, in turns, and prints ratios. `./dev bench` runs it from the project's root.
--
-- A time is the least CPU time of the runs, since noise only ever adds. Every run's output is checked.
package.path = "bench/?.lua;" .. package.path
local report = require "report"

local USAGE = [[
usage: ./dev bench [OPTION...] [NAME...]
  NAME          only the programs whose name contains it, such as nbody, lua/ or native/
  --runs=N      runs of each program on each engine (default 3)
  --peers=LIST  some of lua5.4,luajit,jit-off,c (default all)
  --json        print JSON in place of the table
  --chart=FILE  also draw the speeds, as SVG
LUAJIT names the LuaJIT command (default luajit), and LIMB the Limb command (default build/limb).
]]

local LIMB, LUAJIT = os.getenv "LIMB" or "build/limb", os.getenv "LUAJIT" or "luajit"
local PEERS = { "lua5.4", "luajit", "jit-off", "c" }
local STARTS = 500

---@class Program
---@field name string
---@field commands table<string, string[]> by engine; the best of an engine's commands counts
---@field expected? string its output; without one, all runs must agree
---@field status? integer its exit code, if not 0
---@field prepare? string the command that builds what it runs

---@param message string
local function fail(message)
  io.stderr:write("bench: ", message, "\n")
  os.exit(1)
end

---@param word string
---@return string
local function quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

---@param path string
---@return string?
local function read_file(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---@param folder string
---@return string[] stems the paths of its programs, without an extension
local function programs_in(folder)
  local listing <close>, stems = assert(io.popen("ls " .. folder .. "/*.out")), {}
  for path in listing:lines() do stems[#stems + 1] = path:sub(1, -5) end
  return stems
end

---@param arguments string
---@param luajit_arguments? string
---@param prefix? string
---@return table<string, string[]>
local function on_each_lua(arguments, luajit_arguments, prefix)
  local function command(engine, words) return ("%s%s %s"):format(prefix or "", engine, words or arguments) end
  return {
    limb = { command(quote(LIMB)) },
    ["jit-off"] = { command(quote(LIMB) .. " --jit=off") },
    ["lua5.4"] = { command "lua5.4" },
    luajit = { command(quote(LUAJIT), luajit_arguments), command(quote(LUAJIT) .. " -joff", luajit_arguments) },
  }
end

---@return Program[]
local function all_programs()
  local programs = {}
  for _, stem in ipairs(programs_in "bench/lua") do
    local twin = stem .. ".luajit.lua"
    local commands = on_each_lua(quote(stem .. ".lua"), read_file(twin) and quote(twin))
    programs[#programs + 1] = { name = stem:sub(7), commands = commands, expected = read_file(stem .. ".out") }
  end
  for _, stem in ipairs(programs_in "bench/native") do
    local twin = quote("build/" .. stem:match "[^/]+$" .. "_in_c")
    programs[#programs + 1] = {
      name = stem:sub(7),
      commands = { limb = { quote(LIMB) .. " " .. quote(stem .. ".lua") }, c = { twin } },
      expected = read_file(stem .. ".out"),
      prepare = ("clang-19 -O2 -march=native -ffp-contract=off %s -o %s -lm -lgmp"):format(quote(stem .. ".c"), twin),
    }
  end
  local compile = "cc -O2 bench/embedding/host.c -Lbuild -lblend -Wl,-rpath,build"
  local build_hosts = "cc -O2 -shared -fPIC bench/embedding/blend.c -o build/libblend.so && "
    .. compile .. " -DWITH_LIMB -Iinclude -llimb -o build/host_on_limb && "
    .. compile .. " $(pkg-config --cflags --libs lua5.4) -o build/host_on_lua"
  for _, name in ipairs { "c_function", "pcall", "new_state", "typed_call" } do
    local commands = { limb = { "build/host_on_limb " .. name } }
    if name == "typed_call" then
      commands.luajit = { quote(LUAJIT) .. " bench/embedding/typed_call.luajit.lua build/libblend.so" }
    else
      commands["lua5.4"] = { "build/host_on_lua " .. name }
    end
    programs[#programs + 1] = { name = "embedding/" .. name, commands = commands, prepare = build_hosts }
  end
  -- Debian installs luacheck for Lua 5.1 only, and it exits with 1 because Penlight draws warnings.
  local environment = "env LUA_PATH='/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua' "
    .. "LUA_CPATH='/usr/lib/x86_64-linux-gnu/lua/5.1/?.so' LUA_CPATH_5_4=';;' "
  local luacheck = "/usr/bin/luacheck --no-config --no-cache --no-color --std max /usr/share/lua/5.1/pl/*.lua"
  programs[#programs + 1] = { name = "large/luacheck", commands = on_each_lua(luacheck, nil, environment), status = 1 }
  local repeated = ([[sh -c 'for _ in $(seq %d); do "$@" || exit; done' sh ]]):format(STARTS)
  programs[#programs + 1] = { name = "start/empty", commands = on_each_lua("-e x=1", nil, repeated), expected = "" }
  return programs
end

---@param program Program
---@param command string
---@return Measure
local function run(program, command)
  local log = os.tmpname()
  local pipe = assert(io.popen(("/usr/bin/time -q -f '%%U %%S %%M' -o %s %s"):format(quote(log), command)))
  local output = pipe:read "a"
  local _, _, status = pipe:close()
  local user, system, kilobytes = (read_file(log) or ""):match "([%d.]+) ([%d.]+) (%d+)"
  os.remove(log)
  if status ~= (program.status or 0) then fail(("exit code %d from %s"):format(status, command)) end
  program.expected = program.expected or output
  if output ~= program.expected then fail("wrong output from " .. command) end
  return { seconds = math.max(user + system, 0.01), kilobytes = tonumber(kilobytes) }
end

---@param program Program
---@param engines string[]
---@param runs integer
---@return Row
local function measure(program, engines, runs)
  local best = {}
  if program.prepare and not os.execute(program.prepare) then fail("cannot build " .. program.name) end
  for _ = 1, runs do
    for _, engine in ipairs(engines) do
      for _, command in ipairs(program.commands[engine] or {}) do
        local result = run(program, command)
        if not best[engine] or result.seconds < best[engine].seconds then best[engine] = result end
      end
    end
  end
  return { name = program.name, measures = best }
end

---@param words string[]
---@return {runs: integer, peers: string[], names: string[], json: boolean?, chart: string?}
local function parse_options(words)
  local options = { runs = 3, peers = PEERS, names = {} }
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
    elseif key == "chart" then
      options.chart = value
    elseif word == "--json" then
      options.json = true
    elseif word == "--help" then
      io.write(USAGE)
      os.exit(0)
    elseif word:sub(1, 1) == "-" then
      fail(("bad option '%s'\n%s"):format(word, USAGE))
    else
      table.insert(options.names, word)
    end
  end
  return options
end

local options, rows = parse_options(arg), {}
for _, program in ipairs(all_programs()) do
  local is_chosen = #options.names == 0
  for _, name in ipairs(options.names) do is_chosen = is_chosen or program.name:find(name, 1, true) ~= nil end
  if is_chosen then
    io.stderr:write(program.name, "\n")
    rows[#rows + 1] = measure(program, { "limb", table.unpack(options.peers) }, options.runs)
  end
end
if #rows == 0 then fail "no program has such a name" end

io.write((options.json and report.json or report.table)(rows, options.peers))
if options.chart then
  local file <close> = assert(io.open(options.chart, "w"))
  file:write(report.chart(rows))
end
