-- The command line that both generators share: tries the cases of a range of seeds, and reports what it finds.
--
--   LIMB FIRST_SEED COUNT [SECONDS]   exits with 1 if it found something
--   print SEED                        shows a case
--
-- Findings are saved in the folder $FINDINGS, or else in `findings` beside LIMB. The search ends after $MOST_FINDINGS.
local runner = require "runner"
local trial = require "trial"

local Search = {}
Search.__index = Search

local MOST_FINDINGS = tonumber(os.getenv "MOST_FINDINGS") or 3
local SHRINKING_SECONDS = tonumber(os.getenv "SHRINKING_SECONDS") or 60

-- `way` is nil when the reference itself fails. Gives the fault and the command, and for a report both outcomes.
local function replay(this, way, source, cpu_seconds)
  local command = this:reference_command()
  local reference = runner.run(command, source, cpu_seconds)
  if not way then return not runner.has_ended(reference) and reference.ending, command, reference end
  if not runner.has_ended(reference) or this:is_left_out(reference) then return nil, command, reference end
  local outcome = this:run(way, source, reference, cpu_seconds)
  return this:fault_of(outcome, reference), this:command_for(way, reference), reference, outcome
end

local function shrink(this, way, fault, ending)
  local deadline = os.time() + SHRINKING_SECONDS
  this.case.shrink(function(smaller)
    if os.time() >= deadline or not load(smaller) then return false end
    local new_fault, _, reference = replay(this, way, smaller, 5)
    return new_fault == fault and (reference.ending == ending or reference.ending == "finished")
  end)
end

-- The first line takes the place of no other, since results may depend on line numbers.
local function save(path, command, fault, source)
  runner.write_file(path, ("--[==[ %s: %s - <%s ]==] %s"):format(fault, command, path, source))
end

local function excerpt(outcome) return outcome and outcome.text:sub(-2000) end

function Search:report(this, way, fault, reference, outcome)
  self.findings = self.findings + 1
  local command = way and this:command_for(way, reference) or this:reference_command()
  local path = ("%s/%s-%d.lua"):format(self.folder, self.name, this.seed)
  assert(os.execute("mkdir -p " .. runner.quote(self.folder)))
  save(path, command, fault, this.case.source())
  print(("FINDING after %d s: seed %d %s\n  %s - <%s\n  interpreted: %s\n  this run: %s"):format(os.time() - self.start,
    this.seed, fault, command, path, excerpt(reference), excerpt(outcome or reference)))
  -- Each step would take as long as the run did.
  if fault == "passed the limit of CPU time" or SHRINKING_SECONDS == 0 then return end
  shrink(this, way, fault, reference.ending)
  local source = this.case.source()
  local new_fault, new_command = replay(this, way, source, 5)
  if new_fault ~= fault then return print "  It does not fail each time." end
  save(path, new_command, fault, source)
  print(("  shrunk to:\n%s"):format(source:gsub("\n[;\n]*", "\n"):sub(1, 6000)))
end

function Search:count_run(way, outcome)
  self.runs = self.runs + 1
  self.traces = self.traces + (outcome.statistics.traces or 0)
  self.vectorized = self.vectorized + (outcome.statistics.vectorized_loops or 0)
  self.exits = self.exits + (outcome.statistics.exits or 0)
  if way.skipped_level then self.skipped_levels[way.skipped_level] = true end
end

function Search:check(seed)
  local this = trial.new(self.limb, seed, self.make_case(seed), self.host_level)
  local source = this.case.source()
  assert(load(source, "=seed " .. seed))
  local reference = this:run_reference(source)
  if this:is_left_out(reference) then
    self.left_out = self.left_out + 1
    return
  end
  if not runner.has_ended(reference) then return self:report(this, nil, reference.ending, reference) end
  assert(reference.statistics.work, reference.text)
  self.programs = self.programs + 1
  if reference.ending ~= "finished" then self.ended_early = self.ended_early + 1 end
  for _, way in ipairs(this:ways(reference)) do
    local outcome = this:run(way, source, reference)
    self:count_run(way, outcome)
    local fault = this:fault_of(outcome, reference)
    if fault then return self:report(this, way, fault, reference, outcome) end
  end
end

function Search:summarize(first, last)
  local skipped = ""
  for level = 2, 4 do
    if self.skipped_levels[level] then skipped = skipped .. " v" .. level end
  end
  print(("%s, seeds %d to %d: %d programs (%d ended in an error), %d left out, %d runs, %d traces, %d vectorized, %d exits, %d findings%s"):format(
    self.name, first, last, self.programs, self.ended_early, self.left_out, self.runs, self.traces, self.vectorized,
    self.exits, self.findings, skipped ~= "" and "; skipped CPU levels:" .. skipped or ""))
end

local function new_search(name, make_case, limb)
  return setmetatable({
    name = name, make_case = make_case, limb = limb, folder = os.getenv "FINDINGS" or limb:gsub("[^/]*$", "findings", 1),
    host_level = runner.host_cpu_level(), skipped_levels = {}, start = os.time(),
    programs = 0, ended_early = 0, left_out = 0, runs = 0, traces = 0, vectorized = 0, exits = 0, findings = 0,
  }, Search)
end

-- `make_case(seed)` gives a case, as trial.lua describes it.
return function(name, make_case, arguments)
  if arguments[1] == "print" then return io.write(make_case(tonumber(arguments[2])).source()) end
  io.stdout:setvbuf "line"
  local search = new_search(name, make_case, arguments[1])
  local first, count, seconds = tonumber(arguments[2]), tonumber(arguments[3]), tonumber(arguments[4]) or math.huge
  local seed = first
  while seed < first + count and search.findings < MOST_FINDINGS and os.time() < search.start + seconds do
    search:check(seed)
    seed = seed + 1
  end
  search:summarize(first, seed - 1)
  os.exit(search.findings == 0 and search.traces > 0, true)
end
