-- Short, real jobs for other people's libraries, and the project's own programs.
--
-- `start()` loads the modules, and gives a function that works on one document and prints. `input` names a function of
-- documents.lua, and `count` says how many documents a run has. What a job prints does not depend on the order of `pairs`.
local jobs = {}

local function by_text(left, right) return tostring(left) < tostring(right) end

local function dump(value, depth)
  if type(value) ~= "table" or depth == 0 then return tostring(value) end
  local parts = {}
  for key, item in pairs(value) do parts[#parts + 1] = tostring(key) .. "=" .. dump(item, (depth or 8) - 1) end
  table.sort(parts, by_text)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function job(name, input, count, start) jobs[name] = { input = input, count = count, start = start } end

job("luacheck", "lua_source", 2, function()
  local luacheck = require "luacheck"
  return function(source)
    for _, warning in ipairs(luacheck.check_strings({ source }, { std = "none", max_cyclomatic_complexity = 2 })[1]) do
      print(warning.line, warning.column, warning.code, luacheck.get_message(warning))
    end
  end
end)

job("ldoc", "lua_source", 3, function()
  local lexer = require "ldoc.lexer"
  return function(source)
    for kind, token in lexer.lua(source, {}, {}) do io.write(kind, " ", tostring(token), "|") end
  end
end)

job("markdown", "markdown", 4, function()
  -- It was written for Lua 5.1.
  require "pl.compat"
  unpack, math.mod, string.gfind, table.getn = table.unpack, math.fmod, string.gmatch, rawlen
  setfenv, getfenv = require "pl.compat".setfenv, require "pl.compat".getfenv
  local markdown = require "markdown"
  return function(text) print(markdown(text)) end
end)

job("dkjson", "json", 6, function()
  local json = require "dkjson"
  return function(text)
    local value, position, problem = json.decode(text)
    print(position, problem, dump(value), #json.encode(value, { indent = true }), dump(json.decode(json.encode(value))))
  end
end)

job("messagepack", "json", 6, function()
  local json, pack = require "dkjson", require "MessagePack"
  return function(text)
    local packed = pack.pack((json.decode(text)))
    print(#packed, dump(pack.unpack(packed)))
  end
end)

job("inspect", "lua_table", 5, function()
  local inspect = require "inspect"
  return function(text) print(inspect(assert(load("return " .. text, "=document", "t", {}))())) end
end)

job("argparse", "command_lines", 2, function()
  local parser = require "argparse"("tool", "Does things.")
  parser:argument("input", "What to read.")
  parser:flag("-v --verbose", "Say more."):count "*"
  parser:flag("-q --quiet"):count "*"
  parser:option("-s --size", "How large.", "3"):convert(tonumber)
  parser:option("-I --include"):count "*"
  parser:option("--pair"):args(2)
  parser:option("--mode"):choices { "fast", "slow" }
  return function(text)
    for line in text:gmatch "[^\n]+" do
      local words = {}
      for word in line:gmatch "%S+" do words[#words + 1] = word end
      print(dump { parser:pparse(words) })
    end
    print(parser:get_help())
  end
end)

job("basexx", "prose", 2, function()
  local basexx = require "basexx"
  return function(text)
    for _, code in ipairs { "hex", "base32", "crockford", "base64", "z85" } do
      local encoded = basexx["to_" .. code](text:sub(1, 240))
      print(encoded, basexx["from_" .. code](encoded))
    end
  end
end)

job("binaryheap", "numbers", 4, function()
  local heaps = require "binaryheap"
  return function(text)
    local heap, count = heaps.minUnique(), 0
    for word in text:gmatch "[^,\n]+" do
      count = count + 1
      heap:insert(tonumber(word), count)
      if count % 5 == 0 then heap:update(count - 2, count / 2) end
      if count % 7 == 0 then heap:remove(count - 6) end
    end
    for _ = 1, heap:size() do io.write(tostring(heap:pop()), " ") end
  end
end)

job("penlight_pretty", "lua_table", 4, function()
  local pretty, tablex = require "pl.pretty", require "pl.tablex"
  return function(text)
    local value = assert(pretty.read(text))
    local copy = pretty.read(pretty.write(tablex.deepcopy(value)))
    print(dump(copy), tablex.deepcompare(value, copy), tablex.size(value))
  end
end)

job("penlight_lexer", "lua_source", 2, function()
  local lexer = require "pl.lexer"
  return function(source)
    for kind, token in lexer.lua(source) do io.write(kind, " ", tostring(token), "|") end
  end
end)

job("penlight_xml", "xml", 4, function()
  local xml = require "pl.xml"
  return function(text)
    local document = assert(xml.parse(text, false, true))
    xml.walk(document, true, function(tag, node) io.write(tag, dump(node.attr)) end)
    print(xml.tostring(document, "", " "), xml.compare(document, xml.clone(document)), #document:get_elements_with_name "id1")
  end
end)

job("penlight_strings", "prose", 4, function()
  local stringx, List, seq = require "pl.stringx", require "pl.List", require "pl.seq"
  return function(text)
    local words = stringx.split(text)
    print(stringx.fill(text, 50), stringx.count(text, "e"), stringx.indent(stringx.title(text), 2), dump(seq.count_map(words)))
    print(words:map(stringx.strip, ".,!"):filter(stringx.isalpha):sorted():slice(3, 40):reverse():join "+")
    for line in List(stringx.splitlines(text)):iter() do print(stringx.center(stringx.shorten(line, 30), 40), stringx.rpartition(line, " ")) end
  end
end)

job("penlight_numbers", "numbers", 3, function()
  local array2d, tablex, stringx = require "pl.array2d", require "pl.tablex", require "pl.stringx"
  local comprehension, permute = require "pl.comprehension".new(), require "pl.permute"
  return function(text)
    local rows = tablex.imap(function(line) return stringx.split(line, ","):map(tonumber) end, stringx.splitlines(text))
    print(dump(array2d.reduce_rows("+", rows)), dump(array2d.reduce_cols(math.max, array2d.map("*", rows, 3))))
    print(comprehension "sum(x * 2 for x if x % 2 == 0)"(array2d.flatten(rows)), dump(array2d.slice(rows, 2, 2, 9, 3)))
    for order in permute.order_iter(rows[1]) do io.write(tostring(tablex.reduce("-", order)), " ") end
  end
end)

job("penlight_config", "settings", 5, function()
  local config, stringio = require "pl.config", require "pl.stringio"
  return function(text) print(dump(config.read(stringio.open(text)))) end
end)

job("penlight_template", "template", 8, function()
  local template = require "pl.template"
  return function(text) print(template.substitute(text, { count = #text % 5, title = "rows" })) end
end)

-- A script runs as it is loaded, so it has no documents. Benchmarks take a scale.
local function script(folder, names, scale)
  for name in names:gmatch "%S+" do
    job(name, nil, 0, function()
      arg = { [0] = name, scale }
      require(folder .. name)
    end)
  end
end

script("bench.lua.", "closures coroutines entities json nbody parser text", "0.01")
script("tests.cases.", "div_mod_signs for_loop_edges metatable_changes number_keys sunk_allocations table_aliasing yield_across")

return jobs
