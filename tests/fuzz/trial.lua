-- Decides how one case is run, and whether a run is wrong.
--
-- The reference is Limb's interpreter. Its count of work sets the limit of every other run, so a hang is told from a slow
-- run without a clock, and it says in advance which stresses the case can afford. No run is given up.
--
-- A case has:
--   source()             its text
--   shrink(still_fails)  leaves out all that `still_fails`, a function of the source, can do without
--   most_work            with more than this in the reference, the case is too long and is left out
--   heap_size            its live heap, as a multiple of a small program's: some stresses take that much longer
--   options              for every run of Limb
--   famine_options       if it is to run out of memory: for every run but the reference
--   is_portable          whether Lua 5.4 must give the same result
--   is_countable         whether it runs the same instructions whenever the collector does
--   is_unfit(outcome)    optional: whether the reference shows that the result may depend on the mode
local runner = require "runner"

local trial = {}
trial.__index = trial

-- Loops inside C functions count no work. This is over ten times what the slowest run takes when it is sanitized.
local CPU_SECONDS = 120

local STRESSES = {
  { "exits" }, { "exits" }, { "exits,registers" }, { "registers" }, { "cache,exits" }, { "stack", most_work = 200000 },
  { "collect", most_work = 40000 }, { "collect,stack", most_work = 40000 }, { "heap", most_work = 4000 },
}

-- Shows at which instructions a count hook was called.
local COUNT_HOOK = [[
  local digest = 0
  COUNTED = setmetatable({}, { __gc = function() print(digest) end })
  debug.sethook(function() digest = digest * 31 + debug.getinfo(2, "l").currentline end, "", %d)]]

function trial.new(limb, seed, case, host_level)
  -- Neighbouring seeds get unrelated hash seeds.
  local hash_seed = (seed * 0x9E3779B97F4A7C15 >> 33) + 1
  local is_counted = seed % 5 == 0 and case.is_countable and not case.famine_options
  return setmetatable({
    limb = runner.quote(limb), seed = seed, case = case, hash_seed = hash_seed, host_level = host_level,
    hook = is_counted and "-e " .. runner.quote(COUNT_HOOK:format(64 + seed % 997)),
  }, trial)
end

function trial:command(hash_seed, most_work, options)
  return ("LIMB_HASH_SEED=%d %s -E --stats=json --max-work=%d %s %s %s"):format(hash_seed, self.limb, most_work,
    self.case.options or "", options, self.hook or "")
end

function trial:reference_command() return self:command(self.hash_seed, self.case.most_work, "--jit=off") end

function trial:affordable_stress(work)
  local affordable = {}
  for _, stress in ipairs(STRESSES) do
    if work * self.case.heap_size <= (stress.most_work or math.huge) then affordable[#affordable + 1] = stress[1] end
  end
  return affordable[self.seed // 8 % #affordable + 1]
end

-- The ways to run the case besides the reference. `skipped_level` is a level that was due, but that the host lacks.
function trial:ways(reference)
  local seed, ways = self.seed, {}
  local function compiled(mode, turn, stress)
    local level = turn % 4 + 1
    local options = ("--jit=%s --cpu=v%d --stress=%s"):format(mode, math.min(level, self.host_level), stress)
    -- Under the hook, a run has to take the very same steps as the reference.
    ways[#ways + 1] = {
      options = self.hook and options or options .. " -eCOMPILED=1", hash_seed = self.hash_seed + (self.hook and 0 or #ways),
      skipped_level = level > self.host_level and level,
    }
  end
  compiled("on", seed, "verify")
  compiled("eager", seed + 1, "verify")
  compiled("baseline", seed, "none")
  compiled(({ "on", "eager", "baseline" })[seed % 3 + 1], seed // 3, "verify," .. self:affordable_stress(reference.statistics.work))
  if self.case.famine_options then ways[#ways + 1] = { options = "--jit=off", hash_seed = self.hash_seed } end
  if self.case.is_portable and not self.hook then ways[#ways + 1] = { is_lua = true } end
  return ways
end

function trial:command_for(way, reference)
  if way.is_lua then return runner.LUA end
  return self:command(way.hash_seed, runner.most_work_for(reference.statistics.work),
    ("%s %s"):format(way.options, self.case.famine_options or ""))
end

function trial:run(way, source, reference, cpu_seconds)
  return runner.run(self:command_for(way, reference), source, cpu_seconds or CPU_SECONDS)
end

-- A case can spend long in C functions, on growing strings or on patterns. That is its own doing if Lua is slow too.
function trial:run_reference(source)
  local outcome = runner.run(self:reference_command(), source, 4)
  if outcome.ending ~= "passed the limit of CPU time" then return outcome end
  if not runner.has_ended(runner.run(runner.LUA, source, 1)) then return { ending = "is slow on Lua too" } end
  return runner.run(self:reference_command(), source, CPU_SECONDS)
end

function trial:is_left_out(reference)
  if reference.ending == "passed the limit of work" or reference.ending == "is slow on Lua too" then return true end
  return runner.has_ended(reference) and self.case.is_unfit ~= nil and self.case.is_unfit(reference)
end

-- Gives what is wrong with an outcome, or nothing.
function trial:fault_of(outcome, reference)
  if not runner.has_ended(outcome) then return outcome.ending end
  -- A script that goes on catching memory errors may be stopped, at any point.
  if self.case.famine_options and outcome.text:find "^[^\n]*ran out of memory at the limit" then return nil end
  return outcome.text ~= reference.text and "gave another result" or nil
end

return trial
