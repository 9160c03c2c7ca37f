-- Wants two megabytes for each letter past the fourth.

---@param line string
---@return string
return function(line)
  local buffer = require("limb.array").new("u8", math.max(#line - 4, 0) * 2000000)
  return #buffer .. " bytes"
end
