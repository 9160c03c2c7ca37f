-- Modules that Debian built for its Lua 5.4 load from the default paths, and work in loops hot enough to be compiled.
local ROUNDS = 300

do
  local lpeg = require "lpeg"
  local number = lpeg.R "09" ^ 1 / tonumber
  local sum = lpeg.P {
    "sum",
    sum = lpeg.Cf(lpeg.V "term" * ("+" * lpeg.V "term") ^ 0, function(left, right) return left + right end),
    term = number + "(" * lpeg.V "sum" * ")",
  }
  local shout = lpeg.Cs((lpeg.R "az" / string.upper + 1) ^ 0)
  for round = 1, ROUNDS do
    assert(sum:match(("%d+(2+3)+4"):format(round)) == round + 9)
    assert(shout:match(("ab "):rep(round * 3)) == ("AB "):rep(round * 3))
  end
  assert(require "re".gsub("hello", "[aeiou]", ".") == "h.ll.")
end

do
  local cjson = require "cjson"
  for round = 1, ROUNDS do
    local copy = cjson.decode(cjson.encode { round = round, list = { 1.5, "two\n", true, cjson.null } })
    assert(copy.round == round and #copy.list == 4 and copy.list[2] == "two\n" and copy.list[4] == cjson.null)
    assert(select(2, pcall(cjson.decode, "{")):find "Expected object key")
  end
end

do
  local lfs = require "lfs"
  local folder = os.tmpname()
  assert(os.remove(folder) and lfs.mkdir(folder))
  local file = assert(io.open(folder .. "/data", "w"))
  assert(lfs.lock(file, "w")) -- reads the luaL_Stream
  assert(file:write "12345"):close()
  local names = {}
  for name in lfs.dir(folder) do names[#names + 1] = name end
  table.sort(names)
  assert(table.concat(names, " ") == ". .. data" and lfs.attributes(folder .. "/data", "size") == 5)
  assert(os.remove(folder .. "/data") and lfs.rmdir(folder))
end

do
  local socket = require "socket"
  local server = assert(socket.bind("127.0.0.1", 0))
  local _, port = server:getsockname()
  local client = assert(socket.connect("127.0.0.1", port))
  local peer = assert(server:accept())
  peer:settimeout(30)
  for round = 1, ROUNDS do
    local line = ("x"):rep(round * 10)
    assert(client:send(line .. "\n"))
    assert(peer:receive() == line)
  end
  client:close()
  assert(select(2, peer:receive()) == "closed")
  assert(require "mime".b64 "limb" == "bGltYg==")
end

do
  local List, class, pretty = require "pl.List", require "pl.class", require "pl.pretty"
  local stringx, tablex, template = require "pl.stringx", require "pl.tablex", require "pl.template"
  local Animal = class()
  function Animal:_init(legs) self.legs = legs end
  local Dog = class(Animal)
  for round = 1, ROUNDS do
    assert(List.range(1, round):map(function(item) return item * 2 end):reduce "+" == round * (round + 1))
    local data = { round, name = "a\"b", nested = { true } }
    assert(tablex.deepcompare(pretty.read(pretty.write(data)), data))
    assert(stringx.split(" a  b " .. round):join "," == "a,b," .. round)
    assert(template.substitute("$(n + 1)", { n = round }) == tostring(round + 1))
    assert(Dog(round):is_a(Animal) and Dog(round).legs == round)
  end
end
