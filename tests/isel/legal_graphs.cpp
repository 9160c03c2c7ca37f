// See legal_graphs.h.
#include "legal_graphs.h"

#include <cstring>

namespace limb::isel::testing {

using namespace dag;

Memory memory;

namespace {

constexpr Access kData{1};

// It checks the stack's alignment, and destroys every register that a function may.
uint64_t note(std::initializer_list<uint64_t> words) {
  if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16 != 0) std::abort();
  for (const uint64_t word : words) memory.call_log = (memory.call_log ^ word) * 0x9e3779b97f4a7c15 + 1;
  asm volatile(
      ".irp r,rax,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n mov $-3, %%\\r\n.endr\n"
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n pcmpeqb %%xmm\\n, %%xmm\\n\n.endr\n" ::
          : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
            "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
  return memory.call_log;
}

uint64_t bitsOf(double number) { return __builtin_bit_cast(uint64_t, number); }
uint64_t takeThree(uint64_t a, uint64_t b, uint32_t c) { return note({a, b, c}); }
unsigned __int128 givePair(uint64_t a) { return static_cast<unsigned __int128>(note({a})) << 64 | note({}); }
double takeMixed(double a, uint64_t b, float c) { return static_cast<double>(note({bitsOf(a), b, bitsOf(c)}) % 1000); }
uint64_t takeNine(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint32_t h,
                  uint64_t i) {
  return note({a, b, c, d, e, f, g, h, i});
}

}  // namespace

// It leaves two runs, of two cells each.
void* refill(void* context, void* run) {
  note({static_cast<uint64_t>(static_cast<char*>(run) - static_cast<char*>(context))});
  uint64_t(*cells)[2] = memory.cells + memory.cells_used;
  memory.cells_used += 6;
  static_cast<void**>(run)[0] = cells + 1;
  static_cast<void**>(run)[1] = cells + 2;
  cells[2][0] = sizeof *cells << 32;
  cells[2][1] = reinterpret_cast<uint64_t>(cells + 4);
  return cells;
}

void resetMemory(Context& context, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::memset(&memory, 0, sizeof memory);
  std::memset(context.words, 0, sizeof context.words);
  for (uint8_t& byte : memory.bytes) byte = random() % 3 == 0 ? 0 : random();
  for (uint64_t number = 1; number < std::size(memory.records); ++number) {
    memory.records[number][1] = random() % 2 | random() % number << 32;
    memory.records[number][2] = random() % 2 | random() % 2 << 16;
  }
}

Ref GraphMaker::constant(Type type) {
  if (type.isFloat()) return b_.floatConstant(type, anyOf({0.0, -0.0, 1.0, 0.5, -3.25, 1e30}));
  const auto any = static_cast<int64_t>(random_());
  return b_.constant(type, anyOf<int64_t>({0, 0, 1, -1, -1, 3, 5, 9, 200, 255, 65535, 0xffffffff, 0x80000000, INT32_MIN,
                                           int64_t{1} << below(64), any, any >> 33, any >> 56}));
}

Ref GraphMaker::pick(Type type) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const Ref ref = values_[values_.size() - 1 - below(std::min<uint64_t>(reach_, values_.size()))];
    if (b_.typeOf(ref) == type) return ref;
  }
  return type == kBool ? b_.compare(Condition::LessS, load(kI64), load(kI64)) : load(type);
}

// Often a node with this one use, for a pattern to cover.
Ref GraphMaker::operand(Type type) {
  switch (below(type == kBool ? 1 : 12)) {
    case 1:
    case 2: return constant(type);
    case 3:
    case 4: return load(type);
    case 5:
      return type.isFloat() ? pick(type) : b_.binary(anyOf({Op::Xor, Op::And, Op::Add}), operand(type), constant(type));
    case 6: return type.isFloat() || type.bits < 32 ? pick(type) : b_.binary(Op::Shl, pick(type), b_.i64(below(5)));
    case 7: return type == kI64 ? b_.convert(Op::ZeroExtend, type, operand(anyOf({kI8, kI16, kI32}))) : pick(type);
    default: return pick(type);
  }
}

Ref GraphMaker::address() {
  const Ref base = oneIn(4) ? b_.address(memory.bytes) : base_;
  if (!oneIn(3)) return oneIn(4) ? b_.binary(Op::Add, base, b_.i64(8)) : base;
  Ref index = b_.binary(Op::And, values_[0], b_.i64(15));
  if (oneIn(2)) index = b_.binary(Op::Add, index, b_.i64(1));
  index = b_.binary(Op::Shl, index, b_.i64(below(5)));
  return oneIn(2) ? b_.binary(Op::Add, base, index) : b_.binary(Op::Add, index, base);
}

Ref GraphMaker::load(Type type) {
  const Ref from = address();
  return withoutNan(b_.load(type, from, below(64), kData));
}

// Which of two NaNs an operation gives is not specified, so only comparisons are shown any.
Ref GraphMaker::withoutNan(Ref ref) {
  const Type type = b_.typeOf(ref);
  return type.isFloat() ? b_.select(b_.compare(Condition::EqualF, ref, ref), ref, constant(type)) : ref;
}

Ref GraphMaker::count(Type type) {
  return oneIn(2) ? b_.i64(below(type.bits)) : b_.binary(Op::And, pick(kI64), b_.i64(oneIn(2) ? type.bits - 1 : 7));
}

Ref GraphMaker::condition() {
  switch (below(10)) {
    case 0: return pick(kBool);
    case 1: return b_.invert(condition());
    case 2: {
      const Ref first = condition();
      return b_.binary(anyOf({Op::And, Op::Or, Op::Xor}), first, condition());
    }
    case 3:
      return b_.emit(anyOf({Op::AddOverflowS, Op::SubOverflowS, Op::MulOverflowS, Op::MulOverflowU}), kBool,
                     operand(kI64), operand(kI64));
    case 4: {
      const Type type = anyInteger();
      return b_.compare(anyOf({Condition::Equal, Condition::NotEqual}),
                        b_.binary(Op::And, operand(type), operand(type)), b_.constant(type, 0));
    }
    case 5:
    case 6: {
      const Type type = anyFloat();
      const Ref nan = b_.binary(Op::FDiv, constant(type), constant(type));
      return b_.compare(static_cast<Condition>(10 + below(10)), operand(type),
                        oneIn(3) ? nan : b_.load(type, base_, below(64), kData));
    }
    default: {
      const Type type = anyInteger();
      return b_.compare(static_cast<Condition>(below(10)), operand(type), operand(type));
    }
  }
}

Ref GraphMaker::integerOperation() {
  const Type type = anyWord();
  switch (below(10)) {
    case 0: return b_.binary(anyOf({Op::Shl, Op::Shr, Op::Sar, Op::Rotl, Op::Rotr}), operand(type), count(type));
    case 1:
      return b_.emit(anyOf({LowOp::FunnelLeft, LowOp::FunnelRight}), kI64, operand(kI64), operand(kI64), count(kI64));
    case 2: {
      const Op ops[] = {Op::ByteSwap, Op::Popcount, Op::Clz, Op::Ctz};
      return b_.unary(ops[below(level_ >= CpuLevel::V3 ? 4 : static_cast<int>(level_))], operand(type));
    }
    case 3: {
      const Ref value = pick(type);
      if (oneIn(2)) return b_.binary(Op::And, b_.binary(Op::Add, value, b_.constant(type, -1)), value);
      return b_.unary(LowOp::HighestBit, b_.binary(Op::Or, operand(kI64), b_.i64(1)));
    }
    case 4: return productOrQuotient();
    case 5: {
      const Op op = anyOf({Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::Or, Op::Shl});
      const Ref whole = b_.binary(op, operand(kI64), op == Op::Shl ? count(kI64) : operand(kI64));
      return b_.binary(Op::And, whole, b_.i64(UINT32_MAX));
    }
    case 6: return b_.binary(Op::And, b_.binary(Op::Sar, operand(kI64), b_.i64(63)), operand(kI64));
    default: {
      const Type any = anyInteger();
      return b_.binary(anyOf({Op::Add, Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor}), operand(any), operand(any));
    }
  }
}

Ref GraphMaker::productOrQuotient() {
  if (oneIn(8)) {
    const Ref divisor = b_.binary(Op::Or, operand(kI64), b_.i64(1));
    const Ref operands[] = {b_.binary(Op::Shr, divisor, b_.i64(1 + below(63))), operand(kI64), divisor};
    const Ref quotient = b_.emitList(LowOp::DivideLong, kI64, operands);
    if (oneIn(3)) return quotient;
    const Ref remainder = b_.emitList(LowOp::RemainderLong, kI64, operands);
    return oneIn(2) ? remainder : b_.binary(Op::Xor, quotient, remainder);
  }
  const Type type = anyWord();
  const Ref a = operand(type);
  const Ref b = operand(type);
  if (oneIn(3)) return b_.binary(Op::Mul, a, b);
  if (type == kI64 && !oneIn(3)) {
    if (oneIn(2)) keep(b_.binary(Op::Mul, a, b));
    return b_.binary(anyOf({Op::MulHighU, Op::MulHighS}), a, b);
  }
  // Neither 0 nor -1.
  const Ref divisor = b_.binary(Op::Or, b_.binary(Op::And, b, b_.constant(type, -2)), b_.constant(type, 2));
  const bool is_signed = oneIn(2);
  const Ref quotient = b_.binary(is_signed ? Op::DivS : Op::DivU, a, divisor);
  if (oneIn(3)) return quotient;
  if (oneIn(2)) keep(quotient);
  return b_.binary(is_signed ? Op::RemS : Op::RemU, a, divisor);
}

Ref GraphMaker::floatOperation() {
  const Type type = anyFloat();
  switch (below(6)) {
    case 0: return b_.unary(anyOf({Op::FNeg, Op::FAbs, Op::Sqrt}), operand(type));
    case 1:
      if (level_ >= CpuLevel::V2) return b_.unary(anyOf({Op::Floor, Op::Ceil, Op::FTrunc, Op::Round}), operand(type));
      [[fallthrough]];
    case 2:
      if (level_ >= CpuLevel::V3) return b_.emit(Op::Fma, type, operand(type), operand(type), operand(type));
      [[fallthrough]];
    default:
      return b_.binary(anyOf({Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FMin, Op::FMax}), operand(type),
                       oneIn(3) ? b_.load(type, base_, below(64), kData) : operand(type));
  }
}

Ref GraphMaker::conversion() {
  const Type narrow = anyOf({kBool, kI8, kI16, kI32});
  const Type wide = narrow == kI32 ? kI64 : anyWord();
  const Type real = anyFloat();
  const Type bits = Type::integer(real.bits);
  switch (below(9)) {
    case 0: return narrow == kBool ? condition() : b_.convert(Op::Truncate, narrow, operand(wide));
    case 1: return b_.convert(Op::Truncate, kI8, b_.convert(Op::AnyExtend, kI64, operand(kI32)));
    case 6: return b_.emit(Op::Bitcast, wide, operand(wide));
    case 2: return b_.convert(Op::SignedToFloat, real, operand(wide));
    case 3: return b_.convert(Op::FloatToSigned, wide, operand(real));
    case 4: return b_.convert(Op::FloatConvert, real == kF32 ? kF64 : kF32, operand(real));
    case 5:
      return oneIn(2) ? b_.convert(Op::Bitcast, bits, operand(real)) : b_.convert(Op::Bitcast, real, operand(bits));
    default:
      return b_.convert(anyOf({Op::ZeroExtend, Op::SignExtend}), wide, narrow == kBool ? condition() : operand(narrow));
  }
}

void GraphMaker::carryChain() {
  const bool adds = oneIn(2);
  std::vector<Ref> limbs(2 * (1 + below(5)));
  for (Ref& limb : limbs) limb = operand(kI64);
  Ref carry = oneIn(4) ? pick(kBool) : b_.constant(kBool, 0);
  for (size_t index = 0; index < limbs.size(); index += 2) {
    Ref a = limbs[index];
    if (oneIn(3)) {
      a = b_.binary(Op::Mul, limbs[0], limbs[index + 1]);
      if (oneIn(2)) keep(b_.binary(Op::MulHighU, limbs[0], limbs[index + 1]));
    }
    const Ref sum = b_.emit(adds ? LowOp::AddCarry : LowOp::SubBorrow, kI64, a, limbs[index + 1], carry);
    carry = b_.emit(adds ? LowOp::CarryOut : LowOp::BorrowOut, kBool, a, limbs[index + 1], carry);
    if (!oneIn(4)) keep(sum);
    if (oneIn(6)) keep(carry);
  }
  if (oneIn(4)) carry = b_.invert(carry);
  for (uint64_t index = below(3); index > 0; --index)
    keep(b_.select(carry, limbs[index - 1], oneIn(2) ? limbs.back() : b_.i64(0)));
}

void GraphMaker::store() {
  const Ref to = address();
  const auto offset = static_cast<int64_t>(below(64));
  const Type type = anyInteger();
  switch (below(6)) {
    case 0:
      return b_.store(to, offset,
                      b_.binary(anyOf({Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor}), b_.load(type, to, offset, kData),
                                operand(type)),
                      kData);
    case 1: return b_.store(to, offset, b_.convert(Op::Bitcast, kI64, pick(kF64)), kData);
    default: return b_.store(to, offset, operand(anyType()), kData);
  }
}

void GraphMaker::call() {
  struct Function {
    const void* address;
    Type result;
    std::vector<Type> parameters;
  };
  static const Function kFunctions[] = {
      {reinterpret_cast<const void*>(takeThree), kI64, {kI64, kI64, kI32}},
      {reinterpret_cast<const void*>(takeMixed), kF64, {kF64, kI64, kF32}},
      {reinterpret_cast<const void*>(givePair), kI64, {kI64}},
      {reinterpret_cast<const void*>(takeNine), kI64, {kI64, kI64, kI64, kI64, kI64, kI64, kI64, kI32, kI64}},
  };
  const bool is_rare = !has_calls_ || oneIn(2);
  const Function& function = kFunctions[below(is_rare ? 3 : 4)];
  std::vector<Ref> operands;
  if (is_rare) operands.push_back(condition());
  operands.push_back(b_.address(function.address));
  for (const Type type : function.parameters) operands.push_back(operand(type));
  const Ref result = b_.emitList(is_rare ? Op::CallIf : Op::Call, is_rare ? kVoid : function.result, operands);
  if (is_rare) return;
  keep(result);
  if (function.parameters.size() == 1) keep(b_.unary(Op::UpperResult, result));
}

Ref GraphMaker::snapshot(std::span<const Ref> first) {
  std::vector<Ref> values(first.begin(), first.end());
  for (uint64_t index = below(2 * reach_); index > 0; --index) {
    values.push_back(oneIn(8) ? (oneIn(2) ? operand(anyType()) : condition())
                              : values_[values_.size() - 1 - below(std::min<uint64_t>(2 * reach_, values_.size()))]);
  }
  return b_.emitList(Op::Snapshot, kVoid, values, below(1000));
}

// Most guards hold, so that runs get far.
void GraphMaker::guard() {
  if (last_snapshot_ == kNoRef || oneIn(2)) last_snapshot_ = snapshot();
  Ref holds = b_.compare(Condition::NotEqual, operand(kI64), b_.i64(12345));
  if (oneIn(3))
    holds = b_.binary(Op::And, holds, b_.compare(Condition::NotEqualF, pick(kF64), b_.floatConstant(kF64, 77.5)));
  if (oneIn(4)) holds = b_.binary(Op::Or, holds, condition());
  b_.guard(oneIn(12) ? condition() : holds, last_snapshot_, below(1000));
}

void GraphMaker::other() {
  const Type type = anyInteger();
  const auto access = [this](Op op, Type result, Ref b = kNoRef, Ref c = kNoRef, int64_t immediate = 0) {
    return b_.emit({op, 0, kData.alias, result, {base_, b, c}, immediate});
  };
  switch (below(8)) {
    case 0: return keep(access(Op::AtomicLoad, type));
    case 1: return keep(access(Op::AtomicUpdate, type, operand(type), kNoRef, below(2)));
    case 2:
      return keep(
          access(Op::CompareExchange, type, oneIn(2) ? b_.load(type, base_, 0, kData) : operand(type), operand(type)));
    case 3: oneIn(2) ? access(Op::Prefetch, kVoid) : b_.emit(Op::Fence, kVoid); return;
    case 4: {
      const Ref scratch = b_.emit(Op::Scratch, kI64, kNoRef, kNoRef, kNoRef, 32);
      b_.store(scratch, 24, operand(kI64), {31});
      const Ref offset = b_.binary(Op::Or, b_.binary(Op::And, pick(kI64), b_.i64(24)), b_.i64(24));
      return keep(b_.load(kI64, b_.binary(Op::Add, scratch, offset), 0, {31}));
    }
    case 5: return keep(b_.emit(Op::Context, kI64));
    case 6: {
      const ChainLayout layout{3, 12, 16, static_cast<uint8_t>(oneIn(2) ? 2 : 8), 8, 1};
      return keep(b_.emit(Op::Intrinsic, kI64, b_.address(memory.records), b_.binary(Op::And, operand(kI64), b_.i64(7)),
                          b_.binary(Op::And, operand(kI64), b_.i64(0x10001)), __builtin_bit_cast(int64_t, layout)));
    }
    default: {
      const Ref cell = b_.emit(Op::Allocate, kI64, kNoRef, kNoRef, kNoRef, __builtin_bit_cast(int64_t, kCellSource));
      b_.store(cell, 0, operand(kI64), {2});
      return keep(cell);
    }
  }
}

void GraphMaker::statements(uint64_t count) {
  for (; count > 0; --count) {
    const Type type = anyType();
    switch (below(has_effects_ ? 20 : 14)) {
      case 0: keep(load(type)); break;
      case 1: keep(condition()); break;
      case 2:
      case 3: keep(b_.select(condition(), operand(type), operand(type))); break;
      case 4: carryChain(); break;
      case 5:
      case 6: keep(withoutNan(conversion())); break;
      case 7:
      case 8: keep(withoutNan(floatOperation())); break;
      case 14:
      case 15: store(); break;
      case 16: call(); break;
      case 17: other(); break;
      case 18:
      case 19: guard(); break;
      default: keep(integerOperation());
    }
  }
}

void GraphMaker::loop() {
  std::vector<Ref> carried(below(reach_ + 1));
  for (Ref& value : carried) value = operand(anyType());
  carried.push_back(b_.i64(2 + below(4)));
  b_.emit(Op::LoopHead, kVoid);
  for (Ref& value : carried) value = b_.unary(Op::Carried, value);
  values_.insert(values_.end(), carried.begin(), carried.end());
  statements(below(30));
  const bool tests_first = oneIn(2);
  const Ref counter = tests_first ? carried.back() : b_.binary(Op::Sub, carried.back(), b_.i64(1));
  const Ref exit = snapshot(carried);
  b_.guard(b_.compare(Condition::NotEqual, counter, b_.i64(0)), exit);
  if (oneIn(3)) statements(below(6));
  for (Ref& value : carried) value = oneIn(2) ? pick(b_.typeOf(value)) : operand(b_.typeOf(value));
  carried.back() = tests_first ? b_.binary(Op::Add, counter, b_.i64(-1)) : counter;
  b_.emitList(Op::Repeat, kVoid, carried);
}

void GraphMaker::makeRoot() {
  reach_ = anyOf({4, 10, 24, 48});
  has_calls_ = oneIn(2);
  for (int index = 0; index < 4; ++index) keep(b_.emit(Op::Param, kI64, kNoRef, kNoRef, kNoRef, index));
  base_ = b_.binary(Op::Add, b_.address(memory.bytes), b_.binary(Op::And, values_[1], b_.i64(8)));
  statements(below(50));
  if (oneIn(2)) return loop();
  if (oneIn(3)) {
    std::vector<Ref> results(below(5));
    for (Ref& result : results) result = operand(kI64);
    b_.emitList(Op::Return, kVoid, results);
  } else {
    b_.emit(Op::Exit, kVoid, snapshot());
  }
}

void GraphMaker::makeSide(std::span<const Ref> inherited) {
  reach_ = anyOf({4, 24});
  has_effects_ = false;
  base_ = b_.address(memory.bytes);
  keep(b_.load(kI64, base_, 0, kData));
  values_.insert(values_.end(), inherited.begin(), inherited.end());
  statements(below(30));
  b_.emit(Op::Exit, kVoid, snapshot(inherited));
}

}  // namespace limb::isel::testing
