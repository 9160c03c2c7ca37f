-- Guessed invariants and signs, when each holds only until it has been compiled.
local scale = tonumber((...)) or 1

local lines = { "local first, divisor = ...", "local sum = 0", "for index = first, first + 300 do" }
for number = 1, 60 do lines[#lines + 1] = ("sum = sum + (index + %d) %% 10 + index // divisor"):format(number * 400) end
local run = load(table.concat(lines, "\n") .. " end return sum")

local total = 0
for round = 1, 150 * scale do total = total + run(-round * 400, round // 3 + 2) end
print(total)
