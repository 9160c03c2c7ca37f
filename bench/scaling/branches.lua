-- branches.lua COUNT: the bytes of machine code for a hot loop with that many unpredictable branches. Each arm stores
-- to a table, so that it stays a branch.
local lines = { "local bits, sum, seen = 1, 0, {} for _ = 1, 200000 do" }
for i = 1, tonumber(arg[1]) do
  lines[#lines + 1] = ([[
    bits = bits * 16807 %% 2147483647
    if bits %% 64 < 32 then sum, seen.low = sum + %d, sum else sum, seen.high = sum * 3 %% 1009, bits end]]):format(i)
end
print(load(table.concat(lines, "\n") .. " end return sum")())
local has_statistics, jit = pcall(require, "limb.jit")
print("reported " .. (has_statistics and jit.stats().code_bytes or 0))
