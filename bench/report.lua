-- The benchmark's results as Markdown tables, as JSON and as a chart.
--
-- A speed is the peer's time over Limb's, so more is better. A memory ratio is Limb's peak over the peer's.
local report = {}

-- Beside other groups, a longer one shows only its mean.
local MOST_ROWS = 40

---@class Measure
---@field seconds number
---@field kilobytes integer
---@field reported? number a figure that the program printed

---@class Row
---@field name string "group/program"
---@field measures table<string, Measure> by engine

---@class Ratio
---@field speed number
---@field memory number

---@param row Row
---@param peer string
---@return Ratio?
local function ratio(row, peer)
  local own, other = row.measures.limb, row.measures[peer]
  return other and { speed = other.seconds / own.seconds, memory = own.kilobytes / other.kilobytes }
end

---@param rows Row[]
---@param peer string
---@return Ratio? geometric_mean
local function mean(rows, peer)
  local speed, memory, count = 0, 0, 0
  for _, row in ipairs(rows) do
    local one = ratio(row, peer)
    if one then speed, memory, count = speed + math.log(one.speed), memory + math.log(one.memory), count + 1 end
  end
  return count > 0 and { speed = math.exp(speed / count), memory = math.exp(memory / count) } or nil
end

---@param rows Row[]
---@return {name: string, [integer]: Row}[]
local function groups_of(rows)
  local groups = {}
  for _, row in ipairs(rows) do
    local name = row.name:match "^[^/]+"
    if #groups == 0 or groups[#groups].name ~= name then groups[#groups + 1] = { name = name } end
    table.insert(groups[#groups], row)
  end
  return groups
end

---@generic T
---@param items T[]
---@param describe fun(item: T): string?
---@param separator string
---@return string
local function join(items, describe, separator)
  local texts = {}
  for _, item in ipairs(items) do texts[#texts + 1] = describe(item) end
  return table.concat(texts, separator)
end

-- Columns are padded, so that the table reads well on a terminal too. The first is aligned left.
---@param lines string[][] the heading, then the body
---@return string
local function markdown(lines)
  local widths, rule = {}, {}
  for _, cells in ipairs(lines) do
    for column, cell in ipairs(cells) do widths[column] = math.max(widths[column] or 3, #cell) end
  end
  for column, width in ipairs(widths) do rule[column] = ("-"):rep(width - 1) .. (column == 1 and "-" or ":") end
  table.insert(lines, 2, rule)
  return join(lines, function(cells)
    local text = "|"
    for column, cell in ipairs(cells) do text = text .. (" %" .. (column == 1 and "-" or "") .. widths[column] .. "s |"):format(cell) end
    return text .. "\n"
  end, "")
end

---@param verdicts Verdict[]
---@return string
local function target_table(verdicts)
  local lines = { { "measure", "ratio", "target", "met", "in" } }
  for _, each in ipairs(verdicts) do
    lines[#lines + 1] = { each.name, ("%.2f"):format(each.value), each.bound, each.is_met and "yes" or "NO", each.worst or "" }
  end
  return markdown(lines)
end

---@param rows Row[]
---@param peers string[]
---@return string
local function program_table(rows, peers)
  local lines = { { "program", "ms", "MB", table.unpack(peers) } }
  local function add(cells, find, subject)
    for _, peer in ipairs(peers) do
      local one = find(subject, peer)
      cells[#cells + 1] = one and ("%.2fx (%.2f)"):format(one.speed, one.memory) or ""
    end
    lines[#lines + 1] = cells
  end
  local groups = groups_of(rows)
  for _, group in ipairs(groups) do
    for _, row in ipairs((#groups == 1 or #group <= MOST_ROWS) and group or {}) do
      local own = row.measures.limb
      add({ row.name, ("%.1f"):format(own.seconds * 1000), ("%.1f"):format(own.kilobytes / 1024) }, ratio, row)
    end
    local has_peers = next(group[1].measures, (next(group[1].measures))) ~= nil
    if #group > 2 and has_peers then add({ ("**%s, mean**"):format(group.name), "", "" }, mean, group) end
  end
  return markdown(lines)
end

---@param rows Row[]
---@param peers string[]
---@param verdicts Verdict[]
---@return string
function report.tables(rows, peers, verdicts)
  return (#verdicts > 0 and target_table(verdicts) .. "\n" or "")
    .. "Limb's time and peak memory, then its speed over each peer's (and its memory over the peer's):\n\n"
    .. program_table(rows, peers)
end

---@param rows Row[]
---@param peers string[]
---@param verdicts Verdict[]
---@return string
function report.json(rows, peers, verdicts)
  local function ratios(find, subject)
    return join(peers, function(peer)
      local one = find(subject, peer)
      return one and ('"%s":{"speed":%.3f,"memory":%.3f}'):format(peer, one.speed, one.memory)
    end, ",")
  end
  local programs = join(rows, function(row)
    local own = row.measures.limb
    return ('%q:{"seconds":%.6f,"kilobytes":%d,"against":{%s}}'):format(row.name, own.seconds, own.kilobytes,
      ratios(ratio, row))
  end, ",")
  local means = join(groups_of(rows), function(group) return ("%q:{%s}"):format(group.name, ratios(mean, group)) end, ",")
  local targets = join(verdicts, function(each)
    return ('%q:{"ratio":%.3f,"target":%q,"met":%s}'):format(each.name, each.value, each.bound, each.is_met)
  end, ",")
  return ('{"programs":{%s},"geometric_means":{%s},"targets":{%s}}\n'):format(programs, means, targets)
end

-- One bar a program, on a logarithmic axis, against the fastest kind of peer that ran it. Of a longer run,
-- it shows the whole programs.
---@param all_rows Row[]
---@return string
function report.chart(all_rows)
  local rows = {}
  for _, row in ipairs(all_rows) do
    if ({ outside = true, lua = true, large = true, native = true, stored = true, ffi = true })[row.name:match "^[^/]+"] then rows[#rows + 1] = row end
  end
  if #rows == 0 then rows = all_rows end
  local LEFT, OCTAVE, PITCH, TOP, OCTAVES = 170, 80, 20, 56, 3
  local function position(speed) return LEFT + (math.max(-OCTAVES, math.min(OCTAVES, math.log(speed, 2))) + OCTAVES) * OCTAVE end
  local parts, bottom = {}, TOP + #rows * PITCH
  local function add(format, ...) parts[#parts + 1] = format:format(...) end
  add('<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">',
    LEFT + 2 * OCTAVES * OCTAVE + 110, bottom + 12)
  add('<rect width="100%%" height="100%%" fill="white"/>')
  add('<text x="%d" y="20" font-size="14">Limb\'s speed over its peer\'s (right is faster)</text>', LEFT)
  for octave = -OCTAVES, OCTAVES do
    local x = position(2 ^ octave)
    add('<path d="M%.0f %dV%d" stroke="%s"/>', x, TOP - 6, bottom, octave == 0 and "#333" or "#ddd")
    add('<text x="%.0f" y="%d" text-anchor="middle">%gx</text>', x, TOP - 12, 2 ^ octave)
  end
  for index, row in ipairs(rows) do
    local y = TOP + (index - 1) * PITCH
    local peer = row.measures.c and "c" or row.measures.luajit and "luajit" or "lua5.4"
    local one = ratio(row, peer)
    add('<text x="%d" y="%d" text-anchor="end">%s</text>', LEFT - 10, y + 12, (row.name:gsub("[<&]", "?")))
    if one then
      local from, to = position(math.min(one.speed, 1)), position(math.max(one.speed, 1))
      add('<rect x="%.1f" y="%d" width="%.1f" height="14" fill="%s"/>', from, y + 1, to - from,
        one.speed >= 1 and "#2b7bba" or "#d9822b")
      add('<text x="%.0f" y="%d">%.2fx %s</text>', to + 6, y + 12, one.speed, peer)
    end
  end
  add "</svg>\n"
  return table.concat(parts, "\n")
end

return report
