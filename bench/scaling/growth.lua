-- growth.lua KIND SIZE: work whose time and memory should grow in step with SIZE.
local load = loadstring or load

---@type table<string, fun(size: integer): number>
local kinds = {}

function kinds.keys(size)
  local by_name, by_number, sum = {}, {}, 0
  for i = 1, size do by_name["key" .. i], by_number[i * 7919] = i, i end
  for i = 1, size do sum = sum + by_name["key" .. i] % 7 + by_number[i * 7919] % 5 end
  return sum
end

-- A cache that holds a tenth of the keys that pass through it.
function kinds.churn(size)
  local cache, held, sum = {}, math.floor(size / 10), 0
  for i = 1, size do
    cache["key" .. i] = { value = i }
    if i > held then
      local oldest = "key" .. i - held
      sum, cache[oldest] = sum + cache[oldest].value % 7, nil
    end
  end
  return sum
end

function kinds.coroutines(size)
  local function count(value)
    while true do value = value + coroutine.yield(value) end
  end
  local threads, sum = {}, 0
  for i = 1, size do threads[i] = coroutine.wrap(count) end
  for _ = 1, 10 do
    for i = 1, size do sum = sum + threads[i](i % 5) end
  end
  return sum
end

-- Each chunk runs a loop long enough to be compiled, and every tenth is kept.
function kinds.chunks(size)
  local kept, sum = {}, 0
  for i = 1, size do
    local chunk = load(("local t = { field%d = %d } for i = 1, 300 do t.field%d = t.field%d + i end return t.field%d")
      :format(i, i, i, i, i))
    sum = sum + chunk() % 7
    if i % 10 == 0 then kept[#kept + 1] = chunk end
  end
  return sum + #kept
end

function kinds.source(size)
  local lines = { "local module, sum = {}, 0" }
  for i = 1, size do
    lines[#lines + 1] = ("function module.f%d(a) if a > %d then return a - 1 end return a .. 'x%d' end"):format(i, i, i)
    lines[#lines + 1] = ("sum = sum + #module.f%d(%d)"):format(i, i)
  end
  return load(table.concat(lines, "\n") .. " return sum")()
end

print(("%.0f"):format(kinds[arg[1]](tonumber(arg[2]))))
