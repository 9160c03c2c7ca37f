-- The sizes that reading guesses, if small and whole reads take turns.
local scale = tonumber((...)) or 1

local file <close> = assert(io.tmpfile())
file:write(("a line of text\n"):rep(100000))
local total = 0
for round = 1, 200 * scale do
  file:seek("set", round * 7919 % 1500000)
  total = total + #file:read "a"
  for _ = 1, 40 do
    file:seek("end", -2000)
    total = total + #file:read(1 << 16)
  end
end
print(total)
