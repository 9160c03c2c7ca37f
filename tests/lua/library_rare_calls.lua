-- Library functions and errors that few programs meet. Lua 5.4 passes this script too.
local function failure(...)
  local succeeded, problem = pcall(...)
  assert(not succeeded)
  return problem
end
local function fails(text, ...) assert(failure(...):find(text, 1, true), text) end

do -- utf8
  assert(utf8.char() == "" and utf8.char(97, "233", 0x20AC, 0x7FFFFFFF) == "aé€\u{7FFFFFFF}")
  fails("value out of range", utf8.char, 65, -1)
  local function listed(...)
    local parts = {}
    for place, code in utf8.codes(...) do parts[#parts + 1] = place .. ":" .. code end
    return table.concat(parts, " ")
  end
  for _ = 1, 200 do assert(listed "aé€\u{1F600}" == "1:97 2:233 4:8364 7:128512" and listed "" == "") end
  assert(listed("\u{D800}", true) == "1:55296")
  fails("invalid UTF-8 code", listed, "\u{D800}")
  fails("invalid UTF-8 code", listed, "a\xe2\x82")
end

do -- debug
  assert(debug.getregistry()._LOADED == package.loaded)
  assert(debug.getuservalue(io.stdout, 9) == nil and debug.getuservalue(1) == nil)
  assert(debug.setuservalue(io.stdout, 1, 9) == nil)
  assert(debug.getlocal(function(first, second) return first, second end, 2) == "second")
  assert(debug.getlocal(print, 1) == nil)

  local shared, other = 1, 2
  local function both() return shared, other end
  local function one() return shared end
  assert(debug.upvalueid(both, 1) == debug.upvalueid(one, 1) and debug.upvalueid(both, 2) ~= debug.upvalueid(one, 1))
  assert(debug.upvalueid(one, 2) == nil)

  local lines = debug.getinfo(load "local a = 1\n\nreturn a", "L").activelines
  assert(lines[1] and not lines[2] and lines[3] and debug.getinfo(print, "L").activelines == nil)

  local thread = coroutine.create(print)
  debug.sethook(thread, one, "lc", 7)
  local hook, mask, count = debug.gethook(thread)
  assert(hook == one and mask == "cl" and count == 7)
end

do -- a metamethod knows its event
  local meta, seen = {}, nil
  for _, event in ipairs { "unm", "bnot", "len", "concat", "eq", "lt", "le", "close" } do
    meta["__" .. event] = function() seen = debug.getinfo(1, "n").name end
  end
  for event, use in pairs {
    unm = "-a", bnot = "~a", len = "#a", concat = "a .. b", eq = "a == b", lt = "a > 1", le = "a <= b",
    close = "0 do local c <close> = a end",
  } do
    load("local a, b = ... local result = " .. use)(setmetatable({}, meta), setmetatable({}, meta))
    assert(seen == event, event)
  end
end

do -- io, os and dofile
  local path = os.tmpname()
  local file = assert(io.open(path, "w"))
  assert(file:setvbuf "no" and file:write "return coroutine.yield(1), 3\n-- end" and file:flush())
  assert(tostring(file):find "^file %(0x" and file:close() and tostring(file) == "file (closed)")

  local resume = coroutine.wrap(dofile)
  assert(resume(path) == 1 and table.concat({ resume(2) }, " ") == "2 3")

  io.input(path)
  assert(io.read(6) == "return" and io.lines()() == " coroutine.yield(1), 3" and io.input():lines "a"() == "-- end")
  fails("invalid format", io.read, "x")
  io.input():close()
  io.input(io.stdin)
  assert(os.remove(path))
  fails("cannot open", dofile, path)
  fails("cannot open file", io.input, path)

  assert(os.difftime(10, 4) == 6.0 and os.execute() == true)
  assert(os.setlocale() == "C" and os.setlocale("C", "numeric") == "C" and os.setlocale "no such locale" == nil)
  fails("cannot be represented", os.date, "%Y", 1 << 60)
end

do -- base, math, string and table
  fails("table or string", rawlen, 1)
  local yielding = setmetatable({}, { __pairs = function() return next, { coroutine.yield() } end })
  local resume = coroutine.wrap(function() for _, value in pairs(yielding) do return value end end)
  resume()
  assert(resume "given" == "given")
  fails("cannot close a running coroutine", coroutine.close, coroutine.running())
  fails("thread expected", coroutine.status, 1)

  assert(math.rad(180) == math.pi and math.pow(2, 10) == 1024 and math.ldexp(0.75, 4) == 12)
  assert(("%p"):format(1) == "(null)" and ("table: %p"):format(_G) == tostring(_G))
  assert(("a b"):match "%g+$" == "b" and load "return .5"() == 0.5)
  fails("attempt to add a 'string' with a 'table'", function() return "a" + {} end)
  fails("out of limits", string.pack, "i17", 1)
  fails("invalid format option 'y'", string.pack, "y")
  fails("does not fit", string.unpack, "<i16", ("\1"):rep(16))
  fails("table expected", table.insert, io.stdout, 1)

  local floats, pipes = {}, {}
  for i = 1, 3000 do floats[i], pipes[i] = i * 37 % 3001 / 2, math.min(i, 3001 - i) end
  table.sort(floats)
  table.sort(pipes)
  for i = 1, 3000 do assert(floats[i] == i / 2 and pipes[i] == (i + 1) // 2) end
end

do -- a traversal goes on from a key that was cleared before a collection
  local set, visits, far = {}, 0, { { { {} } } } -- so that the collector meets the set before the key
  for _ = 1, 20 do set[{}] = true end
  local function step(place)
    place.key = next(set, place.key)
    if place.key then set[place.key], visits = nil, visits + 1 end
    return place.key ~= nil
  end
  while step(far[1][1][1]) do collectgarbage() end
  assert(visits == 20)
end

do -- statements that the compiler treats apart
  local list, index = {}, 1
  list[index], index = "old", 2
  local old = list
  list.name, list = "old", {}
  assert(old[1] == "old" and old.name == "old" and next(list) == nil and index == 2)

  local getters = {}
  for i = 1, 3 do
    do
      local kept = i
      getters[i] = function() return kept end
      if i == 3 then break; getters = nil end
      goto continue
    end
    ::continue::
    local reused = -1
    assert(reused < getters[i]())
  end
  assert(getters[1]() + getters[2]() + getters[3]() == 6)
end
