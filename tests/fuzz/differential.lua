-- Runs generated programs interpreted and compiled in several ways, and reports any that disagree.
--
--   limb differential.lua FIRST_SEED COUNT [SECONDS]   compare; exits with 1 on a finding
--   limb differential.lua print SEED                   show a program
--   lua5.4 differential.lua results FIRST_SEED COUNT   list the results of the plain programs, to compare with Limb's
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local generator = require "generator"

local function run(source)
  local chunk, problem = load(source, "=generated", "t", setmetatable({}, { __index = _G }))
  if not chunk then return "does not compile: " .. problem end
  local _, result = pcall(chunk)
  debug.sethook()
  return type(result) == "table" and "a table" or tostring(result)
end

if arg[1] == "print" then
  io.write(generator.source(generator.generate(tonumber(arg[2]))))
  return
elseif arg[1] == "results" then
  for seed = tonumber(arg[2]), arg[2] + arg[3] - 1 do
    local program = generator.generate(seed)
    if not program.is_native then print(seed, run(generator.source(program))) end
  end
  return
end

local jit = require "limb.jit"

local function run_in(mode, source)
  jit.set("--jit=" .. mode)
  local result = run(source)
  jit.off()
  return result
end

local function check(seed)
  local program = generator.generate(seed)
  local source = generator.source(program)
  local expected = run(source)
  assert(not expected:find("^does not compile"), expected)
  local level = "--cpu=v" .. seed // 3 % 4 + 1
  jit.set(level)
  for _, mode in ipairs { "on", "eager" } do
    if run_in(mode, source) ~= expected then
      generator.shrink(program, function(smaller) return run_in(mode, smaller) ~= run(smaller) end)
      source = generator.source(program)
      print(("seed %d with --jit=%s %s gives %s, not %s:\n%s"):format(seed, mode, level, run_in(mode, source), run(source), source))
      return false
    end
  end
  return true
end

jit.off()
local first, count, deadline = tonumber(arg[1]), tonumber(arg[2]), os.time() + (tonumber(arg[3]) or math.huge)
local programs, findings = 0, 0
while programs < count and findings == 0 and os.time() < deadline do
  -- A crash leaves no other trace of the seed.
  if os.getenv("LIMB_FUZZ_VERBOSE") then io.stderr:write("seed ", first + programs, "\n") end
  if not check(first + programs) then findings = findings + 1 end
  programs = programs + 1
end
local stats = jit.stats()
print(("%d programs, %d traces, %d exits, %d findings"):format(programs, stats.traces, stats.exits, findings))
os.exit(findings == 0, true)
