-- `#` on tables with holes, in the cases where programs rely on what Lua 5.4 gives.
local function filled(...)
  local t = {}
  for _, key in ipairs {...} do t[key] = true end
  return t
end
local function range(n) local t = {} for i = 1, n do t[i] = i end return t end
local function list(...) return {...} end

for _ = 1, 200 do -- the answers may not change as allocation sites learn and code is compiled
  assert(#{1, nil, 3} == 3 and #{nil, nil, 3} == 3 and #{nil, 2} == 2)
  assert(#{1, nil} == 1 and #{nil} == 0 and #{nil, nil} == 0 and #{1, 2, nil, nil} == 2)
  assert(#{1, nil, 3, nil} == 3 and #{1, nil, 3, nil, nil} == 1 and #{nil, 2, nil, nil} == 2)
  assert(#{1, nil, 3, nil, 5, nil, nil, nil} == 1)
  assert(#list(1, nil, 3) == 3 and #list(nil, nil) == 0 and #table.pack(nil, nil, 3) == 3)
  assert(#{[1] = 1, [2] = 2, [3] = 3} == 3 and #{[3] = 3, 1, 2} == 3)
  assert(({[1] = "keyed", "listed"})[1] == "listed")

  assert(#filled(2) == 0 and #filled(1, 3) == 1 and #filled(2, 3) == 0 and #filled(1, 2, 3, 5) == 3)
  assert(#filled(1, 2, 4) == 4 and #filled(2, 3, 4) == 4 and #filled(1, 2, 4, 5) == 5)
  assert(#filled(3, 2, 1) == 3 and #filled(2, 1, 4, 3) == 4 and #filled(1, 2, 3, 100) == 3)
  assert(#filled(0, 1, 2) == 2 and #filled(-1) == 0 and #filled(1 << 40, 1) == 1)

  local t = range(10)
  t[5] = nil
  assert(#t == 10)
  t[10] = nil
  assert(#t == 9)
  t = range(20)
  t[50] = true
  assert(#t == 20)
end

for _, n in ipairs {5, 17, 100, 5000} do
  local backward, paired, from_two = {}, {}, {}
  for i = n, 1, -1 do backward[i] = i end
  for i = 1, 2 * n, 2 do paired[i], paired[i + 1] = i, i + 1 end
  for i = 2, n do from_two[i] = i end
  from_two[1] = 1
  assert(#backward == n and #paired == 2 * n and #from_two == n)
  for _, t in ipairs {backward, paired, from_two} do
    local expected = 1
    for key, value in pairs(t) do
      assert(key == expected and value == key)
      expected = expected + 1
    end
    assert(expected == #t + 1)
  end
end

do -- keys that double never make the array part explode
  local t = {}
  for power = 0, 62 do t[1 << power] = power end
  for power = 0, 62 do assert(t[1 << power] == power) end
end

do -- A table that is given its size stops being treated so when it outgrows it, in the middle of a hot loop too.
  local t, total = { 1, nil, nil, nil, nil }, 0
  for pass = 1, 3000 do
    if pass == 1000 then t[5] = 5 elseif pass == 1500 then t[5], t[3] = nil, 3 elseif pass == 2000 then t[6], t[2] = 6, 2 end
    if pass == 2000 then t[4], t[5] = 4, 5 end
    total = total + #t
  end
  assert(total == 999 * 1 + 500 * 5 + 500 * 1 + 1001 * 6)
end

do -- Setting and clearing its last key does not walk the whole size for ever: the key ends up past the border.
  local t = table.pack(table.unpack({}, 1, 5000))
  t[5000] = true
  assert(#t == 5000)
  for _ = 1, 100 do t[5000] = nil t[5000] = true end
  assert(#t == 0 and t[5000] and next(t, "n") == 5000)
end
