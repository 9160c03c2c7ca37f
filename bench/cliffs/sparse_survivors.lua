-- Pages of one cell size, when a few survivors pin each page and the program moves to another size.
local scale = tonumber((...)) or 1

local kept = {}
for round = 1, 3 * scale do
  kept = {}
  for length = 48, 1000, 48 do
    local batch, padding = {}, ("x"):rep(length)
    for index = 1, 2000000 // (length + 100) do batch[index] = padding .. round end
    for index = 1, #batch, 12000 // length do kept[#kept + 1] = batch[index] end
  end
end
print(#kept)
