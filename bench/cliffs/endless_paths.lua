-- Side traces, when a long row of tests goes a new way each time.
local scale = tonumber((...)) or 1

local lines = { "local bits, sum = ..., 0" }
for index = 1, 600 do
  lines[#lines + 1] = ("if bits >> %d & 1 == 0 then sum = sum + #tostring(bits & 1 == 0) else sum = sum * 0.5 // 1 end"):format(index % 60)
end
local classify = load(table.concat(lines, "\n") .. " return sum")

local seed, total = 1, 0
for _ = 1, 2000 * scale do
  seed = seed * 6364136223846793005 + 1442695040888963407
  total = total + classify(seed)
end
print(total)
