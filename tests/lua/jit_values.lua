-- Numbers, strings and arrays that stop being what a hot loop took them for.
local N = 400

do -- float modulo: signs, zeros, huge quotients, and quotients that round up
  local sizes = { 0.0, 5e-324, 0.1, 0.3, 1, 2.5, 3, 2 ^ 52 - 0.5, 2 ^ 53, 1e17, 1e308, math.huge, 0 / 0 }
  local function expected(a, b)
    local rest = math.fmod(a, b)
    return rest ~= 0 and (rest < 0) ~= (b < 0) and rest + b or rest
  end
  local checked = 0
  local function check(a, b)
    local actual, wanted = a % b, expected(a, b)
    assert(actual == wanted and 1 / actual == 1 / wanted or actual ~= actual and wanted ~= wanted, a .. " % " .. b)
    checked = checked + 1
  end
  for i = 1, 4 * N do check(i * 0.1, 0.1 + i % 3 * 0.2) end
  for _, a in ipairs(sizes) do
    for _, b in ipairs(sizes) do
      for sign = 0, 3 do check(a * (sign & 1 == 0 and 1.0 or -1.0), b * (sign < 2 and 1.0 or -1.0)) end
    end
  end
  print("modulo", checked)
end

do -- the order of a string and a character
  local texts, sum = { "5", "0", "9", "", "9a", "0\0", "\0", "/z", ":", "\255", ("5"):rep(60) }, 0
  for i = 1, N do
    local text = texts[i < 200 and 1 or i % #texts + 1]
    sum = sum * 3 % 1000003 + (text >= "0" and 1 or 0) + (text <= "9" and 2 or 0) + ("9" < text and 4 or 0)
    sum = sum + (text < "\255" and 8 or 0) + (text > "\0" and 16 or 0)
  end
  print("order", sum)
end

do -- the types of too many kinds of value
  local values = { 1, 2.5, "s", ("s"):rep(50), true, false, {}, print, function() end, io.stdout, coroutine.running() }
  local counts = setmetatable({}, { __index = function() return 0 end })
  for i = 1, 8 * N do
    local name = type(values[i * 7 % 13 + 1])
    counts[name] = counts[name] + 1
  end
  print("types", counts.number, counts.string, counts.boolean, counts["function"], counts.userdata, counts["nil"])
end

do -- booleans with holes, which later meet metamethods and other types
  local set, sum, added = {}, 0, 0
  for i = 2, 200 do set[i] = i % 3 == 0 end
  for i = 1, 4 * N do
    local key = i * 37 % 199 + 1
    local member = set[key]
    sum = sum + (member == nil and 1 or member == false and 2 or member == true and 3 or 4)
    if i % 5 == 0 then set[key] = nil else set[key] = not member end
    if i == 600 then setmetatable(set, { __index = function() return 0 end }) end
    if i == 900 then getmetatable(set).__newindex = function() added = added + 1 end end
    if i == 1300 then rawset(set, 7, "seven") end
  end
  for key in pairs(set) do sum = sum + key end
  local queue = {}
  for i = 1, 10 * N do queue[i], queue[i - 3] = true, nil end
  for key in pairs(queue) do sum = sum + key end
  local stack = { true, true, true, true }
  for _ = 1, N do
    stack[2], stack[3] = nil, nil
    stack[4] = nil
    sum = sum + #stack
    stack[2], stack[3], stack[4] = true, false, true
  end
  print("sets", sum, added)
end

do -- one loop, in phases that each go their own way
  local function total(list, limit)
    local sum = 0
    for i = 1, #list do
      if i > limit then sum = sum + #tostring(list[i]) elseif list[i] then sum = sum + 1 end
    end
    return sum
  end
  local makers, sum = { math.abs, function(i) return i / 2 end, tostring, function(i) return i % 2 == 0 end }, 0
  for round = 1, 24 do
    local list = {}
    for i = 1, N do list[i] = makers[round % #makers + 1](i) end
    sum = sum + total(list, round * 97 % N)
  end
  print("phases", sum)
end

do -- arrays that start at 0, where that element has another type or is missing
  local grid, sum = {}, 0
  for y = 0, 15 do
    grid[y] = {}
    for x = 0, 15 do grid[y][x] = x + y end
  end
  for round = 1, 60 do
    if round == 30 then grid[3][0], grid[0][0] = 0.5, nil end
    for y = 0, 15 do
      for x = 0, 15 do grid[y][x] = ((grid[y][x] or 9) + (grid[(y + 1) % 16][(x + 15) % 16] or 7)) % 100 end
    end
    sum = sum + grid[round % 16][0]
  end
  print("from zero", sum)
end

do -- floor of a quotient, for dividends that turn negative or too large to be floats
  local sum = 0
  for i = 1, N do
    local n = i < 200 and i * 1234567 or i < 300 and -i * 7 or (1 << 53) - 350 + i + (i > 380 and 1 << 60 or 0)
    sum = sum * 3 + math.floor(n / 7) + math.floor(n / 1024) + math.floor(n * 0.1) + math.floor(n / 2.5)
  end
  print("quotients", sum)
end

do -- a store of numbers that comes to hit the array of rows, or a field that holds the row
  local rows, sum = { { 1, 2.5, 3 }, { 4, 5.5, 6 }, 7 }, 0
  local holder = { row = rows[1] }
  local function sweep(target, other, at)
    for _ = 1, 30 do
      local row, held = rows[2], holder.row
      sum = sum + (type(row) == "table" and row[2] or row) + (type(held) == "table" and held[2] or held)
      target[at] = sum % 8 + 0.5
      other.row = (tonumber(other.row) or 0) + 1
    end
  end
  local spare = { row = 0 }
  for round = 1, 40 do sweep(round < 30 and rows[1] or rows, round < 35 and spare or holder, round == 30 and 3 or 2) end
  print("rows", sum)
end

do -- a loop that is recorded again, after its usual way has long been another
  local list, sum = {}, 0
  for i = 1, 100 do list[i] = i % 2 == 0 and i or i + 0.5 end
  for round = 1, 6000 do
    if round % 50 == 0 and round < 400 then for i = 1, 100 do list[i] = (i + round // 50) % 3 == 0 and i or i / 2 end end
    for i = 2, 100 do sum = (sum + list[i] * list[i - 1]) % 1024 end
  end
  print("renewed", sum)
end
