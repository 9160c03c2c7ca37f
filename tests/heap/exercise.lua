-- Makes every kind of object and changes old ones, briefly enough to run with the heap checked at each safepoint.
local Class = {}
Class.__index = Class
function Class:twice() return self.id * 2 end

local list, map = {}, {}
local weak = setmetatable({}, {__mode = "k"})
local finalizer = {__gc = function(object) list.finalized = {object} end}
local produce = coroutine.wrap(function()
  for i = 1, math.huge do
    local captured = {i}
    coroutine.yield(function() return captured[1] end)
  end
end)

for i = 1, 120 do
  local object = setmetatable({id = i}, i % 10 == 0 and {__index = Class} or Class)
  object.name, object.get = "name" .. i, produce()
  list[i], map[object.name], map[object], weak[object] = object, ("x"):rep(i * 10), i, {object}
  map[i * 3], map["name" .. i - 5], weak[{}] = {[3] = i, [2] = i, [1] = i}, nil, i
  setmetatable({}, finalizer)
  if i % 30 == 0 then assert(assert(load("return {a = " .. i .. "}"))().a == i) end
end

for i, object in ipairs(list) do
  assert(object:twice() == 2 * i and object.get() == i and map[object] == i and weak[object][1] == object)
  assert(#map[i * 3] == 3 and (map[object.name] ~= nil) == (i > 115))
end
collectgarbage()
