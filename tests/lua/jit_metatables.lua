-- Metatables that serve one object, and classes, changed while the loops that use them are hot.
local N = 400

local function new_class(factor)
  return { scaled = function(self) return self.value * factor end }
end

do -- one object's metatable is edited, replaced and removed; its neighbours must not notice
  local class, objects, sum = new_class(2), {}, 0
  for i = 1, 50 do objects[i] = setmetatable({ value = i }, { __index = class }) end
  for round = 1, N do
    if round == 150 then getmetatable(objects[7]).__index = new_class(3) end
    if round == 200 then setmetatable(objects[8], { __index = function() return rawlen end }) end
    if round == 250 then setmetatable(objects[9], nil).scaled = function() return -1 end end
    if round == 300 then class.scaled = function(self) return self.value + 1 end end
    if round == 350 then getmetatable(objects[10]).__newindex = function() sum = sum + 1 end end
    for i = 1, #objects do
      local object = objects[i]
      sum = sum + object:scaled()
      object.last = round % 3 == 0 and round or nil
    end
  end
  print("edited", sum, getmetatable(objects[1]) ~= getmetatable(objects[2]), getmetatable(objects[9]))
end

do -- it survives collections, new fields, and the table's becoming a map
  local class, kept, sum = new_class(5), {}, 0
  for i = 1, N do
    local object = setmetatable({}, { __index = class, tag = i })
    object.value = i
    for field = 1, i % 12 do object["field" .. field] = field end
    if i % 7 == 0 then object[object] = true end
    kept[i % 20 + 1] = object
    if i % 50 == 0 then collectgarbage() end
    for _, each in pairs(kept) do sum = sum + each:scaled() + getmetatable(each).tag end
    for _ in pairs(object) do sum = sum + 1 end
  end
  print("grown", sum)
end

do -- a metatable that turns out to be shared, in the middle of a traversal
  local sum = 0
  for i = 1, N do
    local shared = { __index = { missing = i } }
    local first = setmetatable({ a = 1 }, shared)
    first.b, first.c = 2, 3
    for _, value in pairs(first) do sum = sum + value + setmetatable({}, shared).missing end
    first.d = 4
    sum = sum + first.missing + first.d
  end
  print("shared", sum)
end

do -- an object that is never made, until an exit needs it
  local class, escaped, sum = new_class(7), {}, 0
  for i = 1, N do
    local object = setmetatable({ value = i }, { __index = class })
    sum = sum + object:scaled()
    if i % 130 == 0 then escaped[#escaped + 1] = object end
  end
  collectgarbage()
  for _, object in ipairs(escaped) do sum = sum + object:scaled() end
  print("sunk", sum)
end

do -- weakness and finalizers that appear late
  local finalized, weak = 0, {}
  local function finalize() finalized = finalized + 1 end
  local function make(i)
    local metatable = { __index = weak }
    if i > 300 then metatable.__gc = finalize end
    weak[i] = setmetatable({ child = {} }, metatable)
    if i == 250 then metatable.__mode = "v" end
  end
  for i = 1, N do make(i) end
  for i = 301, N do weak[i] = nil end
  collectgarbage()
  collectgarbage()
  print("weak", finalized, rawget(weak[250], "child"), getmetatable(weak[250]).__mode, type(weak[249].child))
end

do -- chains of scopes, and methods that a function finds
  local scope, sum = { depth = 0, root = 1 }, 0
  local methods = { twice = function(_, n) return 2 * n end }
  local proxy = setmetatable({}, { __index = function(_, key) return methods[key] end })
  for i = 1, N do
    scope = setmetatable({ depth = i }, { __index = i % 40 == 0 and { root = i } or scope })
    if i == 300 then methods.twice = function(self, n) return self == proxy and n end end
    sum = sum + scope.root + scope.depth + proxy:twice(i)
  end
  print("scopes", sum)
end
