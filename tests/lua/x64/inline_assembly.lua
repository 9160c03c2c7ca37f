-- limb.asm: each kind of operand, in a stub and in a trace, and what `define` refuses.
local asm, array, int, simd = require "limb.asm", require "limb.array", require "limb.int", require "limb.simd"

local function define(signature, code, constraints, more)
  more = more or {}
  return asm.define { signature = signature, code = code, constraints = constraints, volatile = more.volatile, fallback = more.fallback }
end
local function fails(pattern, f, ...)
  local ok, problem = pcall(f, ...)
  assert(not ok and problem:find(pattern), problem)
end

local multiply = define("u64,u64(u64,u64)", "mul %3", "=a,=d,0,rm")
local product = define("u128(u64,u64)", "mul %2", "=A,a,rm")
local add = define("u256,bool(u256,u256)", "add %0.0, %3.0; adc %0.1, %3.1; adc %0.2, %3.2; adc %0.3, %3.3", "=r,=@ccc,0,rm")
local rotate = define("u8(u8,u8)", "rol %0, %2", "=r,0,i")
local low_byte = define("i64(i64)", "movzx %k0, %b1", "=r,r")
local root = define("f32x4(f32x4)", "sqrtps %0, %1", "=x,xm")
local total = define("i64(i32[])", [[
    xor %k0, %k0
    xor ecx, ecx
    jmp 2f
1:  movsxd rdx, dword ptr [%1 + rcx * 4]  # an array is its address and its length
    add %0, rdx
    inc rcx
2:  cmp rcx, %2
    jb 1b]], "=&r,r,r,~{rcx},~{rdx}")
local bump = define("(i32[])", "lock add dword ptr [%0], 1", "r,r,~{memory}")

local numbers, carries = array.from("i32", { 0, -2, 3 }), 0
for i = 1, 400 do
  local big = int.u64(i) << 55
  local low, high = multiply(big, 1024)
  assert(low == 0 and high == 2 * i and product(big, 1024) == int.u128(i) << 65)
  local sum, has_carry = add(~int.u256(300), i)
  if has_carry then carries = carries + 1 end
  assert(sum == ~int.u256(300) + i and low_byte(i) == i % 256 and root(simd.f32x4(i * i))[3] == i)
  -- The constant is another one half way.
  assert(rotate(0x81, i < 200 and 1 or 4) == (i < 200 and 0x03 or 0x18))
  -- Each of these must see the store before it.
  numbers[3] = i
  assert(total(numbers) == 2 * i - 3)
  bump(numbers)
  assert(total(numbers) == 2 * i - 2 and numbers[1] == i)
end
assert(carries == 100)

do -- Volatile code runs each time, and the function may be another one half way.
  local counter = define("u32,u32()", "rdtsc", "=a,=d", { volatile = true })
  local steps, sum, last, changes = { define("i64(i64)", "inc %0", "=r,0"), define("i64(i64)", "dec %0", "=r,0") }, 0, nil, 0
  for i = 0, 599 do
    local now = counter()
    sum, last, changes = steps[i // 400 + 1](sum), now, changes + (now ~= last and 1 or 0)
  end
  assert(sum == 200 and changes > 300)
end

do -- No CPU has both this instruction of AMD's and this one of Intel's.
  local code = "vpperm xmm0, xmm0, xmm0, xmm0; vpabsq xmm0, xmm0"
  local wrapped = define("u8(u8)", code, "=r,0,~{xmm0}", { fallback = function(byte) return byte + 200 end })
  for i = 1, 200 do assert(wrapped(i) == (i + 200) % 256) end
  fails("no fallback: the CPU lacks", define, "u8(u8)", code, "=r,0")
end

fails("unknown instruction 'frob'", define, "i64(i64)", "frob %0", "=r,0")
fails("wrong operands in 'add %%0, %%k1'", define, "i64(i64)", "add %0, %k1", "=r,r")
fails("there is no operand %%2", define, "i64(i64)", "add %0, %2", "=r,r")
fails("'nowhere' is neither a register nor a label", define, "()", "jmp nowhere", "")
fails("unknown letter 'Z'", define, "i64()", "nop", "=Z")
fails("needs '='", define, "i64()", "nop", "r")
fails("register that is taken", define, "(i64,i64)", "nop", "a,a")
fails("keeps for itself", define, "()", "nop", "~{rsp}")
fails("no register is left", define, "(u512,u512)", "nop", "r,r")
fails("constraints for 1", define, "i64(i64)", "nop", "=r")
fails("bad signature", define, "table()", "nop", "=r")
fails("unknown field 'clobbers'", asm.define, { clobbers = "" })
fails("#1 .*got string", low_byte, "text")
