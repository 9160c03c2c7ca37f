-- Long strings stay young through a few collections. They must survive wherever they are kept or moved meanwhile.
local function text(number) return ("%06d"):format(number):rep(1500) end
local function churn(count)
  for _ = 1, count do
    local _ = text(0)
    collectgarbage "step"
  end
end

for _, mode in ipairs {"generational", "incremental"} do
  collectgarbage(mode)
  local record, list, map, weak = {field = false}, {}, {[true] = false}, setmetatable({}, {__mode = "v"})
  for i = 1, 100 do list[i] = false end
  local function cell()
    local value
    return function(new) value = new end, function() return value end
  end
  local set, get = cell()
  local keeper = coroutine.wrap(function(value) while true do value = coroutine.yield(value) or value end end)
  keeper ""
  collectgarbage()

  -- Each place is a way to store a string and a way to take it out again.
  local places = {
    {function(s) record.field = s end, function() return record.field end},
    {function(s) list[77] = s end, function() return list[77] end},
    {function(s) map[true] = s end, function() return map[true] end},
    {function(s) weak[1] = s end, function() return weak[1] end},
    {function(s) record.box = {s} end, function() return record.box[1] end},
    {function(s) record.keys = {[s] = true} end, function() return (next(record.keys)) end},
    {set, get},
    {keeper, function() return keeper() end},
  }
  local number = 0
  for _, from in ipairs(places) do
    for _, to in ipairs(places) do
      number = number + 1
      from[1](text(number))
      churn(number % 3)
      local moved = from[2]()
      from[1] ""
      to[1](moved)
      moved = nil
      churn(number % 5)
      assert(to[2]() == text(number))
    end
  end

  -- More at once than the collector keeps track of.
  collectgarbage "stop"
  for i = 1, 100 do list[i] = text(i) end
  collectgarbage "restart"
  churn(5)
  for i = 1, 100 do assert(list[i] == text(i)) end

  local page = text(1)
  for _ = 1, 300 do page = page .. "0123456789" end
  assert(page == text(1) .. ("0123456789"):rep(300))
end
