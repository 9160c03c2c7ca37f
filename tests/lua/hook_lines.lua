-- A generic `for` whose expressions end on a later line reports the lines that Lua 5.4 reports.
local function lines_of(run)
  local lines = {}
  debug.sethook(function(_, line) lines[#lines + 1] = line end, "l")
  run()
  debug.sethook()
  return table.concat(lines, " ")
end

print(lines_of(function()
  for _ in ipairs({ 1,
    2 }) do
    local _ = 1
  end
  for _ in next,
    { 1 } do end
  for _ in function(_, done) return not done or nil
    end do
    local _ = 1
  end
end))
