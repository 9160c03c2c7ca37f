-- The runtime's quick ways give what its general ones do.

do -- A short numeral is read directly, and one with an exponent never is.
  math.randomseed(7)
  for _ = 1, 20000 do
    local digits = ("%d"):format(math.random(0, 10 ^ math.random(1, 17) // 1 | 0))
    local point = math.random(0, #digits)
    local numeral = (math.random(2) == 1 and "-" or "") .. digits:sub(1, point) .. "." .. digits:sub(point + 1)
    assert(("%a"):format(tonumber(numeral)) == ("%a"):format(tonumber(numeral .. "e0")), numeral)
    assert(math.type(tonumber(digits)) == "integer" and tostring(tonumber(digits)) == digits)
  end
  for _, text in ipairs { ".", "-", "-.", "", "1..2", "1.2.", "--1", "1-", "1\0" } do assert(tonumber(text) == nil, text) end
end

do -- Gathered pieces are written in order, and before the error of a later one.
  local file, expected = assert(io.tmpfile()), {}
  for length = 0, 300 do
    local text = ("x"):rep(length)
    file:write(length, text, 0.5, text, "|")
    expected[#expected + 1] = length .. text .. "0.5" .. text .. "|"
  end
  assert(not pcall(file.write, file, "before", {}, "after"))
  file:seek "set"
  assert(file:read "a" == table.concat(expected) .. "before")
  file:close()
end

do -- Strings stay interned while most of those around them come and go.
  local kept = {}
  for i = 1, 100000 do
    local text = "s" .. i
    if i % 37 == 0 then kept[text] = i end
  end
  collectgarbage()
  for i = 1, 100000 do assert(kept["s" .. i] == (i % 37 == 0 and i or nil)) end
end

do -- A heap large enough to map its own pages grows, thins out and grows again.
  local kept = {}
  for round = 1, 3 do
    local all = {}
    for i = 1, 100000 do all[i] = { round, i } end
    for i = 1, 100000, 20000 do kept[#kept + 1] = all[i] end
    all = nil
    collectgarbage()
    assert(collectgarbage "count" < 2048)
  end
  for index, pair in ipairs(kept) do assert(pair[1] == (index - 1) // 5 + 1 and pair[2] == (index - 1) % 5 * 20000 + 1) end
end

do -- Each allocation shows in the count, in fresh pages and in partly used ones.
  local kept = {}
  for i = 1, 4000 do kept[i] = ("y"):rep(100) end
  for i = 1, 4000, 2 do kept[i] = false end
  for i = 2001, 4000 do kept[i] = false end
  collectgarbage()
  collectgarbage "stop"
  local steps = {}
  for i = 1, 3999, 2 do
    local before = collectgarbage "count"
    kept[i] = ("y"):rep(100)
    local step = (collectgarbage "count" - before) * 1024
    steps[step] = (steps[step] or 0) + 1
  end
  collectgarbage "restart"
  assert(steps[120] > 1990)
end

do -- One instruction meets many shapes, nil slots, inherited fields and strings, alone and as half of a pair.
  local class = { size = function() return "class" end }
  class.__index = class
  local own = function() return "own" end
  local cleared = setmetatable({ size = own }, class)
  local by_call = setmetatable({}, { __index = function() return function() return "call" end end })
  local cases = {
    { { size = own }, "own" },
    { { other = 1, size = own }, "own" },
    { setmetatable({}, class), "class" },
    { setmetatable({}, { __index = class }), "class" },
    { by_call, "call" },
    { cleared, "own" },
    { "text", "string" },
  }
  string.size = function() return "string" end
  for round = 1, 400 do
    if round == 200 then
      cleared.size, cases[6][2] = nil, "class"
      string.size, cases[7][2] = own, "own"
    end
    for _, case in ipairs(cases) do assert(case[1]:size() == case[2] and case[1].size() == case[2]) end
  end
  string.size = nil
  assert(not pcall(function() return ("text"):size() end))
end

do -- A status that changes between two calls in a hot loop.
  for i = 1, 500 do
    local outer, seen = coroutine.running(), nil
    local thread = coroutine.create(function()
      seen = coroutine.status(outer) .. coroutine.status(coroutine.running())
      if i % 100 ~= 0 then coroutine.yield() end
    end)
    assert(coroutine.status(thread) == "suspended" and coroutine.resume(thread))
    assert(seen == "normalrunning" and coroutine.status(thread) == (i % 100 ~= 0 and "suspended" or "dead"))
  end
end
