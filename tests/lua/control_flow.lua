-- Errors, yields and to-be-closed variables across every kind of frame.

local function closer(action) return setmetatable({}, {__close = action}) end

-- Runs `body` as a coroutine, answering each yield with what it yielded.
local function echoing(body, ...)
  local co, yields = coroutine.create(body), 0
  local results = table.pack(assert(coroutine.resume(co, ...)))
  while coroutine.status(co) ~= "dead" do
    yields = yields + 1
    results = table.pack(assert(coroutine.resume(co, table.unpack(results, 2, results.n))))
  end
  return yields, table.unpack(results, 2, results.n)
end

do -- each instruction that calls a metamethod is finished after a yield
  local meta = {}
  for event, result in pairs {add = 1, shl = 2, unm = 3, len = 4, index = 5, lt = true, eq = false, concat = "c"} do
    meta["__" .. event] = function() return coroutine.yield(result) end
  end
  meta.__newindex = coroutine.yield
  local a, b = setmetatable({}, meta), setmetatable({}, meta)
  local yields, sum = echoing(function()
    local total = 0
    for _ = 1, 200 do
      a.x = 1
      total = total + (a + 1) + (1 << a) + -a + #a + a.x
      assert(a < b and a > 1 and not (a <= b) and a ~= b and "x" .. a .. b .. "y" .. "z" == "xc")
    end
    return total
  end)
  assert(yields == 200 * 12 and sum == 200 * 15)
end

do -- results survive variables that yield as they close
  local function returns(...)
    local _ <close> = closer(coroutine.yield)
    local _ <close> = closer(function() coroutine.yield(1, 2, 3) end)
    return ...
  end
  local yields, count = echoing(function() return select("#", returns(table.unpack({}, 1, 500))) end)
  assert(yields == 2 and count == 500)
end

do -- an error while closing replaces the first, and passes through the handler too
  local _, ok, message = echoing(xpcall, function()
    local _ <close> = closer(function(_, e) error(coroutine.yield(e) .. " second", 0) end)
    error("first", 0)
  end, function(e) return "<" .. e .. ">" end)
  assert(not ok and message == "<<first> second>")
end

do -- the count of nested C calls comes back to where it was
  local function depth(n)
    local ok, result = pcall(depth, n + 1)
    return ok and result or n
  end
  local limit = depth(0)
  assert(limit > 150 and limit < 200)
  for _ = 1, 300 do
    assert(not pcall(string.gsub, "x", ".", function() table.sort({1, 2, 3}, error) end))
    assert(not pcall(nil))
    assert(not coroutine.resume(coroutine.create(error)))
    echoing(pcall, pcall, coroutine.yield)
  end
  assert(depth(0) == limit)
end

do -- overflows are caught, again and again
  local function dive() return 1 + dive() end
  local function spread(...) return 1 + spread(1, 2, 3, 4, 5, 6, 7, 8, ...) end
  local looped = setmetatable({}, {__index = function(t, k) return t[k + 1] + 1 end})
  for _, overflow in ipairs {dive, spread, function() return looped[1] end} do
    assert(select(2, pcall(overflow)):find("stack overflow"))
    assert(select(2, xpcall(overflow, string.upper)):find("STACK OVERFLOW"))
    assert(select(2, coroutine.resume(coroutine.create(overflow))):find("stack overflow"))
  end
  assert(select(2, xpcall(dive, dive)) == "error in error handling")
end

do -- a chain of __call, also in a tail call
  local callable = function(...) return select("#", ...) end
  for _ = 1, 100 do callable = setmetatable({}, {__call = callable}) end
  assert(callable(1) == 101 and (function() return callable() end)() == 100 and select(2, pcall(callable)) == 100)
end

do -- a traversal goes on when a hook comes and goes in the middle of it
  local t, sum = {}, 0
  for i = 1, 300 do t[i], t["k" .. i] = i, i end
  for _, value in pairs(t) do
    sum = sum + value
    if value % 50 == 0 then debug.sethook(function() end, "c") elseif value % 50 == 7 then debug.sethook() end
  end
  debug.sethook()
  assert(sum == 300 * 301)
end
