-- Makes inputs for the jobs. Each function takes a stream of random.lua, and gives a text.
local modules = require "modules"
local series = require "random".series

local documents = {}

local WORDS = {}
for word in ("the a river stone of and quickly North 42 3.5 trace guard it's naïve x_1 over under light end"):gmatch "%S+" do
  WORDS[#WORDS + 1] = word
end

local function words(random, most) return series(random:random(most), " ", function() return random:pick(WORDS) end) end
local function name(random) return random:pick { "id", "name", "size", "tags", "owner", "note", "x", "y" } .. random:random(4) end

local function number(random)
  return random:pick { "%d", "%d", "-%d", "%d.25", "%de3", "%d000000007" }:format(random:random(999))
end

function documents.prose(random)
  return series(25, "\n", function() return words(random, 14) .. random:pick { ".", ",", "", "!\n" } end)
end

local function inline_markup(random)
  return series(random:random(6), " ", function()
    return random:pick { "%s", "%s", "*%s*", "**%s**", "`%s`", "[%s](a.html)", "[%s][one]", "![%s](b.png)", "%s & <", "\\*%s" }:format(words(random, 3))
  end)
end

function documents.markdown(random)
  return series(12, "\n\n", function()
    local prefix = random:pick { "", "", "# ", "### ", "* ", "1. ", "> ", "    ", "> - " }
    return series(random:random(3), "\n", function() return prefix .. inline_markup(random) end) .. random:pick { "", "", "", "\n---", "\n===" }
  end) .. '\n\n[one]: one.html "One"\n'
end

local function nested(random, depth, syntax)
  local kind = depth > 0 and random:random(depth > 2 and 2 or 4) or 3
  if kind > 2 then return random:pick { number(random), '"' .. words(random, 3) .. '"', '"a\\tb\\"c"', "true", "false" } end
  local items = series(1 + random:random(4), ",\n", function(index)
    return (kind == 1 and syntax.key:format(name(random) .. "_" .. index) or "") .. nested(random, depth - 1, syntax)
  end)
  return (kind == 1 and "{ %s }" or syntax.list):format(items)
end

function documents.json(random) return nested(random, 4, { key = '"%s": ', list = "[ %s ]" }) end
function documents.lua_table(random) return nested(random, 4, { key = "%s = ", list = "{ %s }" }) end

local function element(random, depth)
  local tag = name(random)
  local content = depth > 0 and series(1 + random:random(3), "\n", function() return element(random, depth - 1) end) or words(random, 4)
  return ('<%s %s="%s">%s</%s>'):format(tag, name(random), words(random, 2), content, tag)
end

function documents.xml(random) return element(random, 3) end

function documents.numbers(random)
  return series(40, "\n", function() return series(4, ",", function() return number(random) end) end)
end

function documents.settings(random)
  return series(6, "\n", function(section)
    return ("[part%d]\n# %s\n"):format(section, words(random, 4)) .. series(8, "\n", function()
      return ("%s = %s"):format(name(random), random:pick { number(random), words(random, 3), "1, 2, 3", "0x1f", "true" })
    end)
  end)
end

function documents.template(random)
  return series(10, "\n", function()
    return random:pick {
      "# for i = 1, 9 do\n$(i * 2) %s\n# end", "# if count > 2 then\n%s $(title)\n# else\nnone\n# end", "%s $(title:upper()) $(count + 1)",
    }:format(words(random, 5))
  end)
end

function documents.command_lines(random)
  return series(12, "\n", function()
    return "input " .. series(random:random(5), " ", function()
      return random:pick { "-v", "-vv", "--size 12", "--size=7", "-I a", "--include b", "--pair x y", "--mode fast", "-q" }
    end)
  end)
end

function documents.lua_source(random)
  return modules.read(random:pick { "pl.Set", "pl.Map", "pl.OrderedMap", "pl.permute", "pl.operator", "pl.types", "pl.url", "luacheck.decoder", "luacheck.standards" })
end

return documents
