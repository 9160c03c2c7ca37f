-- The benchmark's results as a table, as JSON and as a chart.
--
-- A speed is the peer's time over Limb's, so more is better. A memory ratio is Limb's peak over the peer's.
local report = {}

---@class Measure
---@field seconds number
---@field kilobytes integer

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

---@param rows Row[]
---@param peers string[]
---@return string
function report.table(rows, peers)
  local function line(name, own, cell)
    return ("%-22s%16s%s\n"):format(name, own, join(peers, function(peer) return ("%16s"):format(cell(peer)) end, ""))
  end
  local function show(one) return one and ("%.2fx (%.2f)"):format(one.speed, one.memory) or "-" end
  local text = "Limb's speed over each peer's (and its peak memory over the peer's)\n"
    .. line("program", "limb", function(peer) return peer end)
  for _, group in ipairs(groups_of(rows)) do
    for _, row in ipairs(group) do
      local own = ("%.2f s %4d MB"):format(row.measures.limb.seconds, row.measures.limb.kilobytes // 1024)
      text = text .. line(row.name, own, function(peer) return show(ratio(row, peer)) end)
    end
    if #group > 1 then text = text .. line("  geometric mean", "", function(peer) return show(mean(group, peer)) end) end
  end
  return text
end

---@param rows Row[]
---@param peers string[]
---@return string
function report.json(rows, peers)
  local function ratios(find, subject)
    return join(peers, function(peer)
      local one = find(subject, peer)
      return one and ('"%s":{"speed":%.3f,"memory":%.3f}'):format(peer, one.speed, one.memory)
    end, ",")
  end
  local programs = join(rows, function(row)
    local own = row.measures.limb
    return ('%q:{"seconds":%.2f,"kilobytes":%d,"against":{%s}}'):format(row.name, own.seconds, own.kilobytes,
      ratios(ratio, row))
  end, ",")
  local means = join(groups_of(rows), function(group) return ("%q:{%s}"):format(group.name, ratios(mean, group)) end, ",")
  return ('{"programs":{%s},"geometric_means":{%s}}\n'):format(programs, means)
end

-- One bar a program, on a logarithmic axis, against the fastest kind of peer that ran it.
---@param rows Row[]
---@return string
function report.chart(rows)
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
