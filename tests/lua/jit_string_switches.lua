-- A switch on strings just after a join, where its first case can leave for the very instruction that it starts at.
-- Which cases share a bucket depends on the hash seed, so there are many sizes and sets of names.
local function machine(size, prefix, word)
  local cases = {}
  for index = 1, size do
    cases[index] = ("if name == '%s%d' then total = total + %d"):format(prefix, index, index)
  end
  return assert(load([[
    local names, total, left, right = ..., 0, 0, 0
    for step, name in ipairs(names) do
      if step % 3 == 0 then left = left + #name elseif step % 5 == 0 then right = math.max(right, step)
      elseif step % 7 == 0 then left = math.abs(left - step) else right = right ~ step end
    ]] .. table.concat(cases, word) .. " end end return total"))
end

for size = 9, 24, 3 do
  for _, word in ipairs { " else", " end " } do
    local prefix, names, expected = "state" .. size .. #word .. "_", {}, 0
    for step = 1, 4000 do
      local index = step % 4 == 0 and 1 or step * step // 7 % (size + 1) + 1
      names[step], expected = prefix .. index, expected + (index <= size and index or 0)
    end
    assert(machine(size, prefix, word)(names) == expected)
  end
end
