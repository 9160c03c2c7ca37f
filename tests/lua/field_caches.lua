-- Cached field reads and writes stay right when what they assumed changes in the middle of a hot loop.

-- Runs `read` many times, calling `change` halfway, and checks what it gave on each side.
local function across(read, change, before, after)
  for i = 1, 400 do
    if i == 201 then change() end
    local value = read()
    assert(value == (i <= 200 and before or i > 200 and after or nil), i)
  end
end

local function family()
  local base = {name = function() return "base" end, size = 1}
  base.__index = base
  local derived = setmetatable({}, base)
  derived.__index = derived
  return setmetatable({x = 1}, derived), derived, base
end
local function other() return "other" end

for _, change in ipairs {
  function(_, _, base) base.name = other end,
  function(_, derived) derived.name = other end,
  function(object) object.name = other end,
  function(_, derived) rawset(derived, "name", other) end,
  function(_, derived) derived.__index = {name = other} end,
  function(_, derived) derived.__index = function() return other end end,
  function(_, derived) setmetatable(derived, {__index = {name = other}}) end,
  function(object) setmetatable(object, {__index = {name = other}}) end,
  function(_, _, base) for i = 1, 300 do base["k" .. i] = i end base.name = other end,
} do
  local object, derived, base = family()
  across(function() return object:name() end, function() change(object, derived, base) end, "base", "other")
end

do -- an absent field appears, and an own one uncovers an inherited one
  local object, _, base = family()
  across(function() return object.late end, function() base.late = 5 end, nil, 5)
  object.size = 2
  across(function() return object.size end, function() object.size = nil end, 2, 1)
end

do -- an inherited field that keeps changing
  local object, _, base = family()
  for i = 1, 400 do
    base.size = i
    assert(object.size == i)
  end
end

do -- a cleared slot obeys a __newindex that arrives later
  local meta, log = {}, {}
  local object = setmetatable({x = 1}, meta)
  for i = 1, 400 do
    if i == 201 then meta.__newindex = log end
    object.x = nil
    object.x = i
    assert(i <= 200 and object.x == i or i > 200 and object.x == nil and log.x == i)
  end
end

do -- many shapes at one site, with collections that free some
  for round = 1, 20 do
    for n = 1, 60 do
      local object = {["pad" .. n .. "_" .. round] = true}
      object.value = n
      assert(object.value == n and object.missing == nil)
    end
    collectgarbage()
  end
end

do -- string methods, and globals
  local upper = string.upper
  across(function() return ("a"):upper() end, function() string.upper = other end, "A", "other")
  string.upper = upper
  across(function() return Missing end, function() setmetatable(_G, {__index = other}) end, nil, "other")
  setmetatable(_G, nil)
end

do -- the keys of dead chunks leave nothing behind for strings that take their place
  local object, _, base = family()
  for i = 1, 200 do
    if i % 2 == 0 then base["key" .. i] = i end
    local read = load("local o = ... for _ = 1, 40 do local _ = o.key" .. i .. " end return o.key" .. i)
    assert(read(object) == (i % 2 == 0 and i or nil))
    collectgarbage()
  end
end

do -- Stores go through a chain of __newindex tables, to the first that has the key or no handler.
  local last, log = {}, {}
  local middle = setmetatable({ kept = 0 }, { __newindex = last })
  local proxy = setmetatable({}, { __newindex = middle })
  for i = 1, 600 do
    local name = i % 2 == 0 and "kept" or "other"
    proxy.field, proxy[1], proxy[name] = i, -i, i
    if i == 400 then setmetatable(last, { __newindex = function(_, key) log[key] = true end }).field = nil end
  end
  assert(next(proxy) == nil and middle.kept == 600 and last.other == 599 and last[1] == -600)
  assert(last.field == nil and log.field and not log.other)
end
