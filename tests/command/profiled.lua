-- Spends its time in one known way, which the argument names. The tests know these lines by their numbers.
local function arithmetic(x, t)
  for _ = 1, 1e5 do x = (x * 31 + t[x % 2 + 1]) % 1009 end
  return x
end

local text = ("a"):rep(1e5)
local kept = {}
local work = {}
function work.lua() arithmetic(1, {1, 2}) end
function work.c() return (text:find "[bc]") end
function work.gc() kept[#kept + 1] = {} collectgarbage() end
function work.errors() pcall(table.sort, {1, 2}, error) pcall(coroutine.wrap(error)) end
work.odd_name = load("local x = 0 for i = 1, 1e5 do x = x ~ i end", "=<b>&'\";\n\xff\xef\xbf\xbe\u{e9}")

local chosen = work[...]
while os.clock() < 0.12 do
  for _ = 1, 50 do chosen() end
end
