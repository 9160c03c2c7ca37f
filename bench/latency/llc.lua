-- usage: lua5.4 bench/latency/llc.lua KIND SIZE
-- What one more copy of the loop in a module costs `llc-19 -O2`. The guards have no snapshots, which favours LLVM.
local kind, steps = dofile("bench/latency/loops.lua").find(arg[1], arg[2])
local value_type, multiply, add = table.unpack(kind.llvm)

local HEAD = [[
define void @f@N(ptr %t, i64 %length, i64 %last, @T %first) {
entry:
  br label %step0
step0:
  %i = phi i64 [0, %entry], [%next, %step@N_STEPS]
  %s0 = phi @T [%first, %entry], [%s@N_STEPS, %step@N_STEPS]
]]
local STEP = [[
  %index@K = add i64 %i, @K
  %inside@K = icmp ult i64 %index@K, %length
  br i1 %inside@K, label %step@K, label %exit
step@K:
  %p@K = getelementptr @T, ptr %t, i64 %index@K
  %x@K = load @T, ptr %p@K, align 1
  %m@K = @MUL @T %s@BEFORE, %x@K
  %s@K = @ADD @T %m@K, %x@K
  store @T %s@K, ptr %p@K, align 1
]]
local TAIL = [[
  %next = add i64 %i, 1
  %more = icmp ne i64 %i, %last
  br i1 %more, label %step0, label %exit
exit:
  ret void
}
]]

---@param copies integer
---@return number microseconds the least of three runs
local function time_module(copies)
  local path = os.tmpname()
  local file = assert(io.open(path, "w"))
  local words = { T = value_type, MUL = multiply, ADD = add, N_STEPS = steps }
  local function write(template) file:write((template:gsub("@([%u_]+)", words))) end
  for copy = 1, copies do
    words.N = copy
    write(HEAD)
    for step = 1, steps do
      words.K, words.BEFORE = step, step - 1
      write(STEP)
    end
    write(TAIL)
  end
  file:close()
  local least = math.huge
  for _ = 1, 3 do
    local pipe <close> = assert(io.popen(("date +%%s%%N; llc-19 -O2 -mcpu=native -filetype=obj -o /dev/null %s && date +%%s%%N"):format(path)))
    local before, after = pipe:read("n", "n")
    least = math.min(least, (assert(after, "llc-19 failed") - before) / 1000)
  end
  os.remove(path)
  return least
end

local more = math.max(60 // steps, 1)
print(("reported %.1f"):format((time_module(1 + more) - time_module(1)) / more))
