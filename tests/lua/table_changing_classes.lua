-- Metatables that come and go, and more classes and shapes than Limb is willing to specialize for.
local function newModule()
  local module = {}
  for i = 1, 120 do module["name" .. i] = i end
  local view = setmetatable({}, { __index = module })
  for _ = 1, 200 do assert(view.name1 == 1) end -- so that its fields are watched
  return module, view
end

for _, period in ipairs { 1, 7, 900 } do -- a watched table changes its metatable under hot reads and writes
  local module, view = newModule()
  module.name2 = nil
  local diverted, holders = 0, { module }
  local guard = { __index = function() return -1 end, __newindex = function() diverted = diverted + 1 end }
  local is_guarded, guarded_turns = false, 0
  for turn = 1, 4000 do
    if turn % period == 0 then
      is_guarded = not is_guarded
      setmetatable(module, is_guarded and guard or nil)
    end
    local same, expected = holders[1], is_guarded and -1 or nil
    same.name2 = nil
    assert(same.name1 == 1 and same.name2 == expected and same.absent == expected and view.absent == expected)
    assert(getmetatable(same) == (is_guarded and guard or nil))
    same.name2 = turn
    assert(rawget(same, "name2") == (not is_guarded and turn or nil))
    rawset(same, "name2", nil)
    if is_guarded then guarded_turns = guarded_turns + 1 end
  end
  assert(diverted == 2 * guarded_turns)
end

do -- a place that meets many shapes has seen a nil in a table that gets a metatable later
  local tables, sum = { (newModule()) }, 0
  tables[1].name5 = nil
  for i = 2, 40 do tables[i] = load(("return { own%d = 0, name5 = 0 }"):format(i))() end
  for turn = 1, 300 do
    if turn == 201 then setmetatable(tables[1], { __index = { name5 = 1 } }) end
    for i = 1, #tables do sum = sum + (tables[i].name5 or 0) end
  end
  assert(sum == 100)
end

do -- a field stays watched across a change of metatable
  local module, view = newModule()
  local sum = 0
  for turn = 1, 3000 do
    sum = sum + view.name3
    if turn == 1000 then setmetatable(module, {}) end
    if turn == 2000 then module.name3 = 0 end
  end
  assert(sum == 6000)
end

do -- among many classes of one object, some turn out to have more, and all of them change
  for turn = 1, 3000 do
    local class = { size = turn }
    class.__index = class
    local objects = {}
    for i = 1, turn % 500 == 0 and 40 or 1 do objects[i] = setmetatable({ id = i }, class) end
    assert(objects[1].size == turn)
    class.size = 0
    for i, object in ipairs(objects) do
      object.late = i
      assert(object.size == 0 and object.id == i and object.late == i and getmetatable(object) == class)
    end
  end
end

do -- an object is given one new metatable after another, and then a class
  local object, class = setmetatable({ id = 1 }, { __index = { turn = 0 } }), { turn = -1 }
  class.__index = class
  for turn = 1, 3000 do
    setmetatable(object, turn == 2000 and class or { __index = { turn = turn } })
    object["field" .. turn % 9] = turn
    assert(object.turn == (turn == 2000 and -1 or turn) and object.id == 1)
  end
end

do -- a class gains, in any order, the names that it was seen to lack
  local class, tests = {}, {}
  class.__index = class
  for i = 1, 50 do tests[i] = ("(o.hook%d or 0)"):format(i) end
  local total, object = assert(load("local o = ... return " .. table.concat(tests, " + "))), setmetatable({}, class)
  for gained = 0, 49 do
    for _ = 1, 40 do assert(total(object) == gained) end
    class["hook" .. gained * 7 % 50 + 1] = 1
  end
end

for _, depth in ipairs { 100, 1900, 2100 } do -- long chains end in the value, or past the limit in an error
  local object, key = { root = 1 }, "root"
  for _ = 1, depth do object = setmetatable({}, { __index = object }) end
  for _ = 1, 100 do
    assert(pcall(function() assert(object.root == 1) end) == (depth < 2000))
    assert(pcall(function() assert(object[key] == 1) end) == (depth < 2000))
  end
end

do -- records keep their order and can change their metatables after the budget of shapes is spent
  local lines = { "local t, wanted = ..." }
  for i = 0, 23 do lines[#lines + 1] = ("if wanted >> %d & 1 == 1 then t.option%d = %d end"):format(i, i, i) end
  local fill = assert(load(table.concat(lines, "\n") .. " return t"))
  local first, second = { __index = { class = 1 } }, { __index = { class = 2 } }
  math.randomseed(5)
  for _ = 1, 2000 do
    local wanted, found, last = math.random(0, (1 << 24) - 1), 0, -1
    local record = setmetatable(fill(setmetatable({}, first), wanted), second)
    for key, i in pairs(record) do
      assert(i > last and key == "option" .. i)
      found, last = found | 1 << i, i
    end
    assert(found == wanted and record.class == 2)
  end
end
