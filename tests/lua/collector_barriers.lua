-- Each way of making an old object the only owner of a new one, across young collections and steps of major cycles.
local function garbage()
  for i = 1, 300 do local _ = {i, tostring(i + 0.5)} end
end

local function list(n) local t = {} for i = 1, n do t[i] = "" end return t end
local function map(n) local t = {} for i = 1, n do t[i + 0.5] = "" end return t end
local function place(t, key)
  return function(value) t[key] = value end, function() return t[key] end
end

local places = {
  function() return place({field = false}, "field") end,
  function() return place(list(2), 1) end,
  function() return place(list(3000), 1234) end,
  function() return place(list(3000), "field") end,
  function() return place(map(3000), 77.5) end,
  function() -- appended
    local t = list(100)
    return function(value) t[#t + 1] = value end, function() return t[#t] end
  end,
  function() -- moved by the library
    local t = list(1000)
    return function(value) t[1000] = value; table.insert(t, 1, table.remove(t)) end, function() return t[1] end
  end,
  function() -- a key of a dictionary that is compacted
    local t, count = map(60), 0
    return function(value)
      count = count + 1
      t[value] = count
      for i = 1, 40 do t[-count * 40 - i] = true; t[-count * 40 - i] = nil end
    end, function()
      for key, value in pairs(t) do if value == count then return key end end
    end
  end,
  function() -- a metatable
    local t = {}
    return function(value) setmetatable(t, value) end, function() return getmetatable(t) end
  end,
  function() -- a closed upvalue
    local held
    return function(value) held = value end, function() return held end
  end,
  function() -- the stack of a suspended coroutine
    local resume = coroutine.wrap(function(held)
      while true do held = coroutine.yield(held) or held end
    end)
    return resume, resume
  end,
  function() -- an open upvalue of a coroutine that nothing refers to
    return coroutine.wrap(function()
      local held
      coroutine.yield(function(value) held = value end, function() return held end)
    end)()
  end,
  function() -- an upvalue that its coroutine sets just before it is dropped
    local get
    return function(value)
      local resume = coroutine.wrap(function()
        local held
        held = coroutine.yield(function() return held end)
        coroutine.yield()
      end)
      get = resume()
      collectgarbage("step")
      resume({value[1]})
    end, function() return get() end
  end,
  function() -- the value of an ephemeron with an old key
    return place(setmetatable(map(100), {__mode = "k"}), _G)
  end,
}

for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)
  for _, make in ipairs(places) do
    local set, get = make()
    collectgarbage()
    for round = 1, 60 do
      set({"round " .. round})
      collectgarbage("step")
      garbage()
      collectgarbage("step")
      assert(get()[1] == "round " .. round)
    end
  end
end

do -- a dead string that is made again before it is swept
  local kept = {}
  for round = 1, 300 do
    for i = 1, 50 do kept[i] = "again" .. (round % 7) * 100 + i end
    collectgarbage("step")
    garbage()
    for i = 1, 50 do assert(tonumber(kept[i]:sub(6)) == (round % 7) * 100 + i) end
  end
end
