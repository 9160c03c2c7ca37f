-- Checks that the folders of src include each other in one direction, and that none is crowded.
-- usage: limb includes.lua ROOT

local root = assert(arg[1], "usage: limb includes.lua ROOT")

local MOST_FILES = 32

-- What each folder may include besides itself. The longest name that fits a file gives its row. "include" stands for
-- the public headers.
---@type table<string, string[]>
local MAY_INCLUDE = {
  ["support"] = {},
  ["dag"] = { "support" },
  ["legalize"] = { "support", "dag" },
  ["isel/common"] = { "support", "dag", "legalize" },
  ["isel/common/target.h"] = { "support", "dag", "legalize", "isel/common", "isel/x64/target.h" },
  ["isel/x64"] = { "support", "dag", "legalize", "isel/common" },
  ["vm/numeric/machine"] = { "support" },
  ["jit"] = { "include", "support", "dag", "legalize", "isel/common", "vm" },
  ["cli"] = { "include" },
  ["limbc"] = { "include", "vm" },
  ["no_compiler.cpp"] = { "vm" },
}

-- The VM's folders from the bottom up. Each may include support, the public headers and the folders before it.
--
-- A header never includes upward. A .cpp file may include the headers listed with its folder, because a language
-- runtime has cycles that no order removes: storing in a table can raise an error, raising one runs a Lua function,
-- and that makes tables.
---@type { [1]: string, upward: string[]? }[]
local VM_FOLDERS = {
  -- To raise errors, and to make room for a userdata's finalizer.
  { "vm/object", upward = { "vm/exec/error.h", "vm/gc/collector.h" } },
  -- A binary chunk is read through the parser's input and its table of strings, and written with a table on the stack.
  { "vm/bytecode", upward = { "vm/table/table.h", "vm/exec/stack.h", "vm/exec/error.h", "vm/parse/input.h", "vm/parse/symbols.h" } },
  -- To raise errors, invalidate compiled code, register finalizers, and reach the shapes that the collector holds.
  { "vm/table", upward = { "vm/exec/error.h", "vm/exec/compiler.h", "vm/gc/collector.h", "vm/gc/collector_state.h" } },
  -- To mark and free threads, call finalizers, and tell the caches and the compiler what has died.
  { "vm/gc", upward = { "vm/cache/field_cache.h", "vm/cache/instruction.h", "vm/limits/limits.h",
                        "vm/exec/compiler.h", "vm/exec/stack.h", "vm/exec/thread.h" } },
  { "vm/cache" },
  -- A hook runs on the thread's stack, and may yield.
  { "vm/debug", upward = { "vm/exec/coroutine.h", "vm/exec/thread.h" } },
  -- To raise the error that stops a script.
  { "vm/limits", upward = { "vm/exec/error.h", "vm/exec/stack.h", "vm/exec/thread.h" } },
  { "vm/exec" },
  { "vm/interp" },
  { "vm/parse" },
  { "vm/api" },
  { "vm/numeric" },
  { "vm/ffi" },
  { "vm/lib" },
}

---@type table<string, string[]>
local upward_of = {}
local below = { "include", "support" }
for _, folder in ipairs(VM_FOLDERS) do
  MAY_INCLUDE[folder[1]] = { table.unpack(below) }
  upward_of[folder[1]] = folder.upward
  below[#below + 1] = folder[1]
end

---@param path string
---@return string? folder nil at the top
local function folder_of(path) return path:match("^(.*)/") end

---@param path string
---@param places string[] files and folders
---@return boolean
local function is_within(path, places)
  for _, place in ipairs(places) do
    if path == place or path:sub(1, #place + 1) == place .. "/" then return true end
  end
  return false
end

---@param path string?
---@return string? row a key of MAY_INCLUDE
local function row_of(path)
  while path and not MAY_INCLUDE[path] do path = folder_of(path) end
  return path
end

---@param file string
---@param header string
---@return boolean
local function may_include(file, header)
  local row = row_of(file)
  if not row or header:find("..", 1, true) then return false end
  return is_within(header, { row }) or is_within(header, MAY_INCLUDE[row])
    or file:match("%.cpp$") ~= nil and is_within(header, upward_of[row] or {})
end

---@param folder string
---@return string[] paths relative to the folder
local function files_under(folder)
  local quoted = "'" .. folder:gsub("'", [['\'']]) .. "'"
  local listing <close> = assert(io.popen("find " .. quoted .. " -type f -printf '%P\\n'"))
  local paths = {}
  for path in listing:lines() do paths[#paths + 1] = path end
  assert(#paths > 0, "no files in " .. folder)
  return paths
end

local sources = files_under(root .. "/src")

-- From what an #include spells to the name that the tables use.
---@type table<string, string>
local project_headers = {}
for _, path in ipairs(sources) do project_headers[path] = path end
for _, path in ipairs(files_under(root .. "/include")) do project_headers[path] = "include/" .. path end

---@param file string
---@return string[] headers all but the system's
local function headers_of(file)
  local headers = {}
  for line in io.lines(root .. "/src/" .. file) do
    local opening, name = line:match('^%s*#%s*include%s*(["<])(.-)[">]')
    if opening == '"' or project_headers[name] then headers[#headers + 1] = project_headers[name] or name end
  end
  return headers
end

---@type string[]
local faults = {}
---@type table<string, integer>
local file_counts = {}
for _, file in ipairs(sources) do
  local folder = folder_of(file) or "."
  file_counts[folder] = (file_counts[folder] or 0) + 1
  for _, header in ipairs(headers_of(file)) do
    if not may_include(file, header) then faults[#faults + 1] = ("src/%s may not include %s"):format(file, header) end
  end
end
for folder, count in pairs(file_counts) do
  if count > MOST_FILES then
    faults[#faults + 1] = ("src/%s holds %d files, more than %d"):format(folder, count, MOST_FILES)
  end
end

table.sort(faults)
for _, fault in ipairs(faults) do print(fault) end
os.exit(#faults == 0)
