-- Traces that are used once: each chunk is loaded, gets hot, and is dropped.
local scale = tonumber((...)) or 1

local SOURCE = "local sum = 0 for index = 1, ... do sum = sum + (index %% 3 == 0 and %d or index) end return sum"
local total = 0
for round = 1, 1200 * scale do total = total + load(SOURCE:format(round))(200 << round % 6) end
print(total)
