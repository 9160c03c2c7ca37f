-- The choice of how to look for plain text, if the first byte is rare in one part and common in the next.
local scale = tonumber((...)) or 1

local text = ("to be or not to be "):rep(20) .. ("a longer run of words which lack a given sign "):gsub("t", "d"):rep(200)
local total = 0
for index = 1, 100000 * scale do
  total = total + (text:find("to do", 1, true) or 1) + (text:find("Zebra", index % 100 + 1, true) or 1)
  total = total + text:find("not", index % 300 + 1, true)
end
print(total)
