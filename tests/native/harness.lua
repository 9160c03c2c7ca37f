-- Checks an expression against a model. Each expression gets a loop of its own, so it is compiled for its own types,
-- and the cases that raise an error do so in the middle of that loop.
local harness = { ERROR = {} }

local checked, failures = 0, 0

local function show(value)
  if value == harness.ERROR then return "an error" end
  if math.type(value) == "float" then return value ~= value and "nan" or ("%.17g (float)"):format(value) end
  return tostring(value)
end

-- The expression sees `T`, and `a`, `b` and `c` from the three lists. It gives up to two values.
local function run(expression, T, as, bs, cs)
  local loop = assert(load(([[
    local T, as, bs, cs, firsts, seconds, progress = ...
    for i = progress[1], #as do
      progress[1] = i
      local a, b, c = as[i], bs[i], cs[i]
      firsts[i], seconds[i] = %s
    end]]):format(expression), "=" .. expression))
  local firsts, seconds, progress = {}, {}, { 1 }
  for i = 1, #as do firsts[i], seconds[i] = false, false end
  while true do
    local ok, message = pcall(loop, T, as, bs, cs, firsts, seconds, progress)
    if ok then return firsts, seconds end
    firsts[progress[1]], seconds[progress[1]] = harness.ERROR, message
    progress[1] = progress[1] + 1
  end
end

-- `model(i)` gives the expected values, which must read as the actual ones do through `describe`.
function harness.check(expression, T, lists, model, describe)
  local as, bs, cs = lists[1], lists[2] or {}, lists[3] or {}
  local firsts, seconds = run(expression, T, as, bs, cs)
  for i = 1, #as do
    local first, second = model(i)
    local actual, expected = show(describe(firsts[i])), show(first)
    if first ~= harness.ERROR then
      actual, expected = actual .. ", " .. show(describe(seconds[i])), expected .. ", " .. show(second)
    end
    checked = checked + 1
    if actual ~= expected then
      failures = failures + 1
      print(("%s: %s\n  a = %s\n  b = %s\n  c = %s\n  gives    %s\n  expected %s"):format(T.name, expression,
        show(as[i]), show(bs[i]), show(cs[i]), actual, expected))
      return
    end
  end
end

function harness.map(list, transform)
  local result = {}
  for i, item in ipairs(list) do result[i] = transform(item, i) end
  return result
end

function harness.finish()
  print(("%d cases checked, %d expressions failed"):format(checked, failures))
  os.exit(checked > 0 and failures == 0, true)
end

harness.show = show
return harness
