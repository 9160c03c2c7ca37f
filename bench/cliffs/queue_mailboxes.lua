-- Many short queues, each of which has passed far more elements than it holds.
local scale = tonumber((...)) or 1

local boxes, sum = {}, 0
for i = 1, 2000 * scale do boxes[i] = { 0, 0 } end
for tail = 3, 500 do
  for _, box in ipairs(boxes) do
    box[tail] = tail
    sum = sum + box[tail - 2]
    box[tail - 2] = nil
  end
end
print(sum)
