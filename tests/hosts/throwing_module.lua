-- usage: limb throwing_module.lua MODULE
local path = arg[1]:find "/" and arg[1] or "./" .. arg[1]
local fail, attempt = assert(package.loadlib(path, "luaopen_throwing_module"))()
for round = 1, 300 do
  assert(attempt(function()
    for i = 1, 100 do
      if i == 100 then fail("round " .. round) end
    end
  end) == "round " .. round)
end
