-- The library's shortcuts give way, in the middle of a hot loop, when what they assume stops being true.
local ROUNDS, SWITCH = 400, 300

do -- A list gains metamethods.
  local class, diverted = {}, 0
  local list = setmetatable({}, class)
  for round = 1, ROUNDS do
    if round == SWITCH then class.__newindex = function() diverted = diverted + 1 end end
    table.insert(list, round)
  end
  assert(#list == SWITCH - 1 and diverted == ROUNDS - SWITCH + 1)
  for round = 1, ROUNDS do
    if round == SWITCH then class.__len = function() return 2 end end
    assert(#table.concat(list, ",") == (round < SWITCH and 1087 or 3))
  end
end

do -- An insertion changes the kind of the elements, with the array full or not.
  for length = 1, 40 do
    local list = { "placeholder" }
    for index = 1, length do list[index] = index end
    table.insert(list, 1, "first")
    assert(list[1] == "first" and list[2] == 1 and list[length + 1] == length and #list == length + 1)
    assert(table.remove(list, 1) == "first" and list[length] == length and list[length + 1] == nil)
  end
end

do -- Removing the last element uncovers a hole.
  local list = { 1, nil, 3 }
  assert(table.remove(list) == 3 and list[3] == nil and (#list == 1))
end

do -- Numbers gain a __tostring.
  for round = 1, ROUNDS do
    if round == SWITCH then debug.setmetatable(0, { __tostring = function() return "n" end }) end
    local expected = round < SWITCH and "" .. round or "n"
    assert(tostring(round) == expected and ("%s"):format(round) == expected)
  end
  debug.setmetatable(0, nil)
end

do -- A metatable gains __pairs and __metatable.
  local class = {}
  local object = setmetatable({ 1 }, class)
  for round = 1, ROUNDS do
    if round == SWITCH then class.__pairs, class.__metatable = function() return ipairs { 5 } end, "hidden" end
    for _, value in pairs(object) do assert(value == (round < SWITCH and 1 or 5)) end
    assert(getmetatable(object) == (round < SWITCH and class or "hidden"))
    assert(pcall(setmetatable, object, class) == (round < SWITCH))
  end
end

do -- Patterns in use survive being driven from the cache, and collections.
  local words = ("one two three"):gmatch("%a+" .. "")
  local replaced = ("a-b-c"):gsub("(%a)" .. "%-?", function(letter)
    for index = 1, 1000 do assert(("x" .. index):match("^x(" .. index .. ")$") == tostring(index)) end
    collectgarbage()
    return letter .. words()
  end)
  assert(replaced == "aonebtwocthree")
end

do -- A malformed part of a pattern is reported only when a match reaches it.
  for round = 1, ROUNDS do
    local succeeded, result = pcall(string.match, round < SWITCH and "b" or "a", "a[")
    assert(succeeded == (round < SWITCH) and result == (round >= SWITCH and "malformed pattern (missing ']')" or nil))
  end
  assert(("a"):rep(300):find(("a?"):rep(199)))
  assert(select(2, pcall(string.find, ("a"):rep(300), ("a?"):rep(200))) == "pattern too complex")
end

do -- More results than a frameless call can give, and more text than a buffer holds inside.
  for length = 1, 20 do
    local text = ("x"):rep(length)
    assert(select("#", text:match(("(.)"):rep(length))) == length and select("#", text:byte(1, -1)) == length)
    assert(select("#", text:gmatch(("(.)"):rep(length))()) == length)
    assert(select("#", table.unpack(table.pack(text:byte(1, -1)))) == length)
    local long = text:rep(200)
    assert(long:gsub(".", "%0%0") == ("%s%s"):format(long, long) and table.concat({ long, 1 }, long) == long:rep(2) .. 1)
  end
end

do -- An order function changes the list under the sort.
  local list, calls = {}, 0
  for index = 1, 200 do list[index] = index * 7919 % 200 end
  table.sort(list, function(left, right)
    calls = calls + 1
    if calls == 500 then
      for index = 201, 2000 do list[index] = "tail" end
      collectgarbage()
    end
    return left < right
  end)
  for index = 1, 200 do assert(list[index] == index - 1) end
  assert(select(2, pcall(table.sort, { 1, 2, 3, 4, 5 }, function() return true end)):find "invalid order function")
end
