-- A metamethod's arguments and a library function's results may lie past the end of the stack. Each case runs hot, on
-- new coroutines, at every distance from that end.
local function add(first, second, third, fourth) return first + second + third + (fourth or 0) end
local stored
local handlers = {
  __add = function(_, n) return add(n, 0, 0) end,
  __concat = function(_, n) return add(n, 0, 0) end,
  __index = function(_, n) return add(n, 0, 0) end,
  __newindex = function(_, n, value) stored = add(n, value, 0) end,
  __lt = function(_, n) return add(n, 0, 0) > 0 end,
  __call = function(_, n) return add(n, 0, 0) end,
  __close = function(self) stored = add(#self, 0, 0) end,
}
local objects = {}
for i = 1, 30 do
  local metatable = { ["shape" .. i] = true }
  for name, handler in pairs(handlers) do metatable[name] = handler end
  objects[i] = setmetatable({ 1 }, metatable)
end

local cases = {
  "result = object + n",
  "result = tonumber('' .. object .. n)",
  "result = object[n]",
  "object[n] = 1 result = getStored() - 1",
  "result = object < n and n",
  "result = object(n)",
  "do local _ <close> = object end result = getStored() + n - 1",
  "result = add(n - 294, ('abc'):byte(1, n))",
  "result = add(n - 5, ('abc'):find 'bc')",
}

-- The loop is hot and its function is not, so no check at the function's start makes room beforehand.
for _, case in ipairs(cases) do
  local run = load([[
    local objects, add, getStored = ...
    return function(...)
      for n = 3, 150 do
        local object, result = objects[n % 30 + 1], nil
        ]] .. case .. [[

        if result ~= n then return false end
      end
      return true
    end]], case)(objects, add, function() return stored end)
  for distance = 0, 90 do assert(coroutine.wrap(run)(table.unpack({}, 1, distance)), case) end
end
