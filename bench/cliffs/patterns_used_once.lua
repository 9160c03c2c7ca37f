-- Compiling patterns, if each is built for a single call.
local scale = tonumber((...)) or 1

local line = "2024-03-09 worker=17 status=ok took=35ms path=/items/9"
local total = 0
for index = 1, 30000 * scale do
  total = total + (line:find("worker=" .. index .. "%s") or 0)
  total = total + #(line:match("^(%d+)%-[%d%-]+ %a+=" .. index .. "?%d") or "")
  total = total + select(2, line:gsub("/" .. index .. "$", ""))
  for digits in line:gmatch("=(%d+)" .. index .. "?") do total = total + #digits end
end
print(total)
