-- The io, os and package libraries, on temporary files.
local path = os.tmpname()

local function write(text) assert(assert(io.open(path, "w")):write(text)):close() end
local function failure(...)
  local succeeded, problem = pcall(...)
  assert(not succeeded)
  return problem
end

do
  local long = ("x\0"):rep(3000)
  write("12 0x1F -.5e1 7z\n" .. long .. "\nlast")
  local file <close> = assert(io.open(path))
  local first, second, third, fourth, fifth = file:read("n", "n", "n", "n", "n")
  assert(first == 12 and second == 31 and third == -5.0 and fourth == 7 and fifth == nil)
  assert(file:read "L" == "z\n" and file:read() == long and file:read(0) == "" and file:read(1 << 20) == "last")
  assert(file:read(0) == nil and file:read "l" == nil and file:read "a" == "")
  assert(file:seek("set", 3) == 3 and file:read(4) == "0x1F" and file:seek() == 7)
  assert(select(3, file:write "x") == 9)
end

do
  write "ab\ncd\n"
  local step, _, _, file = io.lines(path, 1, "l")
  assert(table.concat { step() } == "ab" and table.concat { step() } == "cd" and step() == nil)
  assert(io.type(file) == "closed file" and failure(step) == "file is already closed")
  assert(failure(file.read, file) == "attempt to use a closed file" and io.type(0) == nil)
end

do
  io.output(path):write(1, " ", 2.5, " ", 3.0, " ", "x")
  io.close()
  assert(failure(io.write, "x") == "default output file is closed")
  io.output(io.stdout)
  assert(io.input(path):read "a" == "1 2.5 3 x")
  io.input():close()
  assert(select(2, io.stdout:close()) == "cannot close standard file")
  assert(failure(io.open, path, "rw"):find "invalid mode")
end

do
  local pipe = assert(io.popen "echo out; exit 3")
  assert(pipe:read "a" == "out\n" and table.concat({ select(2, pipe:close()) }, " ") == "exit 3")
  assert(os.execute "true" and select(2, os.execute "kill -9 $$") == "signal")
end

do
  write "return { name = ..., path = select(2, ...) }"
  local saved = package.path
  package.path = "/no/such/?.lua;" .. path
  local module, where = require "some.module"
  assert(module.name == "some.module" and module.path == path and where == path and require "some.module" == module)
  write "return +"
  assert(failure(require, "broken"):find "^error loading module 'broken' from file")
  package.path = saved
  assert(select(2, package.searchpath("a.b", "/no/?;/no/?.x")) == "no file '/no/a/b'\n\tno file '/no/a/b.x'")
  assert(select(3, package.loadlib(path, "f")) == "open")
end

do
  local date = { year = 2023, month = 14, day = 0 }
  assert(os.date("%F", os.time(date)) == "2024-01-31" and date.month == 1 and date.yday == 31)
  assert(os.date("!%Y-%m-%d %H:%M:%S %Ey", 86399) == "1970-01-01 23:59:59 70" and os.date("!*t", 0).wday == 5)
  assert(failure(os.date, "%Ez"):find "invalid conversion specifier '%%Ez'")
  assert(failure(os.time, { year = 2000 }) == "field 'month' missing in date table")
end

assert(os.remove(path))
assert(select(2, io.open(path)) == path .. ": No such file or directory")
assert(select(2, loadfile(path)):find "^cannot open " and select(2, loadfile "/"):find "^cannot read /")
