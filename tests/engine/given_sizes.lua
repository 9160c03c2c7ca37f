-- `#` of tables that were given their size, for every pattern of nils up to 12 and after stores within the size.
-- It prints what it finds, and given_sizes.sh compares that with what Lua 5.4 prints.
--
-- Each length is taken from a fresh table. With a size of 8, 16 and so on, Lua starts from its last answer.
local function list(...) return { ... } end
local function makers(size)
  local names = {}
  for index = 1, size do names[index] = "v" .. index end
  local items = table.concat(names, ", ")
  local constructor = assert(load(("return function(%s) return { %s } end"):format(items, items)))()
  return { constructor, list, table.pack, function(first, ...) return { first, ... } end }
end

local state = 1
local function random(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit + 1
end

local SAMPLES = { 1, 0.5, true, "text" }
local function values_for(size, mask)
  local values, sample = {}, SAMPLES[mask % #SAMPLES + 1]
  for index = 1, size do values[index] = mask >> index - 1 & 1 == 1 and sample or nil end
  return values
end

local USES = {
  function(t) return #t end,
  rawlen,
  function(t) return select("#", table.unpack(t)) end,
  function(t) return table.remove(t) end,
  function(t, size)
    table.insert(t, "last")
    for index = 1, size + 1 do
      if t[index] == "last" then return index end
    end
  end,
}

local function check_order(t, size)
  local previous = 0
  for key in pairs(t) do
    assert(key == "n" or key > previous and key <= size, "the array part is out of order")
    previous = key == "n" and size or key
  end
end

for size = 1, 12 do
  for kind, make in ipairs(makers(size)) do
    local found = {}
    for mask = 0, (1 << size) - 1 do
      local values = values_for(size, mask)
      found[#found + 1] = #make(table.unpack(values, 1, size))
      for _, use in ipairs(USES) do
        local t = make(table.unpack(values, 1, size))
        for _ = 1, random(4) do t[random(size)] = random(2) == 1 and SAMPLES[random(#SAMPLES)] or nil end
        check_order(t, size)
        found[#found + 1] = tostring(use(t, size))
      end
    end
    print(size, kind, table.concat(found, " "))
  end
end

-- Long lists are stored in several parts, and their elements are outside the table's cell.
for _, size in ipairs { 15, 16, 17, 33, 49, 50, 51, 64, 100, 101, 180 } do
  for kind, make in ipairs(makers(size)) do
    local found = {}
    for round = 1, 200 do
      local values = {}
      for index = 1, random(size) do values[index] = random(round % 5 + 2) > 1 and index or nil end
      local t = make(table.unpack(values, 1, size))
      for _ = 1, round % 7 do t[random(size)] = random(2) == 1 and round or nil end
      check_order(t, size)
      found[round] = #t
    end
    print(size, kind, table.concat(found, " "))
  end
end
