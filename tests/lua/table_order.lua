-- The order of keys follows from what was stored. It does not depend on the collector, or on a table's representation.
local function values(t)
  local list = {}
  for _, value in pairs(t) do list[#list + 1] = value end
  return table.concat(list, " ")
end

local function churn()
  local garbage
  for i = 1, 20000 do garbage = { i } end
  return garbage
end
local function cycleInSteps()
  repeat
  until collectgarbage("step")
end

collectgarbage("incremental")
local far = { { { { {} } } } } -- so that the collector meets a table before its keys
local keyMakers = {
  object = function(i)
    local keys = far[1][1][1][1]
    keys[i] = keys[i] or {}
    return keys[i]
  end,
  short = function(i) return "key" .. i end,
  long = function(i) return ("long"):rep(20) .. i end,
}

for kind, key in pairs(keyMakers) do -- a cleared key keeps its place, whatever was collected in between
  for _, mode in ipairs(kind == "short" and { "", "k" } or { "", "k", "v", "kv" }) do
    for _, collect in ipairs { collectgarbage, cycleInSteps, churn } do
      for _, count in ipairs { 6, 300 } do
        far[1][1][1][1] = {}
        local t = setmetatable({}, { __mode = mode })
        for i = 1, count do t[key(i)] = i end
        local before = values(t)
        for i = 1, count, 2 do t[key(i)] = nil end
        collect()
        for i = count - 1, 1, -2 do t[key(i)] = i end
        collect()
        assert(values(t) == before, kind .. " keys moved")
        for i = 1, count do assert(t[key(i)] == i) end
      end
    end
  end
end

do -- a traversal goes on from a long string that was cleared, freed and made again
  local t = {}
  for i = 1, 3 do t[keyMakers.long(i)] = i end
  t[keyMakers.long(2)] = nil
  collectgarbage()
  assert(select(2, next(t, keyMakers.long(2))) == 3)
  assert(not pcall(next, t, keyMakers.long(4)))
end

do -- a cleared entry keeps neither an object nor a long string alive
  local t, freed = {}, 0
  for i = 1, 50 do t[setmetatable({}, { __gc = function() freed = freed + 1 end })], t[("x"):rep(20000 + i)] = i, i end
  collectgarbage()
  local before = collectgarbage("count")
  for key in pairs(t) do t[key] = nil end
  collectgarbage()
  assert(freed == 50 and collectgarbage("count") < before - 900)
end

for round = 1, 16 do -- an entry that is set again in the middle of marking keeps its key alive
  local function build()
    local t, chain = {}, { keys = {} }
    for i = 1, 40 do chain.keys[i] = { name = i } end
    for i, key in ipairs(chain.keys) do t[key] = i end
    for _, key in ipairs(chain.keys) do t[key] = nil end
    for _ = 1, 20000 do chain = { chain } end
    return round % 2 == 0 and { t, chain } or { chain, t }, t
  end
  local function refill(t, link)
    while not link.keys do link = link[1] end
    for i, key in ipairs(link.keys) do t[key] = i end
    link.keys = nil
  end
  local root, t = build()
  collectgarbage()
  collectgarbage("stop")
  for _ = 1, (round + 1) // 2 do collectgarbage("step") end
  refill(t, root[1] == t and root[2] or root[1])
  cycleInSteps()
  collectgarbage("restart")
  churn()
  local count = 0
  for key, value in pairs(t) do
    count = count + 1
    assert(key.name == count and value == count)
  end
  assert(count == 40)
end

do -- the same stores leave the same order in a shared shape, an owned shape and a dictionary
  local function runNamed(stores, prefix, t, is_class)
    local lines = { "local t, object = ..." }
    for _, store in ipairs(stores) do
      lines[#lines + 1] = ("t.%s%d = %s"):format(prefix, store.number, store.value)
      if is_class then lines[#lines + 1] = "_ = object.absent" end
    end
    assert(load(table.concat(lines, "\n"), "stores", "t", {}))(t, setmetatable({}, { __index = t }))
    return t
  end
  local function runComputed(stores, prefix, t, is_class)
    local object = setmetatable({}, { __index = t })
    for index, store in ipairs(stores) do
      t[prefix .. store.number] = store.value
      if is_class and index % 50 == 0 then assert(object.absent == nil) end
    end
    return t
  end
  for seed = 1, 24 do
    math.randomseed(seed)
    local stores, range, share_cleared = {}, ({ 12, 40, 80, 300 })[seed % 4 + 1], seed % 3 * 0.25 + 0.2
    for index = 1, range * 4 do
      local number = math.random(index // 4 + 1, index // 4 + range // 2)
      stores[index] = { number = number, value = math.random() > share_cleared and number or nil }
    end
    local function finish(t)
      t[true] = 0
      return values(runComputed(stores, "late", t))
    end
    local expected = finish(runComputed(stores, ("new%d_"):format(seed), {}))
    for _, run in ipairs { runNamed, runNamed, runComputed } do
      assert(finish(run(stores, "field", {})) == expected, seed)
      assert(finish(run(stores, "field", {}, true)) == expected, seed)
    end
  end
end

do -- a hot loop adds the key at which a record may be compacted, and its later records are due
  local lines = { "local t, maybe = ... t.first = 0" }
  for i = 2, 32 do lines[i] = ("t.f%d = %d"):format(i, i) end
  lines[#lines + 1] = "t.first = nil"
  for i = 2, 16 do lines[#lines + 1] = ("t.f%d = maybe"):format(i) end
  local fill = assert(load(table.concat(lines, "\n") .. " t.added = 33 t.first = 1"))
  local fillTwenty, records = assert(load(table.concat(lines, "\n", 1, 20))), {}
  for i = 1, 400 do -- the constructor learns to give 20 slots, which double to 40, so the 33rd key has room
    records[i] = {}
    fillTwenty(records[i])
  end
  for i, t in ipairs(records) do fill(t, i <= 300 and 2 or nil) end
  for i, t in ipairs(records) do assert(next(t) == (i <= 300 and "first" or "f17")) end
end
