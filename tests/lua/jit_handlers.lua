-- __close, __concat and __newindex, and pcall of library functions, changing while they are hot.
local N, log = 400, 0

local function note(n) log = (log * 31 + n) % 1000003 end

do -- variables closed by the end of a block, by a return and by an error, in order
  local class = { __close = function(self, failure) note(self.id + (failure and 500 or 0)) end }
  local function new(id) return setmetatable({ id = id }, class) end
  local function work(i)
    local outer <close> = new(1)
    local seen = i
    local function peek() return seen end
    for _ = 1, 2 do
      local first <close> = i % 100 ~= 99 and new(2) or nil
      local second <close> = new(3)
      if i > 250 and i % 7 == 0 then error "failed" end
      if i > 200 and i % 5 == 0 then return peek, outer.id, second.id, first and 1 end
    end
    return peek, i
  end
  for i = 1, N do
    if i == 300 then
      class.__close = function(self)
        for _ = 1, 30 do note(self.id) end
        if self.id == 3 and log % 11 == 0 then error "in close" end
      end
    end
    local results = table.pack(pcall(work, i))
    note(results.n + (results[1] and results[2]() + results[3] or #results[2]))
  end
  print("closed", log)
end

do -- a handler that yields, and a value that loses its handler
  local handle = setmetatable({}, { __close = function() if log % 3 == 0 then coroutine.yield(1) end note(1) end })
  local function use(i)
    local held <close> = handle
    return i, 2
  end
  local step = coroutine.wrap(function()
    for i = 1, N do
      if i == 390 then getmetatable(handle).__close = nil end
      local _, first, second = pcall(use, i)
      note(second and first + second or #first)
    end
  end)
  while step() do note(7) end
  print("yielded", log)
end

do -- concatenation
  local class = { __concat = function(a, b) return type(a) == "table" and "<" .. b or a .. ">" end }
  local object = setmetatable({}, class)
  for i = 1, N do
    if i == 200 then class.__concat = function() for j = 1, 20 do note(j) end return "long" end end
    if i == 300 then object = 2.5 end
    note(#(object .. i) + #("x" .. object) + #("a" .. object .. "b" .. i))
  end
  print("joined", log)
end

do -- stores that go through tables
  local store = {}
  local middle = setmetatable({}, { __newindex = store })
  local front = setmetatable({}, { __newindex = middle })
  for i = 1, N do
    if i == 150 then rawset(middle, "x", 0) end
    if i == 250 then setmetatable(store, { __newindex = function(_, _, value) note(value) end })[1] = nil end
    if i == 350 then rawset(front, "x", 0) end
    front.x, front[1] = i, -i
    note((front.x or 0) + 2 * (middle.x or 0) + 3 * store.x + (store[1] or 0) + N)
  end
  print("stored", log)
end

do -- library functions under pcall
  for i = 1, N do
    local ok, whole, extra = pcall(i < 350 and math.floor or math.modf, i > 200 and i % 9 == 0 and {} or i / 4)
    local found, first = pcall(string.find, "abc", i > 300 and "[" or "c")
    note((ok and whole + (extra or 0) * 4 // 1 or #whole) + (found and first or #first))
  end
  print("protected", log)
end
