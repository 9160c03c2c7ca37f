-- Finds the source of Debian's Lua modules, and of the project's own scripts, as in `bench.lua.json`.
local modules = {}

-- Debian packages some for older versions only, though they run on 5.4.
local FOLDERS = { "/usr/share/lua/5.4", "/usr/share/lua/5.3", "/usr/share/lua/5.1", debug.getinfo(1, "S").source:match "^@(.-)[^/]*$" .. "../.." }
local PATH = table.concat(FOLDERS, "/?.lua;") .. "/?.lua;" .. table.concat(FOLDERS, "/?/init.lua;") .. "/?/init.lua"

-- These outlive confinement, and can only read.
local search_path, lines = package.searchpath, io.lines

function modules.read(name)
  local path = search_path(name, PATH)
  if not path then return nil end
  for source in lines(path, "a") do return source end
end

return modules
