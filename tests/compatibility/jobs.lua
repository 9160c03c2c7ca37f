-- usage: lua5.4 jobs.lua LIMB [OPTION...]
-- The fuzzer's jobs for Debian's libraries, with no edits and more documents, print what they print on Lua 5.4.
package.path = arg[0]:gsub("[^/]*$", "../fuzz/?.lua;", 1) .. package.path
local jobs = require "jobs"
local mutator = require "mutator"
local Random = require "random"
local runner = require "runner"

local BATCHES, CPU_SECONDS = 3, 120
local limb, options = runner.quote(arg[1]) .. " -E", table.concat(arg, " ", 2)
local random = Random.new(tonumber(os.getenv "LIMB_HASH_SEED") or 1)

local function source_for(name)
  local texts = {}
  for _ = 1, BATCHES do
    local batch = mutator.make_documents(random, name)
    table.move(batch, 1, #batch, #texts + 1, texts)
  end
  return mutator.source(name, texts, {})
end

local function passes(name)
  local source = source_for(name)
  local expected = runner.run(runner.LUA, source, CPU_SECONDS)
  assert(expected.ending == "finished" and not expected.text:find "error in document", expected.text)
  local work = runner.run(limb .. " --jit=off --stats=json --max-work=100000000", source, CPU_SECONDS).statistics.work
  local actual = runner.run(("%s --max-work=%d %s"):format(limb, runner.most_work_for(work), options), source, CPU_SECONDS)
  print(name, actual.text == expected.text and "agrees" or ("differs, and %s:\n%s"):format(actual.ending, actual.text:sub(-500)))
  return actual.text == expected.text
end

local failures = 0
for _, name in ipairs(mutator.JOB_NAMES) do
  if jobs[name].input and not passes(name) then failures = failures + 1 end
end
os.exit(failures == 0, true)
