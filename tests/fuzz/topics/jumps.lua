-- `goto`: to go on with a loop, to leave several, to try again, and as the edges of a state machine.
local series = require "random".series

-- Labels that jump to each other at will make loops with several ways in.
local function label_machine(builder)
  local size = builder:pick { 2, 3, 5, 9, 14 }
  local function any() return ("goto state@_%d"):format(builder:random(size)) end
  local states = series(size, " ", function(n)
    return ("::state@_%d:: fuel = fuel - 1 if fuel < 0 then goto stop@ end do %s end if %s then %s end %s"):format(n,
      builder:one_in(size) and "<body>" or ("i1 = i1 * 3 + %d"):format(n),
      builder:pick { "(fuel + i) % 3 == 0", "fuel * fuel % 7 < 3", "<boolean>" }, any(), builder:one_in(3) and any() or "")
  end)
  return ("do local fuel = %s if <boolean> then %s end %s ::stop@:: mix(fuel) end"):format(builder:pick { "4", "30", "i % 50" }, any(), states)
end

return {
  STATEMENTS = {
    label_machine, label_machine, label_machine,
    "for k = 1, i % 9 do if k % 2 == 0 then goto continue@ end do <loop> end if <boolean> then goto continue@ end mix(k) ::continue@:: end",
    "do local k = 0 while k < i % 7 do k = k + 1 if <boolean> then goto continue@ end local <inner number> = <number> do <loop> end ::continue@:: end end",
    "do local k = 0 repeat k = k + 1 do if <boolean> then goto continue@ end <loop> end ::continue@:: until k >= i % 5 end",
    "do for a = 1, 4 do for b = 1, i % 6 do if a * b == i % 13 then goto found@ end <loop> end end mix(0) ::found@:: end",
    "for a = 1, 3 do for _, v in ipairs(<tuple>) do if v % 5 == a then goto outer@ end i1 = i1 + v end do <loop> end ::outer@:: end",
    "do local tries = 0 ::again@:: tries = tries + 1 do <body> end if tries < 4 and <boolean> then goto again@ end mix(tries) end",
    "do local k = 0 ::again@:: local n_0 = k + <number> kept[k % 3 + 1] = function() n_0 = n_0 + 1 return n_0 end k = k + 1 if k < i % 5 then goto again@ end end",
    "do local k = 0 ::again@:: do local guard <close> = <object> k = k + 1 if k < i % 4 then goto again@ end <body> end end",
    "do local k = 0 ::outer@:: k = k + 1 ::inner@:: k = k + 2 if k % 5 == 0 then goto inner@ end do <body> end if k < i % 20 then goto outer@ end mix(k) end",
    "do local k = i % 6 goto test@ ::body@:: do <body> end k = k - 1 ::test@:: if k > 0 then goto body@ end end",
    "do for k in next, <tuple>, nil, <object> do if k == i % 8 + 1 then goto left@ end end mix(0) ::left@:: end",
    "do if <boolean> then goto second@ end do <body> end goto done@ ::second@:: do <body> end ::done@:: end",
  },
}
