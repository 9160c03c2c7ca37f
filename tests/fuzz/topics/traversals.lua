-- Every way to call `next`, from every start, on tables of every layout.
--
-- Lua orders keys in its own way, so what is mixed must not depend on the order: a start key is the n-th in this run's
-- order, and then only the number of entries after it counts.
local LIMB = require "grammar".LIMB

local TABLES = { "Tables[i % #Tables + 1]", "Tables[i // 20 % #Tables + 1]", "Tables[1]", "Tables[2]", "Tables[3]", "Tables[4]", "Tables[5]" }
local STARTS = { "0", "0", "1", "i % 2 * (i % 23)", "i % 5", "i // 16 % 2 * 3", "<boolean> and i % 30 or 0" }

-- Each visits the entries of `t` after `start`, as `k` and `v`.
local WALKS = {
  "for k, v in next, t, start do VISIT end",
  "for k, v in next, t, start do VISIT end",
  "for k in next, t, start do local v = t[k] VISIT end",
  "for k, v, more in next, t, start, <boolean> and <object> or nil do VISIT end",
  "local step = pairs(t) for k, v in step, t, start do VISIT end",
  "for k, v in pass_on(next, t, start) do VISIT end",
  "for k, v in <boolean> and next or wrapped_next, t, start do VISIT end",
  "for k, v in tail_next, t, start do VISIT end",
  "for k, v in pairs(setmetatable({}, { __pairs = function() return next, t, start end })) do VISIT end",
  "for k, v in coroutine.wrap(function() for k, v in next, t, start do coroutine.yield(k, v) end end) do VISIT end",
  "local k, v = next(t, start) while k ~= nil do VISIT k, v = next(t, k) end",
  "local k, v = start repeat k, v = next(t, k) if k ~= nil then VISIT end until k == nil",
  "local _, k, v = pcall(next, t, start) while k ~= nil do VISIT _, k, v = pcall(next, t, k) end",
  "local function from(key) local k, v = next(t, key) if k == nil then return end VISIT return from(k) end from(start)",
  "local function all(key) for k, v in next, t, key do VISIT end end all(start) all(nil)",
  "for k, v in next, t, start do VISIT start = k if seen >= 2 then break end end for k, v in next, t, start do VISIT end",
}

local VISITS = {
  "", "", "", "t[k] = v", "if next(t, k) == nil then i2 = i2 + seen end", "if seen == 2 then for _ in next, t, k do i2 = i2 + 1 end end",
}
-- These can look at the walk's locals, and so see the order.
local LIMB_VISITS = { "if seen == i % 9 then <body> end", "if seen == 3 then pause(seen) end" }

-- A walk that does not end is cut short, to show as a wrong count.
local function walk(builder, visit)
  return (builder:pick(WALKS):gsub("VISIT", function() return "seen = seen + 1 assert(seen < 999) " .. visit end))
end

local function count_from_key(builder)
  return ("do local t, seen = %s, 0 local start = key_at(t, %s) %s mix(seen) end"):format(builder:pick(TABLES), builder:pick(STARTS),
    walk(builder, builder:pick(not builder.is_portable and builder:one_in(3) and LIMB_VISITS or VISITS)))
end

local CHANGES = {
  "", "t[k] = nil", "t[k] = v + 1", "t[k] = v + 0.5", "if v % 2 == 0 then t[k] = nil end", "rawset(t, k, v % 3 ~= 0 and v or nil)",
  "t[k] = nil if seen == 2 and i % 32 == 0 then collectgarbage() end",
}

local function change_while_walking(builder)
  return ("do local t, start, seen, sum = copy_of(%s), nil, 0, 0 %s for _, v in pairs(t) do sum = sum + v * 64 end mix(seen) mix(sum) end"):format(
    builder:pick(TABLES), walk(builder, "sum = sum + v " .. builder:pick(CHANGES)))
end

return {
  PRELUDE = [[
function filled(items, names, others) local t = {} for k = 1, items do t[k] = k end for k = 1, names do t["k" .. k] = k end for k = 1, others do t[k % 2 == 0 and k * 1000 or k + 0.5] = k end return t end
Tables = { filled(9, 0, 0), filled(0, 5, 0), filled(12, 3, 0), filled(4, 2, 6), filled(0, 40, 0), filled(0, 0, 0), { 1, nil, 3, nil, 5, x = 1 } }
function key_at(t, place) local key for k in pairs(t) do if place <= 0 then break end key, place = k, place - 1 end return key end
function copy_of(t) local copy = {} for k, v in pairs(t) do copy[k] = v end return copy end
function wrapped_next(t, k) local key, v = next(t, k) return key, v end
function tail_next(...) return next(...) end
]],
  STATEMENTS = {
    count_from_key, count_from_key, count_from_key, count_from_key, change_while_walking, change_while_walking,
    "do local t = copy_of(Tables[i % #Tables + 1]) local k = next(t) while k do i1 = i1 + t[k] t[k] = nil k = next(t) end end",
    "mix((pcall(next, Tables[3], <boolean> and 'absent' or 2)))",
    "mix((pcall(function() for _ in next, <boolean> and Tables[2] or 5, <boolean> and 'absent' or nil do i2 = i2 + 1 end end)))",
    LIMB .. "do local t = Tables[i % #Tables + 1] for k, v in next, t, key_at(t, i % 4) do mix(k) t[k] = <integer> & 7 end end",
    LIMB .. "do local t = copy_of(Tables[i % 5 + 1]) for k in pairs(t) do mix(k) t[next(t, k) or 1] = nil end end",
  },
  UPSETS = { "Tables[1], Tables[3] = Tables[3], Tables[1]", "Tables[2] = filled(2, 30, 2)", "next = wrapped_next == next and next or (function(real) return function(t, k) return real(t, k) end end)(next)" },
}
