-- Entries and type guards, when eight variables take every combination of types.
local scale = tonumber((...)) or 1

local choices = { 1, 1.5, "text", true, {}, print }

---@return integer
local function count_strings(a, b, c, d, e, f, g, h)
  local count = 0
  for _ = 1, 3 do
    if a == b or c == d or e == f or g == h then count = count + 1 end
    a, b, c, d, e, f, g, h = b, c, d, e, f, g, h, a
  end
  return count
end

local seed, total = 1, 0

---@return any
local function pick()
  seed = (seed * 1103515245 + 12345) % 2147483648
  return choices[seed // 65536 % #choices + 1]
end

for _ = 1, 100000 * scale do total = total + count_strings(pick(), pick(), pick(), pick(), pick(), pick(), pick(), pick()) end
print(total)
