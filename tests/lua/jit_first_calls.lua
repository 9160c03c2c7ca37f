-- Hot code calls a function that has never run, when there is no memory to prepare it.
local function never_run() return load("if ... then " .. ("x = x + 1 "):rep(30000) .. "end return 1") end
local plain, method, tail = never_run(), setmetatable({}, { __add = never_run() }), never_run()
local CALLERS = {
  function() return (plain()) end,
  function() return method + 1 end,
  function() return tail() end,
  plain,
}

collectgarbage()
require("limb.jit").set("--max-memory=" .. math.ceil(collectgarbage "count") + 1400 .. "K")
for _, caller in ipairs(CALLERS) do
  for _ = 1, 1500 do
    local is_done, problem = pcall(caller)
    assert(not is_done and problem == "not enough memory")
  end
end
