-- What the benchmark runs, in groups, and the command for each engine.
local shell = require "shell"
local quote = shell.quote

local LIMB, LUAJIT = quote(shell.absolute(os.getenv "LIMB" or "build/limb")), quote(os.getenv "LUAJIT" or "luajit")
-- Debian installs many libraries for Lua 5.1 only.
local LIBRARIES = "LUA_PATH='./?.lua;/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua' "
  .. "LUA_CPATH='/usr/lib/x86_64-linux-gnu/lua/5.1/?.so' LUA_CPATH_5_4=';;'"
local REPORTED = "reported ([%d.]+)\n"

---@class Program
---@field name string "group/program"
---@field commands table<string, string[]> by engine; the best of an engine's commands counts
---@field expected? string its output; without one, all runs must agree
---@field status? integer its exit code, if not 0
---@field prepare? string the command that builds what it runs
---@field environment? string assignments to put before the command
---@field folder? string where it runs, if not in the project's root
---@field starts? integer how many times one run starts it
---@field reports? string a pattern that captures a figure of its own, which is no part of its output. Less is better

---@type Program[]
local programs = {}

---@param program Program
local function add(program) programs[#programs + 1] = program end

---@param folder string
---@return fun(): string? stems the paths of its programs, without an extension
local function programs_in(folder) return shell.run("ls " .. quote(folder) .. "/*.out"):gmatch "([^\n]+)%.out\n" end

---@param arguments string
---@param luajit_arguments? string
---@return table<string, string[]>
local function on_each_lua(arguments, luajit_arguments)
  luajit_arguments = luajit_arguments or arguments
  return {
    limb = { LIMB .. " " .. arguments },
    ["jit-off"] = { LIMB .. " --jit=off " .. arguments },
    ["lua5.4"] = { "lua5.4 " .. arguments },
    luajit = { LUAJIT .. " " .. luajit_arguments, LUAJIT .. " -joff " .. luajit_arguments },
  }
end

---@param arguments string
---@return table<string, string[]>
local function without_luajit(arguments)
  local commands = on_each_lua(arguments)
  commands.luajit = nil
  return commands
end

for stem in programs_in "bench/lua" do
  local twin = stem .. ".luajit.lua"
  local commands = on_each_lua(quote(stem .. ".lua"), shell.read(twin) and quote(twin))
  add { name = stem:sub(7), commands = commands, expected = shell.read(stem .. ".out") }
end

for stem in programs_in "bench/lua" do
  local script = " " .. quote(stem .. ".lua")
  local commands = { limb = { LIMB .. "5.5" .. script }, ["limb5.4"] = { LIMB .. script } }
  add { name = "lua5.5/" .. stem:match "[^/]+$", commands = commands, expected = shell.read(stem .. ".out") }
end

for stem in programs_in "bench/lua" do
  local hooked = LIMB .. [[ -e 'debug.sethook(function() end, "", 10000)' ]] .. quote(stem .. ".lua")
  add { name = "hooked/" .. stem:match "[^/]+$", commands = { limb = { hooked } }, expected = shell.read(stem .. ".out") }
end

-- It exits with 1 because Penlight draws warnings.
add {
  name = "large/luacheck",
  commands = on_each_lua "/usr/bin/luacheck --no-config --no-cache --no-color --std max /usr/share/lua/5.1/pl/*.lua",
  environment = LIBRARIES,
  status = 1,
}

for name in shell.read("bench/kernels/kernels.lua"):gmatch '\nkernel%("([%w_]+)"' do
  add { name = "kernels/" .. name, commands = on_each_lua("bench/kernels/kernels.lua " .. name), reports = " +([%d.]+) " }
end

for _, group in ipairs { "native", "stored", "assembly" } do
  for stem in programs_in("bench/" .. group) do
    local twin = quote("build/" .. stem:match "[^/]+$" .. "_in_c")
    add {
      name = stem:sub(7),
      commands = { limb = { LIMB .. " " .. quote(stem .. ".lua") }, c = { twin } },
      expected = shell.read(stem .. ".out"),
      prepare = ("clang-19 -O2 -march=native -ffp-contract=off %s -o %s -lm -lgmp"):format(quote(stem .. ".c"), twin),
    }
  end
end

for stem in programs_in "bench/ffi" do
  local script = " " .. quote(stem .. ".lua")
  local commands = { limb = { LIMB .. " --compat=luajit" .. script }, luajit = { LUAJIT .. script } }
  add { name = stem:sub(7), commands = commands, expected = shell.read(stem .. ".out") }
end

local COMPILE_HOST = "cc -O2 bench/embedding/host.c -Lbuild -lblend -Wl,-rpath,build"
local BUILD_HOSTS = "cc -O2 -shared -fPIC bench/embedding/blend.c -o build/libblend.so && "
  .. COMPILE_HOST .. " -DWITH_LIMB -Iinclude -llimb -o build/host_on_limb && "
  .. COMPILE_HOST .. " $(pkg-config --cflags --libs lua5.4) -o build/host_on_lua"
for _, name in ipairs { "c_function", "pcall", "new_state", "typed_call" } do
  local commands = { limb = { "build/host_on_limb " .. name } }
  if name == "typed_call" then
    commands.luajit = { LUAJIT .. " bench/embedding/typed_call.luajit.lua build/libblend.so" }
  else
    commands["lua5.4"] = { "build/host_on_lua " .. name }
  end
  add { name = "embedding/" .. name, commands = commands, prepare = BUILD_HOSTS }
end

for _, kind in ipairs { { "keys", 100000 }, { "churn", 300000 }, { "coroutines", 20000 }, { "chunks", 5000 }, { "source", 10000 } } do
  for _, times in ipairs { 1, 10 } do
    local arguments = ("bench/scaling/growth.lua %s %d"):format(kind[1], kind[2] * times)
    add { name = ("growth/%s_x%d"):format(kind[1], times), commands = without_luajit(arguments) }
  end
end

-- Each of these makes one cache, hint or speculation lose every time, and takes the amount of work as its argument.
for name in shell.run("ls bench/cliffs"):gmatch "(%S+)%.lua\n" do
  for _, scale in ipairs { 1, 10 } do
    local arguments = (" bench/cliffs/%s.lua %d"):format(name, scale)
    local commands = { limb = { LIMB .. arguments }, ["lua5.4"] = { "lua5.4" .. arguments } }
    add { name = ("cliffs/%s_x%d"):format(name, scale), commands = commands }
  end
end

for _, count in ipairs { 10, 40 } do
  add { name = "branches/" .. count, commands = without_luajit("bench/scaling/branches.lua " .. count), reports = REPORTED }
end

for _, kind in ipairs { "scalar", "wide", "vector" } do
  for _, size in ipairs { 20, 200, 2000 } do
    local arguments = (" %s %d"):format(kind, size)
    local commands = { limb = { "build/bench/limb_latency" .. arguments }, c = { "lua5.4 bench/latency/llc.lua" .. arguments } }
    if kind == "scalar" then commands.luajit = { LUAJIT .. " bench/latency/luajit.lua " .. size } end
    add { name = ("latency/%s_%d"):format(kind, size), commands = commands, reports = REPORTED }
  end
end

for _, size in ipairs { 20, 200, 2000 } do
  local commands = { limb = { "build/bench/limb_latency scalar " .. size .. " function" } }
  add { name = "latency/function_" .. size, commands = commands, reports = REPORTED }
end

add { name = "collector/pause", commands = on_each_lua "bench/scaling/pause.lua", reports = REPORTED }
add { name = "start/empty", commands = on_each_lua "-e x=1", starts = 500, expected = "" }

-- Each NAME.lua of an outside folder runs in the folder NAME, if there is one, and prints NAME.out.
---@param folders string[]
---@return Program[]
return function(folders)
  local all = {}
  for _, folder in ipairs(folders) do
    local before = #all
    for stem in programs_in(shell.absolute(folder)) do
      all[#all + 1] = {
        name = "outside/" .. stem:match "[^/]+$",
        commands = on_each_lua(quote(stem .. ".lua")),
        expected = shell.read(stem .. ".out"),
        environment = LIBRARIES .. " LUA_PATH_5_4=';;'",
        folder = os.execute("test -d " .. quote(stem)) and stem or shell.absolute(folder),
      }
    end
    if #all == before then shell.fail(("no NAME.lua with a NAME.out in '%s'"):format(folder)) end
  end
  return table.move(programs, 1, #programs, #all + 1, all)
end
