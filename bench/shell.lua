-- Files and commands, for the benchmark's scripts.
local shell = {}

---@param message string
function shell.fail(message)
  io.stderr:write("bench: ", message, "\n")
  os.exit(1)
end

---@param word string
---@return string
function shell.quote(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

---@param path string
---@return string?
function shell.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---@param path string
---@param text string
function shell.write(path, text)
  local file <close>, problem = io.open(path, "wb")
  if not file then return shell.fail(problem) end
  file:write(text)
end

---@param command string
---@return string output
---@return integer status
function shell.run(command)
  local pipe = assert(io.popen(command))
  local output = pipe:read "a"
  return output, select(3, pipe:close())
end

---@param path string
---@return string
function shell.absolute(path) return (shell.run("realpath -m -- " .. shell.quote(path)):gsub("\n$", "")) end

return shell
