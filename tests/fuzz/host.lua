-- Runs a job of jobs.lua on some documents, confined, with edits made to the modules as they are loaded.
--
-- An edit is { module, first byte, last byte, new text }. Those of one module do not overlap.
local confinement = require "confinement"
local jobs = require "jobs"
local modules = require "modules"

local host = {}

function host.apply(source, name, edits)
  local own = {}
  for _, edit in ipairs(edits) do own[#own + 1] = edit[1] == name and edit or nil end
  table.sort(own, function(left, right) return left[2] > right[2] end)
  for _, edit in ipairs(own) do source = source:sub(1, edit[2] - 1) .. edit[4] .. source:sub(edit[3] + 1) end
  return source
end

-- An error ends only the work on one document. Its message is part of the result.
function host.run(name, documents, edits)
  local output, write, concat = io.stdout, io.stdout.write, table.concat
  local function emit(...) write(output, (concat({ ... }):gsub("%-nan", "nan"))) end
  confinement.enter(emit, function(module)
    local source = modules.read(module)
    return source and host.apply(source, module, edits or {})
  end)
  arg = { [0] = name } -- a mutant that loses a local of this name would read the options, which differ from run to run
  local process = jobs[name].start()
  for index, document in ipairs(documents) do
    local is_done, problem = pcall(process, document)
    if not is_done then print("\nerror in document", index, problem) end
  end
end

return host
