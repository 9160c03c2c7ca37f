-- Run-time errors, tracebacks and hook events read as Lua 5.4's do.

for _, source in ipairs {
  "return missing.x", "local t = {a = {}} return t.a.b.c", "local t = {} t:method()", "local t = {} t[1][2] = 3",
  "local u; return (function() return u + 1 end)()", "local t, k = {}, 'key' return t[k].x", "return 1 .. {} .. 2",
  "local _ENV = {} return nothing()", "return (a or b).x", "local f = 1.5 return f & 1", "return 1 // 0",
  "return 1 % 0", "return {} < 1", "return io.stdout <= io.stdin", "return #print", "return -{}", "return 'a' | 1",
  "for i = 1, {} do end", "for i = nil, 1 do end", "for i = 1, 2, 0 do end", "for _ in 5 do end",
  "local x <close> = 5", "return setmetatable({}, {__add = true}) + 1", "local t = {} t[0/0] = 1",
  "coroutine.wrap(error)('inner')", "local co = coroutine.wrap(os.time) co() co()",
  "return assert(coroutine.resume(coroutine.running()))", "coroutine.wrap(table.sort)({1, 2, 3}, coroutine.yield)",
} do
  print(select(2, pcall(load(source, "=case"))))
end

print(coroutine.wrap(load([[
local object = setmetatable({}, {__index = function() return debug.traceback("trace") end})
function object:method(...) return (self.field) end
local function tail() return object:method(1) end
return select(2, pcall(function() return (tail()) end))]], "=chunk"))())

local events = {}
local traced = load([[
local function f(...)
  return math.abs(...)
end
for i = 1, 2 do
  f(i)
end]], "=traced")
local co = coroutine.create(traced)
debug.sethook(co, function(event, line) events[#events + 1] = line or event end, "crl")
assert(coroutine.resume(co))
print(table.concat(events, " "))
