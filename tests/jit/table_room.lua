-- The guesses that tables are allocated by lose only a bounded amount of memory, in compiled code too.
local function kilobytes()
  collectgarbage()
  return collectgarbage("count")
end

local function assertBytesEach(name, most, count, make)
  local all, before = {}, kilobytes()
  for i = 1, count do all[i] = make(i) end
  local each = (kilobytes() - before) * 1024 / count
  assert(each <= most and #all == count, ("%s: %d bytes each"):format(name, each // 1))
end

local function fill(node)
  for i = 1, 16 do node[i] = "child" end
  node.a, node.b, node.c, node.d, node.e, node.f, node.g, node.h, node.i, node.j = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
  return node
end

assertBytesEach("large tables at first", 130, 200000, function(i)
  local node = {}
  return i <= 3000 and fill(node) or node
end)

assertBytesEach("a large table among each few", 250, 200000, function(i)
  local node = {}
  return i % 6 == 1 and fill(node) or node
end)

assertBytesEach("one key", 170, 100000, function(i) return { [-i] = true } end)

assertBytesEach("queues", 350, 2000, function()
  local queue = {}
  for i = 1, 300 do queue[i], queue[i - 2] = i, nil end
  return queue
end)

assertBytesEach("a class each", 500, 30000, function(i)
  local class = {}
  class.__index = class
  local object = setmetatable({}, class)
  object.a, object.b, object.c, object.d, object.e, object.f, object.g, object.h = i, 2, 3, 4, 5, 6, 7, 8
  return object
end)

local lines = { "local t, wanted = {}, ..." }
for i = 0, 29 do lines[#lines + 1] = ("if wanted >> %d & 1 == 1 then t.option%d = %d end"):format(i, i, i) end
local build = assert(load(table.concat(lines, "\n") .. " return t"))
math.randomseed(1)
assertBytesEach("optional fields", 1200, 30000, function() return build(math.random(0, (1 << 30) - 1)) end)
