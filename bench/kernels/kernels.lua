-- Small loops, one for each kind of code that tracing compilers tend to fall off. Runs on Lua 5.1 to 5.4.
--
--   limb kernels.lua [NAME]   prints the CPU time of each, or of one, in milliseconds, and its result
local unpack = table.unpack or unpack
local seed = 1
local function random(n)
  seed = seed * 16807 % 2147483647
  return seed % n + 1
end

local kernels = {}
local function kernel(name, run) kernels[#kernels + 1] = { name = name, run = run } end

local function words(count)
  local list = {}
  for i = 1, count do list[i] = "w" .. random(100000) end
  return list
end

kernel("pairs_record", function()
  local record, sum = { a = 1, b = 2, c = 3, d = 4, e = 5, f = 6 }, 0
  for _ = 1, 1000000 do
    for _, value in pairs(record) do sum = sum + value end
  end
  return sum
end)

kernel("pairs_map", function()
  local map, sum = {}, 0
  for i, word in ipairs(words(2000)) do map[word] = i end
  for _ = 1, 3000 do
    for key, value in pairs(map) do sum = sum + value + #key end
  end
  return sum
end)

kernel("string_map", function()
  local list, counts = words(5000), {}
  for _ = 1, 1000 do
    for i = 1, #list do counts[list[i]] = (counts[list[i]] or 0) + 1 end
  end
  return counts[list[1]]
end)

kernel("integer_map", function()
  local map, sum = {}, 0
  for i = 1, 3000000 do
    local key = random(20000) * 1021
    local old = map[key]
    if old then sum = sum + old end
    map[key] = i % 100
  end
  return sum
end)

kernel("object_keys", function()
  local objects, found = {}, 0
  for i = 1, 200 do objects[i] = {} end
  for _ = 1, 10000 do
    local seen = {}
    for i = 1, 200 do
      local object = objects[i * 7 % 150 + 1]
      if seen[object] then found = found + 1 else seen[object] = true end
    end
  end
  return found
end)

kernel("zero_based", function()
  local grid, sum = {}, 0
  for y = 0, 63 do
    grid[y] = {}
    for x = 0, 63 do grid[y][x] = x * y % 5 end
  end
  for _ = 1, 1500 do
    for y = 0, 63 do
      for x = 0, 63 do sum = sum + grid[y][x] + grid[(y + 1) % 64][(x + 63) % 64] end
    end
  end
  return sum
end)

kernel("queue", function()
  local items, first, last, sum = {}, 1, 0, 0
  for i = 1, 4000000 do
    if last - first < 50 and random(2) == 1 or last < first then
      last = last + 1
      items[last] = i
    else
      sum, items[first], first = sum + items[first] % 7, nil, first + 1
    end
  end
  return sum
end)

kernel("heap_sort", function()
  local heap, size, sum = {}, 0, 0
  local function push(item)
    size = size + 1
    local at = size
    while at > 1 and heap[math.floor(at / 2)].cost > item.cost do
      heap[at], at = heap[math.floor(at / 2)], math.floor(at / 2)
    end
    heap[at] = item
  end
  local function pop()
    local best, item, at = heap[1], heap[size], 1
    heap[size], size = nil, size - 1
    while at * 2 <= size do
      local child = at * 2
      if child < size and heap[child + 1].cost < heap[child].cost then child = child + 1 end
      if heap[child].cost >= item.cost then break end
      heap[at], at = heap[child], child
    end
    if size > 0 then heap[at] = item end
    return best
  end
  for _ = 1, 100 do
    for _ = 1, 4000 do push { cost = random(100000) } end
    for i = 1, 4000 do sum = (sum + pop().cost * i) % 1000003 end
  end
  return sum
end)

kernel("sort_callback", function()
  local sum = 0
  for _ = 1, 40 do
    local list = {}
    for i = 1, 4000 do list[i] = { key = random(1000000) } end
    table.sort(list, function(a, b) return a.key < b.key end)
    sum = sum + list[10].key
  end
  return sum
end)

kernel("gsub_callback", function()
  local text, sum = table.concat(words(200), " "), 0
  for _ = 1, 4000 do sum = sum + #text:gsub("%w+", function(word) return #word > 5 and word or "-" end) end
  return sum
end)

kernel("megamorphic", function()
  local objects, sum = {}, 0
  for kind = 1, 20 do
    local class = { area = (loadstring or load)("return function(self) return self.size + " .. kind .. " end")() }
    class.__index = class
    for i = 1, 20 do objects[#objects + 1] = setmetatable({ ["tag" .. kind] = true, size = i }, class) end
  end
  for _ = 1, 10000 do
    for i = 1, #objects do
      local object = objects[i * 37 % #objects + 1]
      sum = sum + object:area()
      object.size = i
    end
  end
  return sum
end)

kernel("closure_objects", function()
  local function new_counter(count)
    local self = {}
    function self.add(n) count = count + n end
    function self.get() return count end
    return self
  end
  local kept, sum = {}, 0
  for i = 1, 1000000 do
    local counter = new_counter(i)
    counter.add(2)
    kept[i % 64 + 1] = counter
    sum = sum + kept[i % 64 + 1].get()
  end
  return sum
end)

kernel("own_metatables", function()
  local base, sum = { get = function(self) return self.value end }, 0
  for i = 1, 1000000 do sum = sum + setmetatable({ value = i }, { __index = base }):get() end
  return sum
end)

kernel("index_function", function()
  local store, sum = { x = 1, y = 2 }, 0
  local methods = { total = function(self) return self.x + self.y end }
  local proxy = setmetatable({}, {
    __index = function(_, key) return methods[key] or store[key] end,
    __newindex = function(_, key, value) store[key] = value end,
  })
  for i = 1, 3000000 do
    proxy.x = i
    sum = sum + proxy:total()
  end
  return sum
end)

kernel("varargs", function()
  local function pack(...) return { n = select("#", ...), ... } end
  local function forward(f, ...) return f(...) end
  local list, sum = { 1, 2, 3, 4, 5, 6, 7, 8, 9 }, 0
  for i = 1, 1000000 do
    local packed = forward(pack, unpack(list, 1, i % 9 + 1))
    sum = sum + packed.n + forward(math.max, unpack(packed, 1, packed.n))
  end
  return sum
end)

kernel("pcall", function()
  local function check(n)
    if n % 50 == 0 then error { code = n } end
    return n % 3
  end
  local sum = 0
  for i = 1, 3000000 do
    local ok, result = pcall(check, i)
    sum = sum + (ok and result or 1)
  end
  return sum
end)

kernel("xpcall", function()
  local sum = 0
  local function step() sum = sum + 1 end
  for _ = 1, 3000000 do xpcall(step, tostring) end
  return sum
end)

kernel("generator", function()
  local sum = 0
  for value in coroutine.wrap(function() for i = 1, 3000000 do coroutine.yield(i) end end) do sum = sum + value end
  return sum
end)

kernel("short_coroutines", function()
  local function task(n) return coroutine.yield(n + 1) * 2 end
  local sum = 0
  for i = 1, 300000 do
    local thread = coroutine.create(task)
    sum = sum + select(2, coroutine.resume(thread, i)) + select(2, coroutine.resume(thread, 1))
  end
  return sum
end)

kernel("c_function", function()
  local sum = 0
  for _ = 1, 3000000 do sum = sum + #io.type(io.stdout) end
  return sum
end)

kernel("string_building", function()
  local sum = 0
  for i = 1, 30000 do
    local text, parts = "", {}
    for j = 1, 20 do
      text = text .. j .. ","
      parts[#parts + 1] = tostring(i + j)
    end
    sum = sum + #text + #table.concat(parts, " ")
  end
  return sum
end)

kernel("characters", function()
  local text, sum = table.concat(words(2000), " "), 0
  for _ = 1, 200 do
    for i = 1, #text do
      local char = text:sub(i, i)
      if char >= "0" and char <= "9" then sum = sum + 1 elseif char == " " then sum = sum + 2 end
    end
  end
  return sum
end)

kernel("middle_of_list", function()
  local list, sum = {}, 0
  for i = 1, 30 do list[i] = i end
  for i = 1, 1500000 do
    table.insert(list, i % 30 + 1, i)
    sum = sum + table.remove(list, 1) % 5
  end
  return sum
end)

kernel("mixed_types", function()
  local values, sum = { 1, "a", 2.5, true, {}, print, false, "long" .. ("x"):rep(50) }, 0
  local copy = {}
  for i = 1, 5000000 do
    local value = values[random(8)]
    copy[i % 16 + 1] = value
    if type(value) == "number" then sum = sum + value elseif value == copy[1] then sum = sum + 1 end
  end
  return sum
end)

kernel("math_calls", function()
  local sum = 0
  math.randomseed(1)
  for i = 1, 2000000 do sum = sum + math.fmod(i, 7) + i * 0.37 % 2.5 + math.floor(math.random()) + math.random(1, 1) + (math.modf(i / 4)) end
  return math.floor(sum)
end)

kernel("branches", function()
  local lines = { "local bits, sum = 1, 0 for _ = 1, 200000 do" }
  for i = 1, 40 do
    lines[#lines + 1] = ("bits = bits * 16807 %% 2147483647 if bits %% 64 < 32 then sum = sum + %d else sum = sum * 3 %% 1009 end"):format(i)
  end
  return (loadstring or load)(table.concat(lines, "\n") .. " end return sum")()
end)

kernel("deep_copy", function()
  local function copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, each in pairs(value) do result[key] = copy(each) end
    return result
  end
  local tree, sum = { name = "n", list = { 1, 2, 3, { x = 1, y = 2 } }, flags = { a = true, b = false }, weight = 1.5 }, 0
  for _ = 1, 200000 do sum = sum + copy(tree).list[4].y end
  return sum
end)

for _, each in ipairs(kernels) do
  if not arg[1] or arg[1] == each.name then
    seed = 1
    local start = os.clock()
    local result = each.run()
    print(("%-18s %7.1f  %.14g"):format(each.name, (os.clock() - start) * 1000, result))
  end
end
