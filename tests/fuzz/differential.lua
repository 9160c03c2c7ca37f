-- Runs generated programs interpreted, compiled in several ways, and on Lua 5.4. Shrinks and prints any that disagree.
--
--   lua5.4 differential.lua LIMB FIRST_SEED COUNT [SECONDS]   exits with 1 at the first finding
--   lua5.4 differential.lua print SEED                        shows a program
--
-- Each run is a process of its own, so a crash or a hang is a finding like any other.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local generator = require "generator"

if arg[1] == "print" then return io.write(generator.source(generator.generate(tonumber(arg[2])))) end

local function quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

local LIMB, LUA, PATH = quote(arg[1]), quote(os.getenv "LUA" or "lua5.4"), os.tmpname()
local CPU_SECONDS = 20
local LONGEST_JOURNAL = 200000 -- a longer program is run only once
local STRESSES = { "exits", "exits", "exits,registers", "registers", "cache,exits", "stack", "collect", "collect,stack", "heap" }
local totals = { programs = 0, runs = 0, traces = 0, exits = 0, ended_early = 0 }

-- Gives all that the program printed, and how it ended. It comes on standard input, to have one name in messages.
local function run(command, cpu_seconds)
  local pipe = assert(io.popen(("ulimit -t %d; exec %s <%s 2>&1"):format(cpu_seconds or CPU_SECONDS, command, PATH)))
  local output = pipe:read("a"):gsub('{"traces": *(%d+),[^\n]*"exits": *(%d+)[^\n]*\n', function(traces, exits)
    totals.traces, totals.exits = totals.traces + traces, totals.exits + exits
    return ""
  end)
  local _, how, status = pipe:close()
  totals.runs = totals.runs + 1
  return ("%s(%s %d)"):format(output:gsub("^%S+: ", ""):gsub("stack traceback:.*", ""), how, status)
end

local function interpret(source, cpu_seconds)
  assert(assert(io.open(PATH, "w")):write(source)):close()
  return run(LIMB .. " -E --jit=off -", cpu_seconds)
end

local function commands_for(seed, program, journal_size)
  local function compiled(mode, level, stress)
    return ("%s -E --stats=json --jit=%s --cpu=v%d --stress=%s -eCOMPILED=1 -"):format(LIMB, mode, level % 4 + 1, stress)
  end
  local stress = STRESSES[seed % #STRESSES + 1]
  if journal_size > (stress == "heap" and 500 or 10000) then stress = "registers" end
  return {
    compiled("on", seed, "verify"), compiled("eager", seed + 1, "verify"),
    compiled(seed % 2 == 0 and "on" or "eager", seed // 2, "verify," .. stress), program.is_portable and LUA .. " -E -" or nil,
  }
end

local function report(seed, program, command)
  local was_error = not interpret(generator.source(program)):find("exit 0%)$")
  generator.shrink(program, function(smaller)
    if not load(smaller) then return false end
    local expected = interpret(smaller, 2)
    if not command then return expected:find("%(signal %d+%)$") end
    return expected:find(was_error and "exit [01]%)$" or "exit 0%)$") and run(command, 3) ~= expected
  end)
  local source = generator.source(program)
  local expected = interpret(source)
  print(("%s\n-- seed %d\n-- interpreted: %s"):format(source:gsub("\n+", "\n"), seed, expected))
  if command then print(("-- %s: %s"):format(command, run(command))) end
end

local function check(seed)
  local program = generator.generate(seed)
  local source = generator.source(program)
  assert(load(source, "=seed " .. seed))
  local expected = interpret(source, 2)
  -- Loops and calls can nest so as to take very long.
  local journal_size = expected:find("%(signal 9%)$") and math.huge or tonumber(expected:match("^%d+")) or 0
  if journal_size > LONGEST_JOURNAL then return true end
  if not expected:find("exit [01]%)$") or expected:find("Sanitizer") then return report(seed, program) end
  totals.programs = totals.programs + 1
  if not expected:find("exit 0%)$") then totals.ended_early = totals.ended_early + 1 end
  for _, command in ipairs(commands_for(seed, program, journal_size)) do
    -- Stress can slow a program down a thousandfold, so there a run that is cut short proves nothing.
    local is_stressed = command:find("verify,", 1, true)
    local actual = run(command, is_stressed and 4 or nil)
    if actual ~= expected and not (is_stressed and actual:find("%(signal 9%)$")) then return report(seed, program, command) end
  end
  return true
end

local first, count, deadline = tonumber(arg[2]), tonumber(arg[3]), os.time() + (tonumber(arg[4]) or math.huge)
local seed, findings = first, 0
while seed < first + count and findings == 0 and os.time() < deadline do
  if not check(seed) then findings = 1 end
  seed = seed + 1
end
os.remove(PATH)
print(("seeds %d to %d: %d programs (%d ended in an error), %d runs, %d traces, %d exits, %d findings"):format(
  first, seed - 1, totals.programs, totals.ended_early, totals.runs, totals.traces, totals.exits, findings))
os.exit(findings == 0 and totals.traces > 0)
