-- Never finishes with an empty line, and tries to catch the error that stops it.

---@param line string
local function pad(line)
  while #line < 10 do
    line = line .. line
  end
  return line
end

---@param line string
---@return string
return function(line)
  while true do
    local succeeded, padded = pcall(pad, line)
    if succeeded then return padded end
  end
end
