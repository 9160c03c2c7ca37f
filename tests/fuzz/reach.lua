-- usage: lua5.4 reach.lua OBJECT_FOLDER
-- Lists the lines of the recorder with a branch that was never taken, from gcov's counts, and sums up.
local json = require "dkjson"

-- A header's lines, and a template's, appear once for each copy of their code.
local function add_line(lines, line)
  local counts = lines[line.line_number] or {}
  lines[line.line_number] = counts
  counts.runs = (counts.runs or 0) + line.count
  for index, branch in ipairs(line.branches) do counts[index] = (counts[index] or 0) + branch.count end
end

local function read_counts(folder)
  local files = {}
  local pipe <close> = assert(io.popen(("gcov --branch-probabilities --json-format --stdout '%s'/*.gcda"):format(folder)))
  for report in pipe:lines() do
    for _, file in ipairs(json.decode(report).files) do
      local name = file.file:match "src/jit/record/.*"
      for _, line in ipairs(name and file.lines or {}) do
        files[name] = files[name] or {}
        add_line(files[name], line)
      end
    end
  end
  return files
end

local total = { lines = 0, lines_run = 0, branches = 0, branches_taken = 0 }

local function report_line(name, number, text, counts)
  local taken = 0
  for _, count in ipairs(counts) do taken = taken + (count > 0 and 1 or 0) end
  total.lines, total.lines_run = total.lines + 1, total.lines_run + (counts.runs > 0 and 1 or 0)
  total.branches, total.branches_taken = total.branches + #counts, total.branches_taken + taken
  if counts.runs > 0 and taken == #counts then return end
  print(("%s:%d: %s: %s"):format(name, number, counts.runs == 0 and "never" or ("%d of %d"):format(taken, #counts), text:match "%S.*"))
end

local files, names = read_counts(arg[1]), {}
for name in pairs(files) do names[#names + 1] = name end
table.sort(names)
for _, name in ipairs(names) do
  local number = 0
  for text in io.lines(arg[0]:gsub("[^/]*$", "../../", 1) .. name) do
    number = number + 1
    if files[name][number] then report_line(name, number, text, files[name][number]) end
  end
end
assert(total.lines > 0, "there are no counts")
print(("%d of %d lines (%.1f%%), %d of %d branches (%.1f%%)"):format(total.lines_run, total.lines, 100 * total.lines_run / total.lines,
  total.branches_taken, total.branches, 100 * total.branches_taken / total.branches))
