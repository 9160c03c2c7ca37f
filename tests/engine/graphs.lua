-- From Lua source to the optimized graph, so that no optimization can stop firing unnoticed.
--
--   limb graphs.lua LIMB [NAME]   with a name, also prints that case's graphs
--
-- Each case of graph_cases.lua is the body of a hot loop that invites an optimization, beside a near miss that cannot
-- have it. The pattern has to tell their graphs apart, which also shows that it is able to match.
local cases = dofile((arg[0]:gsub("graphs%.lua$", "graph_cases.lua")))

local PROGRAM = [[
local u256, f32x4 = require("limb.int").u256, require("limb.simd").f32x4
local numbers, places, words, record, map = {}, {}, {}, { x = 1, y = 2 }, { [1000] = 1 }
require("limb.jit").off()
for i = 1, 300 do numbers[i], places[i], words[i] = i, i * 7 %% 300 + 1, "w" .. i %% 9 end
%s
require("limb.jit").on()
local function run(n, m, text)
  local sum = %s
  for i = 1, n do %s end
  return sum
end
for _ = 1, 30 do run(300, 7, ("a"):rep(300)) end
]]

local function dump_of(case, body)
  local path = os.tmpname()
  assert(assert(io.open(path, "w")):write(PROGRAM:format(case.setup or "", case.start or "0", body))):close()
  local pipe = assert(io.popen(("LIMB_HASH_SEED=1 '%s' -E --jit=on --dump=dag - <'%s' 2>&1"):format(arg[1], path)))
  local dump = pipe:read "a"
  os.remove(path)
  assert(pipe:close(), dump)
  return dump
end

-- The passes after the first, of each loop that was compiled. The last is the one that stayed.
local function loops_in(dump)
  local loops = {}
  for loop in dump:gmatch "loophead\n(.-\n})" do loops[#loops + 1] = loop end
  return loops
end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

local failures = 0
for _, case in ipairs(cases) do
  local hits, misses = loops_in(dump_of(case, case.hit)), loops_in(dump_of(case, case.miss))
  local hit, miss = hits[#hits], misses[#misses]
  local holds
  if case.closes_loop then
    holds = hit and not miss
  elseif hit and miss then
    holds = case.has and table.concat(hits):find(case.has) and not table.concat(misses):find(case.has)
      or case.lacks and not hit:find(case.lacks) and miss:find(case.lacks)
      or case.fewer and count(hit, case.fewer) < count(miss, case.fewer)
  end
  if not holds or arg[2] == case.name then
    print(("%s %s\n-- %s\n%s\n-- %s\n%s"):format(holds and "ok" or "FAILED", case.name, case.hit, hit, case.miss, miss))
  end
  failures = failures + (holds and 0 or 1)
end
print(("%d cases, %d failed"):format(#cases, failures))
os.exit(failures == 0)
