-- A collection at a loop's back edge overwrites the body's dead registers, while the loop is being recorded.
local jit = require "limb.jit"
jit.set "--jit=eager"
jit.set "--stress=verify,collect"

local count, journal, holes = 0, {}, { 1, nil, 3 }
local function note(value)
  count = count + 1
  journal[count] = value or value == false
  return value
end
local function main(...)
  for i = 1, 100 do
    note((holes[i % 7]))
    local _ = i * 0.25
  end
end
main(1, nil, 2.5)
for i = 1, 100 do assert(journal[i] == (holes[i % 7] or false)) end
