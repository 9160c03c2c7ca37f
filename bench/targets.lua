-- The project's speed targets, each as one ratio of the benchmark's rows.

---@class Target
---@field name string
---@field rows string a pattern for the names of the rows that it is about
---@field ratio fun(measures: table<string, Measure>, row: Row, rows: table<string, Row>): number? nil without its peers
---@field at_least? number
---@field at_most? number
---@field is_mean? boolean the geometric mean of the rows, and not the worst of them

---@class Verdict
---@field name string
---@field value number
---@field bound string
---@field is_met boolean
---@field worst? string the row that gave the value, where there were several

---@param field "seconds"|"kilobytes"|"reported"
---@param upper string
---@param lower string
---@return fun(measures: table<string, Measure>): number?
local function over(field, upper, lower)
  return function(measures) return measures[upper] and measures[lower] and measures[upper][field] / measures[lower][field] end
end

-- How much more Limb's figure grows than Lua 5.4's does, when the work is ten times as large.
---@param field "seconds"|"kilobytes"
local function growth(field)
  local share = over(field, "limb", "lua5.4")
  return function(measures, row, rows)
    local small = rows[row.name:gsub("x10$", "x1")]
    return small and share(measures) and share(measures) / share(small.measures)
  end
end

-- Limb's figure over Lua 5.4's, less what starting the compiler may cost however short the run is.
---@param field "seconds"|"kilobytes"
---@param allowance number
---@return fun(measures: table<string, Measure>): number?
local function loss(field, allowance)
  return function(measures)
    return measures["lua5.4"] and math.max(measures.limb[field] - allowance, 0) / measures["lua5.4"][field]
  end
end

local function code_per_branch(measures, _, rows)
  return rows["branches/10"] and measures.limb.reported / 4 / rows["branches/10"].measures.limb.reported
end

local function latency_growth(measures, row, rows)
  local shorter = rows[row.name:sub(1, -2)]
  return shorter and measures.limb.reported / shorter.measures.limb.reported
end

-- Of the row with the same name in another group, or with other words in it.
---@param field "seconds"|"reported"
---@param pattern string
---@param replacement string
local function share_of(field, pattern, replacement)
  return function(measures, row, rows)
    local other = rows[row.name:gsub(pattern, replacement)]
    return other and measures.limb[field] / other.measures.limb[field]
  end
end

local speed_over_luajit, speed_over_c = over("seconds", "luajit", "limb"), over("seconds", "c", "limb")
local interpreter_speed, time_over_lua = over("seconds", "lua5.4", "jit-off"), over("seconds", "limb", "lua5.4")

---@type Target[]
local TARGETS = {
  { name = "outside programs: speed over LuaJIT's, mean", rows = "^outside/", ratio = speed_over_luajit, at_least = 2, is_mean = true },
  { name = "outside programs: speed over LuaJIT's, worst", rows = "^outside/", ratio = speed_over_luajit, at_least = 1.4 },
  { name = "outside programs: memory over LuaJIT's, mean", rows = "^outside/", ratio = over("kilobytes", "limb", "luajit"), at_most = 1.5, is_mean = true },
  { name = "luacheck: speed over LuaJIT's", rows = "^large/luacheck", ratio = speed_over_luajit, at_least = 2 },
  { name = "speed over LuaJIT's, mean", rows = "^lua/", ratio = speed_over_luajit, at_least = 2, is_mean = true },
  { name = "speed over LuaJIT's, worst", rows = "^lua/", ratio = speed_over_luajit, at_least = 1 },
  { name = "Lua 5.5: time over Limb's for 5.4, mean", rows = "^lua5%.5/", ratio = over("seconds", "limb", "limb5.4"), at_most = 1.05, is_mean = true },
  { name = "kernels: speed over LuaJIT's, worst", rows = "^kernels/", ratio = speed_over_luajit, at_least = 1 },
  { name = "time under a count hook over time without, mean", rows = "^hooked/", ratio = share_of("seconds", "^hooked", "lua"), at_most = 1.43, is_mean = true },
  { name = "--jit=off: speed over Lua 5.4's, mean", rows = "^lua/", ratio = interpreter_speed, at_least = 1.5, is_mean = true },
  { name = "--jit=off: speed over Lua 5.4's, worst", rows = "", ratio = interpreter_speed, at_least = 1 },
  { name = "time with the JIT over time without, worst", rows = "", ratio = over("seconds", "limb", "jit-off"), at_most = 1.1 },
  { name = "code per branch, 40 branches over 10", rows = "^branches/40", ratio = code_per_branch, at_most = 1.5 },
  { name = "wide integers and vectors: speed over C's, mean", rows = "^native/", ratio = speed_over_c, at_least = 0.95, is_mean = true },
  { name = "wide integers and vectors: speed over C's, worst", rows = "^native/", ratio = speed_over_c, at_least = 0.4 },
  { name = "stored values and plain loops: speed over C's, mean", rows = "^stored/", ratio = speed_over_c, at_least = 0.6, is_mean = true },
  { name = "stored values and plain loops: speed over C's, worst", rows = "^stored/", ratio = speed_over_c, at_least = 0.35 },
  { name = "FFI: speed over LuaJIT's, mean", rows = "^ffi/", ratio = speed_over_luajit, at_least = 1.2, is_mean = true },
  { name = "FFI: speed over LuaJIT's, worst", rows = "^ffi/", ratio = speed_over_luajit, at_least = 0.9 },
  { name = "inline assembly: speed over C's intrinsics, worst", rows = "^assembly/", ratio = speed_over_c, at_least = 0.9 },
  { name = "compile latency over LuaJIT's, worst", rows = "^latency/", ratio = over("reported", "limb", "luajit"), at_most = 1.5 },
  { name = "function tier's latency over a trace's, worst", rows = "^latency/function", ratio = share_of("reported", "function", "scalar"), at_most = 0.1 },
  { name = "llc's compile latency over Limb's, worst", rows = "^latency/", ratio = over("reported", "c", "limb"), at_least = 30 },
  { name = "compile latency, 2,000 nodes over 200, worst", rows = "^latency/.*_2000", ratio = latency_growth, at_most = 12 },
  { name = "longest pause over LuaJIT's", rows = "^collector/", ratio = over("reported", "limb", "luajit"), at_most = 0.25 },
  { name = "memory meanwhile over LuaJIT's", rows = "^collector/", ratio = over("kilobytes", "limb", "luajit"), at_most = 1 },
  { name = "growth in time over Lua 5.4's, worst", rows = "^growth/.*x10", ratio = growth "seconds", at_most = 1 },
  { name = "growth in memory over Lua 5.4's, worst", rows = "^growth/.*x10", ratio = growth "kilobytes", at_most = 1 },
  { name = "cliffs: time less 20 ms over Lua 5.4's, worst", rows = "^cliffs/", ratio = loss("seconds", 0.02), at_most = 1.25 },
  { name = "cliffs: memory less 4 MB over Lua 5.4's, worst", rows = "^cliffs/", ratio = loss("kilobytes", 4096), at_most = 2 },
  { name = "start-up time over Lua 5.4's", rows = "^start/", ratio = time_over_lua, at_most = 1.25 },
  { name = "typed call: time over LuaJIT's FFI's", rows = "/typed_call", ratio = over("seconds", "limb", "luajit"), at_most = 1.25 },
  { name = "lua_CFunction call: time over Lua 5.4's", rows = "^embedding/c_function", ratio = time_over_lua, at_most = 1 },
  { name = "lua_pcall: time over Lua 5.4's", rows = "^embedding/pcall", ratio = time_over_lua, at_most = 1 },
  { name = "new state: time over Lua 5.4's", rows = "/new_state", ratio = time_over_lua, at_most = 2 },
  { name = "new state: memory over Lua 5.4's", rows = "/new_state", ratio = over("kilobytes", "limb", "lua5.4"), at_most = 2 },
}

---@param target Target
---@param rows Row[]
---@param by_name table<string, Row>
---@return Verdict? nil when none of its rows ran
local function judge(target, rows, by_name)
  local sign = target.at_least and 1 or -1
  local count, log_sum, value, worst = 0, 0, sign * math.huge, nil
  for _, row in ipairs(rows) do
    local ratio = row.name:find(target.rows) and target.ratio(row.measures, row, by_name)
    if ratio then
      count, log_sum = count + 1, log_sum + math.log(ratio)
      if ratio * sign < value * sign then value, worst = ratio, row.name end
    end
  end
  if count == 0 then return nil end
  if target.is_mean then value = math.exp(log_sum / count) end
  local limit = target.at_least or target.at_most
  return {
    name = target.name,
    value = value,
    bound = (target.at_least and "at least %g" or "at most %g"):format(limit),
    is_met = value * sign >= limit * sign,
    worst = count > 1 and not target.is_mean and worst or nil,
  }
end

---@param rows Row[]
---@return Verdict[]
return function(rows)
  local by_name, verdicts = {}, {}
  for _, row in ipairs(rows) do by_name[row.name] = row end
  for _, target in ipairs(TARGETS) do verdicts[#verdicts + 1] = judge(target, rows, by_name) end
  return verdicts
end
