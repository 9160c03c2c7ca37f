-- A frame's temporaries end where its call begins, whatever it calls. Lua 5.4 differs for a vararg callee.
local function variables(level)
  local list = {}
  for index = 1, 255 do
    local name, value = debug.getlocal(level + 1, index)
    if not name then break end
    list[index] = name .. "=" .. tostring(value)
  end
  return table.concat(list, " ")
end

local function fixed(look) return look and variables(2) or "" end
local function variadic(...) return ... and variables(2) or "" end
local function mixed(look, ...) return look and variables(2) or "" end

for _, callee in ipairs { fixed, variadic, mixed } do
  local function caller(i) return "pending" .. callee(i % 100 == 0, nil, 2.5) end
  for i = 1, 400 do
    local seen = caller(i)
    assert(seen == (i % 100 == 0 and ("pendingi=%d (temporary)=pending"):format(i) or "pending"), seen)
  end
end
