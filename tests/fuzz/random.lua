-- A stream of choices that follows from a seed alone, on any Lua.
local Random = {}
Random.__index = Random

-- The seed is scrambled, or neighbouring seeds would make the same first choices.
function Random.new(seed)
  for _ = 1, 3 do seed = (seed ~ seed >> 31) * 0x9E3779B97F4A7C15 + 1 end
  return setmetatable({ state = seed }, Random)
end

-- From 1 to `limit`.
function Random:random(limit)
  self.state = self.state * 6364136223846793005 + 1442695040888963407
  return (self.state >> 33) % limit + 1
end

function Random:pick(list) return list[self:random(#list)] end

function Random:one_in(count) return self:random(count) == 1 end

-- Joins what `make` gives for 1 to `count`.
function Random.series(count, separator, make)
  local parts = {}
  for index = 1, count do parts[index] = make(index) end
  return table.concat(parts, separator)
end

return Random
