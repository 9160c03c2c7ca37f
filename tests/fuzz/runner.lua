-- Runs Lua source in a process of its own, so that a crash or a hang is an outcome like any other.
local runner = {}

function runner.quote(word) return "'" .. word:gsub("'", "'\\''") .. "'" end

function runner.write_file(path, text) assert(assert(io.open(path, "wb")):write(text)):close() end

function runner.read_file(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

runner.LUA = runner.quote(os.getenv "LUA" or "lua5.4") .. " -E"
runner.FOLDER = io.popen("realpath " .. runner.quote(debug.getinfo(1, "S").source:match "^@(.-)[^/]*$" .. ".")):read "l"

function runner.host_cpu_level()
  local pipe <close> = assert(io.popen(runner.quote(runner.FOLDER .. "/../cpu_level.sh")))
  return assert(pipe:read "n")
end

-- Takes the statistics out of what Limb printed.
local function split_statistics(output)
  local statistics = {}
  return output:gsub('{"traces":[^\n]*\n', function(line)
    for name, value in line:gmatch '"([%w_]+)":(%d+)' do statistics[name] = tonumber(value) end
    return ""
  end), statistics
end

local SIGKILL = 9 -- what the kernel sends at the limit of CPU time

local function ending_of(output, how, status)
  if output:find("limb: passed the limit of work", 1, true) then return "passed the limit of work" end
  if how == "signal" and status == SIGKILL then return "passed the limit of CPU time" end
  if how == "signal" or status > 1 or output:find "Sanitizer" then return "crashed" end
  return status == 0 and "finished" or "raised an error"
end

local source_file = setmetatable({ path = os.tmpname() }, { __gc = function(file) os.remove(file.path) end })

-- The source comes on standard input, to have one name in messages. The outcome has its `ending`, its `statistics`,
-- and a `text` of all that it printed and its status.
function runner.run(command, source, cpu_seconds)
  runner.write_file(source_file.path, source)
  local pipe = assert(io.popen(("ulimit -c 0; ulimit -t %d; exec env %s - <%s 2>&1"):format(cpu_seconds, command, source_file.path)))
  local output, statistics = split_statistics(pipe:read "a")
  local _, how, status = pipe:close()
  return {
    ending = ending_of(output, how, status), statistics = statistics,
    text = ("%s(%s %d)"):format(output:gsub("^%S+: ", ""):gsub("stack traceback:.*", ""), how, status),
  }
end

-- Compiled code counts a unit for each trace that it enters, and under stress each instruction may have its own.
function runner.most_work_for(interpreted_work) return 200 * interpreted_work + 1000000 end

function runner.has_ended(outcome) return outcome.ending == "finished" or outcome.ending == "raised an error" end

return runner
