-- Small changes to Lua source, at the level of its tokens, and to the documents that it reads.
local mutation = {}

local function match_long_bracket(source, at)
  local equals = source:match("^%[(=*)%[", at)
  return equals and select(2, source:find("]" .. equals .. "]", at, true))
end

local function match_quoted(source, at)
  local stops = "[\\" .. source:sub(at, at) .. "]"
  at = source:find(stops, at + 1)
  while source:sub(at, at) == "\\" do at = source:find(stops, at + 2) end
  return at
end

local SHORT_TOKENS = {
  { "name", "^[%a_][%w_]*" }, { "number", "^%d[%d.]*[eE][-+]%d+" }, { "number", "^%.?%d[%w.]*" }, { "symbol", "^%.%.?%.?" },
  { "symbol", "^[<>=~]=" }, { "symbol", "^<<" }, { "symbol", "^>>" }, { "symbol", "^//" }, { "symbol", "^::" }, { "symbol", "^." },
}

local KEYWORDS = {}
for word in ("and break do else elseif end false for function goto if in local nil not or repeat return then true until while"):gmatch "%a+" do
  KEYWORDS[word] = true
end

-- Gives the kind of the token at `at`, and where it ends.
local function scan(source, at)
  if source:find("^%-%-", at) then return "comment", match_long_bracket(source, at + 2) or source:find("\n", at) or #source end
  if source:find("^['\"]", at) then return "string", match_quoted(source, at) end
  local last = match_long_bracket(source, at)
  if last then return "string", last end
  for _, token in ipairs(SHORT_TOKENS) do
    local text = source:match(token[2], at)
    if text then return KEYWORDS[text] and "keyword" or token[1], at + #text - 1 end
  end
end

function mutation.tokenize(source)
  local tokens, line, counted, at = {}, 1, 1, source:find "%S"
  while at do
    local kind, last = scan(source, at)
    line, counted = line + select(2, source:sub(counted, at):gsub("\n", "")), at
    if kind ~= "comment" then tokens[#tokens + 1] = { kind = kind, first = at, last = last, line = line, text = source:sub(at, last) } end
    at = source:find("%S", last + 1)
  end
  return tokens
end

local RELATIVES = {}
for family in ("+ - * // % /|< <= > >=|== ~=|and or|true false nil|& ~ << >>|pairs ipairs|min max|floor ceil|insert remove|find match"):gmatch "[^|]+" do
  local members = {}
  for member in family:gmatch "%S+" do members[#members + 1], RELATIVES[member] = member, members end
end

local function neighbour(random, tokens, index)
  local other = tokens[index + random:random(61) - 31]
  return other and other.kind == tokens[index].kind and other.text
end

local function changed_token(random, tokens, index)
  local token = tokens[index]
  if RELATIVES[token.text] then return random:pick(RELATIVES[token.text]) end
  if token.kind == "number" then
    return random:pick { "(%s + 1)", "(%s - 1)", "(%s + 0.0)", "(%s * 2)", "(-%s)", "(%s + 0.5)", "0", "math.maxinteger" }:format(token.text)
  end
  if token.text == "if" or token.text == "elseif" then return token.text .. random:pick { " not", " math.random(9) > 1 and", " math.random(9) == 1 or" } end
  if token.text == "not" then return "" end
  return (token.kind == "name" or token.kind == "string") and neighbour(random, tokens, index)
end

local NESTING = {
  ["("] = 1, ["{"] = 1, ["["] = 1, ["do"] = 1, ["if"] = 1, ["function"] = 1, ["repeat"] = 1,
  [")"] = -1, ["}"] = -1, ["]"] = -1, ["end"] = -1, ["until"] = -1,
}

-- The first token from `index` on, outside any nesting that starts there, for which `is_last(index)` holds.
local function find_outside(tokens, index, is_last)
  local depth = 0
  for at = index, #tokens do
    depth = depth + (NESTING[tokens[at].text] or 0)
    if depth < 0 then return nil end
    if depth == 0 and is_last(at) then return at end
  end
end

-- A guess, from the layout. A wrong one gives a syntax error, and the edit is then dropped.
local function statement_at(tokens, index)
  if not tokens[index] or index > 1 and tokens[index - 1].line == tokens[index].line then return nil end
  return find_outside(tokens, index, function(at) return at == #tokens or tokens[at + 1].line > tokens[at].line end)
end

local function text_of(source, tokens, first, last) return source:sub(tokens[first].first, tokens[last].last) end

-- Those that happen on some passes only leave the program alive, and make side traces.
local REWRITES = {
  "", "@ ; @", "if math.random(8) > 1 then @ end", "if math.random(60) > 1 then @ end", "for _ = 1, math.random(3) do @ end",
  "pcall(function() @ end)", "repeat @ until true", "coroutine.wrap(function() @ end)()", "do if math.random(30) == 1 then goto over end do @ end ::over:: end",
}

-- Each gives the last token that it replaces, from `index` on, and the new text.
local MUTATORS = {}

function MUTATORS.token(random, _, tokens, index) return index, changed_token(random, tokens, index) end

function MUTATORS.statement(random, source, tokens, index)
  local last = statement_at(tokens, index)
  return last, last and random:pick(REWRITES):gsub("@", { ["@"] = text_of(source, tokens, index, last) })
end

function MUTATORS.order(_, source, tokens, index)
  local middle = statement_at(tokens, index)
  local last = middle and statement_at(tokens, middle + 1)
  return last, last and text_of(source, tokens, middle + 1, last) .. "\n" .. text_of(source, tokens, index, middle)
end

function MUTATORS.branches(_, source, tokens, index)
  if tokens[index].text ~= "then" then return nil end
  local middle = find_outside(tokens, index, function(at) return tokens[at].text == "else" or tokens[at].text == "elseif" end)
  local last = middle and find_outside(tokens, middle + 1, function(at)
    local following = tokens[at + 1].text
    return following == "end" or tokens[middle].text == "elseif" and (following == "else" or following == "elseif")
  end)
  if not last then return nil end
  -- An `elseif` is dropped with its branch. An `else` changes places with the branch before it.
  if tokens[middle].text == "elseif" then return last, text_of(source, tokens, index, middle - 1) end
  return last, ("then %s else %s"):format(text_of(source, tokens, middle + 1, last), text_of(source, tokens, index + 1, middle - 1))
end

local MUTATOR_NAMES = { "token", "statement", "statement", "statement", "order", "branches", "branches" }

-- Tries to change the source at a token. Gives the first and last byte to replace and the new text, or nothing.
function mutation.of_source(random, source, tokens, index)
  local last, text = MUTATORS[random:pick(MUTATOR_NAMES)](random, source, tokens, index)
  if text and text ~= text_of(source, tokens, index, last) then return tokens[index].first, tokens[last].last, " " .. text .. " " end
end

local ODD_PIECES = { "", "\0", "\255", "é", "\\", "'", '"', "[", "}", "<", "*", "\n\n", "-0.0", "1e999", "9223372036854775808", ("ab"):rep(30) }

function mutation.of_document(random, text)
  local pieces = {}
  for piece in text:gmatch(random:pick { "[^\n]*\n?", "[%w_]*[^%w_]?" }) do pieces[#pieces + 1] = piece end
  for _ = 1, random:random(4) do
    local place = random:random(#pieces)
    pieces[place] = random:pick { "", random:pick(pieces), pieces[place]:rep(1 + random:random(5)), pieces[place] .. random:pick(ODD_PIECES) }
  end
  return table.concat(pieces)
end

return mutation
