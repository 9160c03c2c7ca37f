-- Scripts that would run for hours, or take all memory. None needs more than the sandbox's libraries.
-- `limb runaways.lua KIND NAME` runs one, and `limb runaways.lua KIND` lists the names.
local time, memory = {}, {}

local function spin() while true do end end
local function escape() print "escaped" end
local function closing(handler) return setmetatable({}, {__close = handler}) end
local function endless(index) return setmetatable({}, {__index = index, __newindex = rawequal, __len = function() return 1 << 30 end}) end

time.empty_loop = spin
function time.counted_loop() local x = 0.5 for i = 1, math.maxinteger do x = x * 0.5 + i end end
function time.goto_loop() ::again:: goto again end
function time.iterator_loop() for _ in math.abs, 1 do end end
function time.allocating_loop() while true do local _ = {{}, "x" .. 1} end end
function time.tail_calls() local ping, pong; function ping() return pong() end function pong() return ping() end ping() end
function time.vararg_tail_calls() local function again(...) return again(...) end again(1, 2) end
function time.recursion() local function tree(n) if n > 0 then tree(n - 1) tree(n - 1) end end tree(100) end
function time.metamethods()
  local t = setmetatable({}, {__index = function(t, n) return n > 0 and t[n - 1] | t[n - 1] or 0 end})
  return t[80]
end
function time.wide_integers()
  local u1024 = require "limb.int".u1024
  local x = u1024(3)
  while true do x = x:powmod(u1024.maxvalue, u1024.maxvalue - 104) end
end
function time.vectors() local v = require "limb.simd".f32x8(1) while true do v = v * 0.5 + 1 end end

function time.pcall() pcall(spin) escape() end
function time.pcall_loop() while true do pcall(pcall, spin) end end
function time.pcall_recursion() local function again() pcall(again) pcall(again) end again() escape() end
function time.message_handler() xpcall(error, spin) escape() end
function time.handler_of_stop() xpcall(spin, escape) escape() end
function time.c_handler_of_stop() xpcall(spin, print) escape() end
function time.resume() coroutine.resume(coroutine.create(spin)) escape() end
function time.wrap() pcall(coroutine.wrap(function() pcall(spin) escape() end)) escape() end
function time.yields() local next = coroutine.wrap(function() while true do coroutine.yield() end end) while true do next() end end
function time.close() pcall(function() local _ <close> = closing(spin) end) escape() end
function time.close_after_stop() local _ <close> = closing(escape) spin() end
function time.close_after_error() pcall(function() local _ <close> = closing(spin) error() end) escape() end
function time.coroutine_close()
  local thread = coroutine.create(function() local _ <close> = closing(spin) coroutine.yield() end)
  coroutine.resume(thread)
  coroutine.close(thread)
  escape()
end
function time.finalizer() setmetatable({}, {__gc = spin}) collectgarbage() escape() end
function time.finalizer_in_loop() while true do setmetatable({}, {__gc = spin}) end end
function time.collecting() while true do collectgarbage() end end

function time.find() string.find(("a"):rep(50), ("a*"):rep(50) .. "b") end
function time.lazy_match() pcall(string.match, ("a"):rep(5000), ".-.-.-.-.-b") escape() end
function time.optional_match() string.match(("a"):rep(60), ("a?"):rep(60) .. ("a"):rep(60)) end
function time.balance() string.find(("("):rep(3e6), "%b()") end
function time.gmatch() for _ in ("a"):rep(5000):gmatch(".-.-.-.-b") do end end
function time.gsub() string.gsub(("a"):rep(1e6), "(b?)", ("%1"):rep(1e6)) end
function time.gsub_callback() string.gsub("a", ".", spin) end
function time.hot_find() for n = 1, 1e4 do string.find(("a"):rep(n // 300 * 100), "a*a*a*a*a*a*b") end end
function time.sort_order() table.sort({3, 2, 1}, spin) end
function time.sort_without_lua() table.sort(endless(rawlen)) end
function time.sort_long_strings()
  local strings, texts = {}, {("a"):rep(1e6) .. 1, ("a"):rep(1e6) .. 2}
  for i = 1, 3e5 do strings[i] = texts[i % 2 + 1] end
  table.sort(strings)
end
function time.move() table.move({}, 1, 1 << 60, 2) end
function time.insert() table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, nil) end
function time.concat() table.concat(setmetatable({}, {__index = table.concat}), "", 2, 1 << 60) end
function time.unpack()
  local text = ("a"):rep(4e6)
  table.unpack(setmetatable({}, {__index = setmetatable({}, {__index = function() return text:find "b" end})}), 1, 9e5)
end
function time.load_reader() load(spin) escape() end
function time.load_without_lua()
  local chunk = coroutine.wrap(function() coroutine.yield "--" while true do coroutine.yield "x" end end)
  load(chunk)
  escape()
end

function memory.array_part() local t = {} for i = 1, math.maxinteger do t[i] = i end end
function memory.hash_part() local t = {} for i = 1, math.maxinteger do t[-i] = i end end
function memory.linked_list() local list while true do list = {list} end end
function memory.closures() local f while true do local g = f; f = function() return g end end end
function memory.doubling_string() local s = "x" while true do s = s .. s end end
function memory.short_strings() local t = {} for i = 1, math.maxinteger do t[tostring(i)] = true end end
function memory.rep() return ("x"):rep(1e9) end
function memory.concat() return table.concat({("x"):rep(1e5):byte(1, 5e4)}, ("x"):rep(1e5)) end
function memory.gsub() return ("x"):rep(1e5):gsub(".", ("x"):rep(1e5)) end
function memory.pack() return string.pack("c1000000000", "") end
function memory.typed_array() return require "limb.array".new("f64", 1e9) end
function memory.typed_arrays() local list while true do list = {list, require "limb.array".new("u8", 1e5)} end end
function memory.wide_integers() local t, x = {}, require "limb.int".u1024(1) for i = 1, math.maxinteger do t[i] = x + i end end
function memory.coroutines() local list while true do list = {list, coroutine.create(spin)} end end
function memory.stack() local function deeper() return 1 + deeper() end deeper() end
function memory.chunks() local list while true do list = {list, load "return 1" or ("x"):rep(1e9)} end end
function memory.caught_errors()
  local list
  local function grow() while true do list = {list} end end
  for _ = 1, 200 do pcall(grow) end
  grow()
end

local kinds = {time = time, memory = memory}
local kind, name = ...
if name then
  kinds[kind][name]()
elseif kind then
  for each in pairs(kinds[kind]) do print(each) end
end
return kinds
