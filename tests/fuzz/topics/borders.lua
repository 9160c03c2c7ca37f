-- `#` of a table with holes that was given its size, after stores within that size. Programs rely on Lua's answer.
local series = require "random".series

local MAKERS = { "{ %s }", "{ %s }", "table.pack(%s)", "list_of(%s)", "{ pass_on(%s) }", "{ name = i, %s }" }
local USES = { "mix(#t)", "mix(#t)", "mix(rawlen(t))", "mix(select('#', table.unpack(t)))", "i1 = i1 * 13 + #t" }

local function new_item(builder)
  return builder:pick { "nil", "nil", "i", "'x'", "0.5", ("i >> %d & 1 == 0 and 1 or nil"):format(builder:random(5) - 1), "<value>" }
end

local function sized_table(builder)
  local size = builder:pick { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 17, 33, 52 }
  local function stores()
    return series(builder:random(4) - 1, " ", function()
      return ("t[%s] = %s"):format(builder:pick { size, builder:random(size), ("i %% %d + 1"):format(size) }, new_item(builder))
    end)
  end
  local items = series(size, ", ", function() return "(" .. new_item(builder) .. ")" end)
  -- At a power of two from 8, Lua remembers the border that it found last, and starts from there.
  local may_repeat = size < 8 or size & size - 1 ~= 0
  return ("do local t = %s %s %s %s end"):format(builder:pick(MAKERS):format(items), stores(), builder:pick(USES),
    may_repeat and stores() .. " " .. builder:pick(USES) or "")
end

return {
  PRELUDE = "function list_of(...) return { ... } end\n",
  STATEMENTS = {
    sized_table, sized_table, sized_table, sized_table, sized_table, "mix(#{ <list> })", "mix(#table.pack(<list>))",
    "do local t = list_of(table.unpack({ 1, nil, i, nil, nil, 6 }, 1, i % 9 + 1)) t[i % 9 + 1] = <value> mix(#t) end",
  },
}
