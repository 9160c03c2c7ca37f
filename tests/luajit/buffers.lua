-- `string.buffer`.
local buffer, ffi = require "string.buffer", require "ffi"

local function fails(pattern, f, ...)
  local ok, problem = pcall(f, ...)
  assert(not ok and problem:find(pattern), problem)
end

do -- Against a string. The buffer grows and moves, and what is put changes its type, while the loop is compiled.
  local out, model = buffer.new(), ""
  local named = setmetatable({}, { __tostring = function() return "named" end })
  local pieces = { "text", 12345, 0.5, named, buffer.new():put "inner" }
  for i = 0, 999 do
    local piece = pieces[i // 200 + 1]
    out:put(piece, "-"):putf("%03d", i)
    model = model .. tostring(piece) .. ("-%03d"):format(i)
    local space, room = out:reserve(i % 7 + 1)
    space[0] = 65
    assert(room > i % 7 and #out:commit(1):putcdata(ffi.cast("const char*", "xyz"), 2) == #model + 3)
    model = model .. "Axy"
    if i % 3 == 0 then
      assert(out:ref()[0] == model:byte() and out:skip(1):get(4) == model:sub(2, 5))
      model = model:sub(6)
    end
  end
  assert(out:tostring() == model and "<" .. out == "<" .. model and ffi.string(out, 3) == model:sub(1, 3))
  assert(out:put(out):get() == model .. model and #out == 0 and out:get(5) == "")
  assert(select("#", out:set "abcdef":get(1, 2, nil)) == 3 and out:set "abc":put "d":get() == "abcd" and #out:put "x":reset() == 0)
  fails("got boolean", out.put, out, true)
  fails("out of range", out.commit, out:free(), 1)
end

local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b and type(a) == type(b) and math.type(a) == math.type(b) end
  for key, value in pairs(a) do if not same(value, b[key]) then return false end end
  for key in pairs(b) do if a[key] == nil then return false end end
  return getmetatable(a) == getmetatable(b)
end

for _, value in ipairs { false, 0, -1, 1 << 40, 0.25, "", ("long"):rep(3000), -2LL, 3ULL, { 1, 2, { x = { [0] = true } }, name = "n" } } do
  assert(same(buffer.decode(buffer.encode(value)), value))
end
-- The format is the one in LuaJIT's manual.
assert(buffer.encode(nil) == "\0" and buffer.encode(5) == "\6\5\0\0\0" and buffer.encode "ab" == "\x22ab" and buffer.encode { true } == "\x0c\2\2")

local class = {}
local stream = buffer.new { dict = { "key" }, metatable = { class } }
local object = setmetatable({ key = 1 }, class)
assert(not stream:encode(object):encode(2):tostring():find "key" and same(stream:decode(), object) and stream:decode() == 2)

local cycle = {}
cycle[1] = cycle
fails("deep", buffer.encode, cycle)
fails("function", buffer.encode, print)
fails("end of buffer", buffer.decode, "\x25ab")
fails("end of buffer", buffer.decode, "\x0c\xff\xff\xff\xff\x7f")
fails("left%-over", buffer.decode, "\0\0")
