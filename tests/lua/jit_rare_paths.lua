-- Ways through the recorder that ordinary loops seldom take. Each breaks its pattern part of the way through.
local N = 600

do -- an inlined function passes on a changing number of results
  local values = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 }
  local function some(count) return 100, table.unpack(values, 1, count) end
  local function more(count) return 1000, some(count) end
  local function total(...)
    local sum = 0
    for _, value in ipairs { ... } do sum = sum + value end
    return sum
  end
  for i = 1, 10 * N do
    local count = i * 7 % 13
    assert(total(more(count)) == 1100 + count * (count + 1) // 2 and select("#", some(count)) == count + 1)
    assert(#{ more(count) } == count + 2)
  end
end

do -- a comparison that meets every type, and later an __eq
  local first, second, meta = {}, {}, {}
  local values = { first, second, 1, 1.0, "a", true, print, ("x"):rep(50), io.stdout, io.stderr, 2.5, false }
  setmetatable(first, meta)
  for round = 1, 40 do
    if round == 30 then meta.__eq = function() return true end end
    local equal = 0
    for i = 1, #values do
      for j = 1, #values do
        if values[i] == values[j] then equal = equal + 1 end
      end
    end
    assert(equal == #values + (round < 30 and 2 or 4))
  end
end

do -- a short branch that tests a truth value which it made
  local count, truths = 0, 0
  for i = 1, 10 * N do
    local flag = i % 2 == 0
    if i % 3 == 0 then
      flag = i % 5 < 1
      if flag then count = count + 1 end
    end
    if flag then truths = truths + 1 end
  end
  assert(count == 400 and truths == 2400)
end

do -- a switch on the fields of a constant table, one of which changes
  local Names = { Codes = { A = 0, B = 1, C = 2, D = 3, E = 4, F = 5, G = 6, H = 7, I = 8, J = 9 } }
  local function letter(code)
    if code == Names.Codes.A then return 1
    elseif code == Names.Codes.B then return 2
    elseif code == Names.Codes.C then return 3
    elseif code == Names.Codes.D then return 4
    elseif code == Names.Codes.E then return 5
    elseif code == Names.Codes.F then return 6
    elseif code == Names.Codes.G then return 7
    elseif code == Names.Codes.H then return 8
    elseif code == Names.Codes.I then return 9
    elseif code == Names.Codes.J then return 10
    end
    return 0
  end
  for i = 1, 20 * N do
    if i == 15 * N then Names.Codes.H = 10 end
    local code = i * 7 % 11
    local moved = i >= 15 * N
    assert(letter(code) == (code == 10 and (moved and 8 or 0) or code == 7 and moved and 0 or code + 1))
  end
end

do -- an index whose constant part is too large for a displacement
  local list = { 10, 20, 30, 40 }
  local function far(index) return list[index + (1 << 33)] end
  local indices = {}
  for i = 1, N do indices[i] = (i > N - 10 and i or i % 4 + 1) - (1 << 33) end
  for i = 1, N do assert(far(indices[i]) == (i <= N - 10 and (i % 4 + 1) * 10 or nil)) end
end

do -- more constants than an instruction can number
  local parts = {}
  for i = 1, 132000 do parts[i] = i + 0.5 end
  local run = assert(load("local n = ... if n < 0 then return {" .. table.concat(parts, ",") .. [[} end
    local sum = 0
    for _ = 1, n do local step = 0.25 sum = sum + step end
    return sum, select(2, pcall(function() return sum() end))]]))
  assert(run(N) == N / 4)
end

do -- metamethods that nest deeply through a site too varied to inline them
  local objects = {}
  for i = 1, 40 do
    objects[i] = setmetatable({}, load([[
      local objects, i = ...
      local function down(_, depth) return depth == 0 and 0 or #("x" .. objects[(i + depth) % 40 + 1] .. depth - 1) end
      return { __concat = function(self, depth) return ("x"):rep(down(self, depth)) end }]])(objects, i))
  end
  for i = 1, N do
    local depth = i % 50 == 0 and 150 or i % 4
    assert(#(objects[i % 40 + 1] .. depth) == depth)
  end
end

do -- an upvalue that is assigned only after a long chain of backward jumps
  local lines = { "local value, get = 1 goto step40 ::step0:: value = 2 do return heat(get) end" }
  for i = 1, 39 do lines[#lines + 1] = ("::step%d:: assert(get) goto step%d"):format(i, i - 1) end
  lines[#lines + 1] = "::step40:: get = function() return value end assert(heat(get) == 1) goto step39"
  local function heat(get)
    local sum = 0
    for _ = 1, N do sum = sum + get() end
    return sum // N
  end
  assert(assert(load(table.concat(lines, "\n"), "=jumps", "t", { heat = heat, assert = assert }))() == 2)
end

do -- a chunk's own environment is a constant until it is replaced
  local run
  local function swap() debug.setupvalue(run, 1, { step = function() return 5 end }) end
  run = load("local n, swap, sum = ... for i = 1, n do if i == n - 9 then swap() end sum = sum + step() end return sum",
    "=environment", "t", { step = function() return 1 end })
  assert(run(10 * N, swap, 0) == 10 * N + 40)
end
