-- Weak tables of every representation, finalizers, and what collectgarbage reports.
local function count(t)
  local n = 0
  for _ in pairs(t) do n = n + 1 end
  return n
end
local function call(action, ...) action(...) end -- leaves nothing in the caller's registers

for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)

  do -- a mode that is set after the metatable, on slots and elements
    local metatable = {}
    local t = setmetatable({}, metatable)
    call(function() t.gone, t.kept, t[1], t[2], t[3] = {}, "text", "first", {}, {} end)
    collectgarbage()
    assert(count(t) == 5)
    metatable.__mode = "v"
    collectgarbage()
    assert(count(t) == 2 and t.kept == "text" and #t == 1)
    metatable.__mode = nil
    call(function() t.gone = {} end)
    collectgarbage()
    assert(t.gone)
  end

  do -- a large cache under steady garbage keeps exactly what is held
    local values, keys, held = setmetatable({}, {__mode = "v"}), setmetatable({}, {__mode = "k"}), {}
    call(function()
      for i = 1, 60000 do
        local object = {i}
        values[i], keys[object] = object, {object}
        if i % 100 == 0 then held[i] = object end
      end
    end)
    collectgarbage()
    assert(count(values) == 600 and count(keys) == 600)
    for i, object in pairs(held) do assert(values[i] == object and keys[object][1] == object) end
  end

  do -- a string key goes in the same collection as its weak value
    local t, held = setmetatable({}, {__mode = "kv"}), {}
    collectgarbage()
    local before = collectgarbage("count")
    call(function() t[("gone"):rep(100000)], t[("kept"):rep(20)] = {}, held end)
    collectgarbage()
    assert(collectgarbage("count") < before + 100 and count(t) == 1 and t[("kept"):rep(20)] == held)
  end

  for _, step in ipairs {1, -1, 7} do -- an ephemeron chain, whichever way its links were added
    local links, root, length = setmetatable({}, {__mode = "k"}), {}, 1000
    call(function()
      local nodes = {}
      for i = 0, length do nodes[i] = {} end
      for i = 0, length - 1 do links[nodes[i * step % length]] = nodes[i * step % length + 1] end
      root.head = nodes[0]
    end)
    collectgarbage()
    assert(count(links) == length)
    root.head = nil
    collectgarbage()
    assert(next(links) == nil)
  end

  do -- an old object is finalized by garbage alone, and again when it asks to be
    local calls, box = 0, {}
    local metatable = {}
    function metatable.__gc(object)
      calls = calls + 1
      assert(not collectgarbage("count"), "the collector is not reentrant")
      if calls < 3 then setmetatable(object, metatable) end
    end
    call(function() box[1] = setmetatable({}, metatable) end)
    collectgarbage()
    box[1] = nil
    repeat local _ = {} until calls == 3
  end

  do -- an error in one finalizer does not stop the others
    local order = {}
    local metatable = {__gc = function(object) order[#order + 1] = object[1]; error("ignored") end}
    collectgarbage()
    call(function()
      local held = {}
      for i = 1, 3 do held[i] = setmetatable({i}, metatable) end
    end)
    collectgarbage()
    assert(table.concat(order) == "321")
  end
end

do -- the count follows what is alive
  collectgarbage()
  local before, box = collectgarbage("count"), {}
  call(function()
    box[1] = {}
    for i = 1, 50000 do box[1][i] = {i, "text" .. i} end
  end)
  collectgarbage()
  assert(collectgarbage("count") > before + 3000)
  box[1] = nil
  collectgarbage()
  assert(collectgarbage("count") < before + 100)
end

do -- A chain of ephemerons in no order, through plain tables and two weak ones, lives exactly as long as its head.
  local halves = { setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" }) }
  local function build(length)
    local keys = {}
    for i = 1, length + 1 do keys[i] = {} end
    for step = 1, length do
      local i = step * 211 % length + 1
      halves[i % 2 + 1][keys[i]] = i % 3 == 0 and keys[i + 1] or { keys[i + 1] }
    end
    return keys[1]
  end
  local function count()
    collectgarbage()
    local total = 0
    for _, half in ipairs(halves) do
      for _ in pairs(half) do total = total + 1 end
    end
    return total
  end
  local heads = { build(500), build(300) }
  assert(count() == 800)
  heads[1] = false
  assert(count() == 300)
end

-- A wholly weak table that gets another metatable while a cycle is under way is all that keeps that one alive.
collectgarbage "incremental"
local holders = {}
for index = 1, 200 do holders[index] = setmetatable({}, { __mode = "kv" }) end
for round = 1, 10 do
  for index, holder in ipairs(holders) do
    collectgarbage("step", 0)
    setmetatable(holder, { __mode = "kv", mark = { round * index } })
  end
  collectgarbage()
  for index, holder in ipairs(holders) do assert(getmetatable(holder).mark[1] == round * index) end
end
