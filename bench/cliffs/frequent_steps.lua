-- The fixed cost of a collection, when the script asks for one at every turn.
local scale = tonumber((...)) or 1

collectgarbage "incremental"
local last
for index = 1, 1000 * scale do
  for _ = 1, 20 do
    last = { index }
    collectgarbage "step"
  end
  collectgarbage()
end
print(last[1])
