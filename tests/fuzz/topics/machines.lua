-- State machines, tokenizers and rows of tests: long chains of comparisons, of many sizes, just after branches have joined.
local series = require "random".series

local SIZES = { 2, 5, 7, 8, 9, 10, 12, 16, 20, 28, 40, 70 }

-- Ways to spell the constant of case `n`.
local SPELLINGS = {
  function(n) return ("'s%d'"):format(n) end,
  function(n) return ("'%s'"):format(string.char(97 + n % 26):rep(n // 26 + 1)) end,
  function(n) return ("'in_%x_state'"):format(n * 2654435761 % 65521) end,
  function(n) return ("Names.k%d"):format(n) end,
  function(n) return n % 5 == 0 and ("'%s%d'"):format(("long"):rep(11), n) or ("'w%d'"):format(n) end,
  function(n) return tostring(n) end,
  function(n) return tostring(n * n * 37 % 1009 - 300) end,
  function(n) return ("Numbers.k%d"):format(n) end,
  function(n) return n % 7 == 0 and n .. ".0" or n % 11 == 0 and ("'%d'"):format(n) or tostring(n << n % 3 * 20) end,
}

-- Branches on `c` that meet again. Those with calls or stores cannot become selects.
local JOINS = {
  "",
  "if c % 3 == 0 then i2 = i2 + 1 end",
  "if c % 2 == 0 then sparse.count = c else t1.x = c end",
  "if c % 4 == 0 then i2 = math.max(i2, c) elseif c % 4 == 1 then t1.y = c elseif c % 7 < 3 then i3 = twice(c) else i1 = i1 ~ c end",
  "if c > 100 then row[3] = c end if c & 4 == 0 then t2.x = c end if c % 5 == 1 then g1 = c end",
  "if c % 3 == 0 and c % 5 ~= 0 or c > 200 then mix(c) elseif c < 30 then t1[2] = c end",
  "if c % 13 == 0 then <body> elseif c % 3 == 0 then t2.y = c elseif c % 3 == 1 then row[9] = c end",
  "for _ = 1, c % 3 do i2 = i2 + c end",
}

local function new_alphabet(builder)
  local size, spell = builder:pick(SIZES), builder:pick(SPELLINGS)
  return { size = size, spell = spell, any = function() return spell(builder:random(size)) end }
end

local function new_action(builder, size)
  if builder:one_in(size) then return "<body>" end
  return builder:pick { "i1 = i1 * 3 + %d", "i1 = i1 + c * %d", "i3 = i3 ~ %d", "t1.x = %d", "mix(%d)" }:format(builder:random(99))
end

local function new_test(builder, alphabet, n)
  local test = "state == " .. alphabet.spell(n)
  if builder:one_in(12) then return ("%s or state == %s"):format(test, alphabet.any()) end
  return builder:one_in(40) and test .. " and c > 50" or test
end

local function new_chain(builder, alphabet, make_case)
  local link = builder:pick { " elseif ", " elseif ", " end if " }
  local ending = builder:pick { " end", " else i2 = i2 - 1 end" }
  return "if " .. series(alphabet.size, link, function(n)
    return ("%s then %s"):format(new_test(builder, alphabet, n), make_case(n))
  end) .. ending
end

-- `c` is a byte of input, which differs from step to step.
local function over_input(builder, body)
  local input = builder:pick { "(i * 64 + step) * 2654435761 >> 9 & 255", "Text:byte((i * 7 + step) % #Text + 1)" }
  return ("for step = 1, %s do local c = %s %s %s end"):format(builder:pick { "1", "6", "25", "i % 40" }, input, builder:pick(JOINS), body)
end

local function state_machine(builder)
  local alphabet = new_alphabet(builder)
  local chain = new_chain(builder, alphabet, function(n)
    local following = alphabet.spell(n % alphabet.size + 1)
    return builder:pick {
      ("state = %s"):format(following), ("state = c %% 3 == 0 and %s or %s"):format(alphabet.any(), following),
      ("if c & 3 == 0 then state = %s elseif c & 3 == 1 then state = %s else state = %s end"):format(alphabet.any(), alphabet.any(), following),
    } .. " " .. new_action(builder, alphabet.size)
  end)
  return ("do local state = kept.state@ or %s %s kept.state@ = state mix(state) end"):format(alphabet.spell(1), over_input(builder, chain))
end

-- Some of the values match no case.
local function dispatcher(builder)
  local alphabet = new_alphabet(builder)
  local values = series(alphabet.size + 3, ", ", alphabet.spell) .. builder:pick { "", "", ", false, 2.5" }
  local chain = new_chain(builder, alphabet, function() return new_action(builder, alphabet.size) end)
  return ("do local values = { %s } %s end"):format(values, over_input(builder, "local state = values[c % #values + 1] "
    .. builder:pick(JOINS) .. " " .. chain))
end

local function classifier(builder)
  local alphabet = new_alphabet(builder)
  return ("do local values = { %s } local function classify(state, c) %s %s return 0 end %s end"):format(
    series(alphabet.size + 2, ", ", alphabet.spell), builder:pick(JOINS),
    new_chain(builder, alphabet, function(n) return builder:pick { "return %d", "return c + %d", "return %d.5, c" }:format(n) end),
    over_input(builder, "n1 = classify(values[c % #values + 1], c) mix(n1)"))
end

local CHARACTERS = "+-*/(){}=,;.:#'etaoinsr0123 "
local SCANS = {
  "at = at + 1", "at = at + 1", "at = at + 2", "at = Text:find('[^%w_]', at + 1) or at + 1",
  "local word = Text:match('^%w+', at) or '?' at = at + #word mix(word)",
  "repeat at = at + 1 until Text:byte(at) ~= c", "if Text:sub(at + 1, at + 1) == '=' then at = at + 2 else at = at + 1 end",
}

local function tokenizer(builder)
  local by_byte, first = builder:one_in(3), builder:random(#CHARACTERS)
  local function spell(n)
    local character = CHARACTERS:byte((first + n) % #CHARACTERS + 1)
    return by_byte and tostring(character) or ("%q"):format(string.char(character))
  end
  local size = math.min(builder:pick(SIZES), #CHARACTERS)
  local cases = series(size, " elseif ", function(n)
    return ("state == %s then %s %s"):format(spell(n), builder:pick(SCANS), new_action(builder, size))
  end)
  return ("do local at = i * 13 %% #Text + 1 local last = math.min(at + %d, #Text) while at <= last do local c, state = Text:byte(at), %s %s if %s else at = at + 1 end end mix(at) end"):format(
    builder:pick { 10, 40 }, by_byte and "Text:byte(at)" or "Text:sub(at, at)", builder:pick(JOINS), cases)
end

local function row_of_tests(builder)
  return over_input(builder, series(builder:pick { 3, 6, 12, 24 }, " ", function(n)
    return ("if %s then %s end"):format(builder:pick { "c >> %d & 1 == 0", "c %% 9 > %d", "c %% 8 == %d" }:format(n % 8), new_action(builder, 20))
  end))
end

return {
  PRELUDE = [[
Text = "local total = 0; for i = 1, #items do total = total + items[i].price * (1 - rate) / 12.5 end -- sum: 'net' == {a, b}; return station:send(total, 2031)"
Names, Numbers = {}, {} for k = 1, 80 do Names["k" .. k], Numbers["k" .. k] = "name" .. k, k * 3 end
]],
  STATEMENTS = { state_machine, state_machine, dispatcher, classifier, tokenizer, row_of_tests },
  UPSETS = { "Names.k2 = 'name5'", "Numbers.k1, Numbers.k4 = Numbers.k4, Numbers.k1", "Text = Text:upper()", "Numbers.k3 = 9.0" },
}
