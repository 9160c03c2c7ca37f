-- Uses up what the system gives a process. exhaustion.sh sets the limits. `limb exhaustion.lua NAME` runs one case.
local cases = {}

local Finalized = {__gc = function() end}
local heaps = {
  function() local list while true do list = {list} end end,
  function() local list while true do list = {{}, {}, {}, list, {}} end end,
  function() local all = {} for i = 1, math.maxinteger do all[i] = {{i}} end end,
  function() local list while true do list = setmetatable({list}, Finalized) end end,
  function() local list while true do local rest = list; list = function() return rest end end end,
  function() local all = {} for i = 1, math.maxinteger do all["key" .. i] = {} end end,
  function()
    local Weak, list = {__mode = "v"}
    while true do list = {list, setmetatable({{}, list}, Weak)} end
  end,
  function()
    local notes, list = setmetatable({}, {__mode = "k"})
    while true do
      list = {list}
      notes[list] = {}
    end
  end,
  function()
    local function share() local own = {} coroutine.yield(function() return own end) end
    local list
    while true do list = {list, coroutine.wrap(share)()} end
  end,
}

function cases.memory()
  for number, grow in ipairs(heaps) do
    local _, message = pcall(grow)
    assert(message:find "not enough memory", number)
    collectgarbage()
    collectgarbage()
    assert(collectgarbage "count" < 4096, number)
  end
end

-- A deep recursion allocates on its way back, where it passes no call and no loop.
function cases.returns()
  local function build(depth)
    if depth == 0 then return end
    local a = build(depth - 1)
    a = {{a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}}
    a = {{a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}}
    a = {{a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}, {a, a, a, a, a, a, a, a}}
    return a
  end
  local _, message = pcall(function()
    local list
    while true do list = {list, build(3000)} end
  end)
  assert(message:find "not enough memory")
end

-- Each way to open a file works when dropped files hold every descriptor.
function cases.descriptors()
  local path = os.tmpname()
  assert(io.open(path, "w")):write "return 7":close()
  package.path = path
  local openers = {
    function() return io.open(path) end,
    function() return io.lines(path) end,
    function() return io.input(path) end,
    function() return io.output "/dev/null" end,
    function() return io.popen "true" end,
    io.tmpfile,
    function() return os.remove(os.tmpname()) end,
    function() return loadfile(path) end,
    function() return dofile(path) == 7 end,
    function() return require "anything" == 7 end,
    function() return package.searchpath("anything", path) end,
    function() return package.loadlib("libutil.so.1", "*") end,
  }
  for number, open in ipairs(openers) do
    local files = {}
    repeat
      local file = io.open(path)
      files[#files + 1] = file
    until not file
    collectgarbage()
    files = nil
    assert(open(), number)
  end
  collectgarbage()
  os.remove(path)
end

-- Dropped files are closed long before the descriptors run out, which C modules need too.
function cases.files()
  for _, mode in ipairs {"incremental", "generational"} do
    collectgarbage(mode)
    local Stream, open, most = getmetatable(io.stdin), 0, 0
    local close = Stream.__gc
    function Stream.__gc(file) open = open - 1 close(file) end
    for _ = 1, 3000 do
      assert(io.open "/dev/null")
      open = open + 1
      most = math.max(most, open)
    end
    collectgarbage()
    Stream.__gc = close
    assert(most < 200, most)
  end
end

-- Stacks that were deep once give their memory back for the next to use.
function cases.stacks()
  local function descend(depth) return depth == 0 and 0 or descend(depth - 1) + 1 end
  local waiting = {}
  for i = 1, 600 do
    waiting[i] = coroutine.create(function() coroutine.yield(descend(15000)) end)
    assert(coroutine.resume(waiting[i]))
  end
  local peak = assert(io.open "/proc/self/status"):read "a":match "VmHWM:%s*(%d+) kB"
  assert(tonumber(peak) < 64 * 1024, peak)
end

cases[...]()
