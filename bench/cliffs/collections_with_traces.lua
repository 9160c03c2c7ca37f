-- Checking each trace's constants, when there are many traces and a full collection at every turn.
local scale = tonumber((...)) or 1

local lines = { "local sum = 0" }
for loop = 1, 150 do
  lines[loop + 1] = ("for i = 1, ... do sum = sum + math.max(i %% %d, #tostring(i %% 2 == 0)) end"):format(loop + 1)
end
local total = load(table.concat(lines, "\n") .. " return sum")(3000)
for _ = 1, 2000 * scale do collectgarbage() end
print(total)
