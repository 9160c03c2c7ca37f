-- A token with 5,000 holders, whose u256 balances are the values of a map. Each transfer burns a fee.
local u256 = require("limb.int").u256
local HOLDERS = 5000

local Token = {}
Token.__index = Token

function Token:mint(holder, amount)
  self.balances[holder] = (self.balances[holder] or u256(0)) + amount
  self.supply = self.supply + amount
end

function Token:transfer(from, to, amount)
  local balance = self.balances[from]
  if balance < amount then return false end
  local fee = amount >> 9
  self.balances[from] = balance - amount
  self.balances[to] = self.balances[to] + (amount - fee)
  self.supply = self.supply - fee
  return true
end

local function address(number) return number * 0x9E3779B97F4A7C15 end

local function main()
  local token = setmetatable({ balances = {}, supply = u256(0) }, Token)
  for number = 1, HOLDERS do token:mint(address(number), u256(number + 1000) << 170) end
  local seed, done = 5, 0
  for _ = 1, 10000000 do
    seed = seed * 6364136223846793005 + 1442695040888963407
    local from, to = (seed >> 20 & 0xffffff) % HOLDERS + 1, (seed >> 44) % HOLDERS + 1
    if token:transfer(address(from), address(to), u256(seed & 0xffff) << 155) then done = done + 1 end
  end
  print(done, (token.supply >> 140):tobits())
end
main()
