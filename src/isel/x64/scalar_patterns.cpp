// The table of scalar patterns, at the end of the file, and the shapes of code that its rows share.
//
// Narrow integers are computed in 32 bits. Every pattern for an i32 operation writes a 32-bit register, and every
// narrow load extends with zeros, so extending one of those with zeros takes no instruction.
#include <cstdio>
#include <cstdlib>

#include "dag/fold/pattern.h"
#include "isel/common/backend.h"
#include "isel/x64/selector.h"

namespace limb::isel {
namespace {

using namespace dag::pattern;
using dag::Op;
using dag::Ref;
constexpr uint8_t kCommutes = Instruction::kCommutes;

#define LOW_OP(name, ...) [[maybe_unused]] constexpr Constructor name{LowOp::name};
#include "legalize/low_opcodes.def"
#undef LOW_OP

struct Rule;

struct Site : Match {
  Site(Selector& selector, Ref ref) : Match(selector.graph(), ref), s(selector) {}

  int size() const { return root.type.bits == 64 && !keeps_32_bits ? 8 : 4; }
  Operand result() const { return s.fresh(bankOf(root.type), size()); }
  Operand reg(Variable variable) const { return s.use((*this)[variable]).sized(size()); }
  Operand regOrMemory(Variable variable) const {
    return root.type.bits < 32 ? reg(variable) : s.useOrMemory((*this)[variable]).sized(size());
  }
  Operand any(Variable variable) const {
    if (keeps_32_bits && graph.isConstant((*this)[variable])) return immediate(static_cast<int32_t>(value(variable)));
    return isInt32Constant(variable) ? immediate(value(variable)) : regOrMemory(variable);
  }
  bool isInt32Constant(Variable variable) const { return inRange(variable, INT32_MIN, INT32_MAX); }
  Operand memory(int bytes) const { return s.address(root.operands[0], root.offset(), bytes); }

  Selector& s;
  Inst inst = Inst::Mov;  // the row's
  bool keeps_32_bits = false;
};

struct Rule {
  const char* name;
  Pattern match;
  Value (*action)(Site&);
  Inst inst = Inst::Mov;
  Predicate condition = nullptr;
  CpuLevel level = CpuLevel::V1;
};

Selector& selectorOf(const Match& m) { return static_cast<const Site&>(m).s; }
bool covers(const Match& m, Variable variable) { return selectorOf(m).canCover(m[variable], m.node(variable).op); }
bool folds(const Match& m, Variable variable) { return selectorOf(m).canFold(m[variable]); }
bool isWord(const Match& m) { return m.root.type.bits >= 32; }
bool isFloat(const Match& m) { return m.root.type.isFloat(); }
bool isZero(const Match& m, Variable variable) { return m.inRange(variable, 0, 0); }
uint64_t bitsOf(const Match& m, Variable constant) { return m.node(constant).immediate; }

// In instructions.def, each f64 instruction follows its f32 twin.
Inst forWidth(Inst single, dag::Type type) { return static_cast<Inst>(static_cast<int>(single) + (type.bits == 64)); }

// Integers

Value same(Site& m) { return m.s.use(m[x]).value; }
Value unary(Site& m) { return m.s.emit(m.inst, {m.result(), m.reg(x)}); }
Value unaryFromMemory(Site& m) { return m.s.emit(m.inst, {m.result(), m.regOrMemory(x)}); }
Value binary(Site& m) { return m.s.emit(m.inst, {m.result(), m.reg(x), m.any(y)}); }

void putMemorySecond(Site& m) {
  if (m.graph.isConstant(m[x]) || (folds(m, x) && !m.graph.isConstant(m[y])))
    std::swap(m.bound[x.slot], m.bound[y.slot]);
}

Value commutative(Site& m) {
  putMemorySecond(m);
  return m.s.emit(m.inst, {m.result(), m.reg(x), m.any(y)}, kCommutes);
}

Value subtractConstant(Site& m) { return m.s.emit(Inst::Sum, {m.result(), m.reg(x), immediate(-m.value(c))}); }

Value scaledSum(Site& m, Ref base, Ref index, int shift) {
  Operand memory = placeOf(Operand::Kind::Memory, 0, 0);
  memory.value = base;
  memory.index = index;
  memory.shift = shift;
  return m.s.emit(Inst::Lea, {m.result(), memory});
}
Value addScaled(Site& m) { return scaledSum(m, m[x], m[y], m.value(c)); }
Value multiplyByLea(Site& m) { return scaledSum(m, m[x], m[x], __builtin_ctzll(m.value(c) - 1)); }

Value multiplyByImmediate(Site& m) {
  return m.s.emit(Inst::Imul, {m.result(), m.regOrMemory(x), immediate(m.value(c))}, Instruction::kUntied);
}

Value maskLowBytes(Site& m) {
  const int bytes = __builtin_popcountll(bitsOf(m, c)) / 8;
  return m.s.emit(bytes == 4 ? Inst::Mov : Inst::Movzx, {m.result().sized(4), m.regOrMemory(x).sized(bytes)});
}

Value maskIn32Bits(Site& m) {
  return m.s.emit(Inst::And, {m.result().sized(4), m.reg(x).sized(4), immediate(static_cast<int32_t>(bitsOf(m, c)))});
}

// An i64 operation whose upper half is masked off is the i32 one, which clears that half itself.
bool keepsLowHalf(const Match& m) { return bitsOf(m, c) == UINT32_MAX && covers(m, n); }

template <Value (*Action)(Site&)>
Value in32Bits(Site& m) {
  m.keeps_32_bits = true;
  return Action(m);
}

Value andNot(Site& m) { return m.s.emit(Inst::Andn, {m.result(), m.reg(x), m.regOrMemory(y)}); }

// The sign is spread only here, so that it takes no register while a product is worked out.
Value maskBySign(Site& m) {
  const Value sign = m.s.emit(Inst::Sar, {m.result(), m.reg(x), immediate(63)});
  return m.s.emit(Inst::And, {m.result(), m.s.use(sign), m.any(y)}, kCommutes);
}

// The instructions mask the count themselves.
Operand shiftCount(Site& m, Ref count) {
  const dag::Node& node = m.graph[count];
  const int64_t mask = m.root.type.bits - 1;
  if (node.op == Op::Const) return immediate(node.immediate & mask);
  if (node.op == Op::And && m.s.isNear(count) && m.graph.isConstant(node.operands[1]) &&
      (m.graph[node.operands[1]].immediate & mask) == mask) {
    count = node.operands[0];
  }
  return m.s.use(count).sized(1).in(kRcx);
}

Value twice(Site& m) { return m.s.emit(Inst::Sum, {m.result(), m.reg(x), m.reg(x)}); }
Value shift(Site& m) { return m.s.emit(m.inst, {m.result(), m.reg(x), shiftCount(m, m[y])}); }
bool byVariable(const Match& m) { return !m.graph.isConstant(m[y]); }

Value shiftByAnyRegister(Site& m) {
  return m.s.emit(m.inst, {m.result(), m.regOrMemory(x), shiftCount(m, m[y]).sized(m.size()).in(kNoRegister)});
}

Value rotateByConstant(Site& m) {
  const uint64_t count = m.root.op == Op::Rotl ? -bitsOf(m, c) : bitsOf(m, c);
  return m.s.emit(Inst::Rorx, {m.result(), m.regOrMemory(x), immediate(count & (m.root.type.bits - 1))});
}

Value funnel(Site& m) { return m.s.emit(m.inst, {m.result(), m.reg(x), m.reg(y), shiftCount(m, m[z])}); }

// The pattern is that of the upper half, which also defines the lower one when that is its twin.
Value fullProduct(Site& m) {
  const bool is_high = m.root.op != Op::Mul;
  const Ref low_ref = m.s.twin();
  const Operand high = m.result();
  const Operand low = m.result();
  if (m.inst == Inst::Mulx) {
    if (m.s.sharedFactor(m[x], m[y]) != m[x]) std::swap(m.bound[x.slot], m.bound[y.slot]);
    if (is_high && low_ref == dag::kNoRef) return m.s.emit(Inst::MulHigh, {high, m.regOrMemory(y), m.reg(x).in(kRdx)});
    m.s.emit(Inst::Mulx, {high, low, m.regOrMemory(y), m.reg(x).in(kRdx)});
  } else {
    putMemorySecond(m);
    m.s.emit(m.inst, {high.in(kRdx), low.in(kRax), m.regOrMemory(y), m.reg(x).in(kRax).with(Operand::kHidden)},
             Instruction::kUntied);
  }
  m.s.define(low_ref, low.value);
  return is_high ? high.value : low.value;
}

Value divide(Site& m) {
  const Op op = m.root.op;
  const bool is_signed = op == Op::DivS || op == Op::RemS;
  const bool is_remainder = op == Op::RemS || op == Op::RemU;
  const Operand quotient = m.result().in(kRax);
  const Operand remainder = m.result().in(kRdx).with(Operand::kEarly);
  m.s.emit(Inst::Divide, {quotient, remainder, m.reg(x).in(kRax), m.reg(y), immediate(is_signed)});
  m.s.define(m.s.twin(), quotient.value);
  return is_remainder ? remainder.value : quotient.value;
}

Value divideLong(Site& m) {
  const Operand quotient = m.result().in(kRax);
  const Operand remainder = m.result().in(kRdx);
  m.s.emit(Inst::Div, {remainder, quotient, m.regOrMemory(z), m.reg(x).in(kRdx).with(Operand::kHidden),
                       m.reg(y).in(kRax).with(Operand::kHidden)});
  m.s.define(m.s.twin(), quotient.value);
  return m.root.op == LowOp::RemainderLong ? remainder.value : quotient.value;
}

// One step of a carry chain. The pattern of the carry also defines the sum, when that is its twin.
Value chainStep(Site& m) {
  const bool adds = m.inst == Inst::Adc;
  const bool is_carry = m.root.type == dag::kBool;
  const Ref sum_ref = m.s.twin();
  const bool starts = isZero(m, z);
  if (!starts) m.s.carryToFlags(m[z]);
  if (adds) putMemorySecond(m);
  const Operand a = m.s.use(m[x]);
  const Operand b = m.s.useAny(m[y]);
  Value sum = kNoValue;
  if (starts && !adds && is_carry && sum_ref == dag::kNoRef) {
    m.s.emit(Inst::Cmp, {a, b});
  } else {
    const Inst first = adds ? Inst::Add : Inst::Sub;
    sum = m.s.emit(starts ? first : m.inst, {m.s.fresh(dag::kI64), a, b}, adds ? kCommutes : 0);
  }
  m.s.define(sum_ref, sum);
  if (!is_carry) return sum;
  return m.s.isNeeded(m.root_ref) ? m.s.emit(Inst::Set, {m.s.fresh(dag::kBool)}, 0, Flag::Below) : kNoValue;
}

// Conditions and conversions

Value materialize(Site& m) {
  const Flag flag = m.s.simpleCondition(m.root_ref);
  return m.s.emit(Inst::Set, {m.s.fresh(dag::kBool)}, 0, flag);
}

Value conditionalMove(Site& m) {
  Flag flag = m.s.simpleCondition(m[z]);
  if (folds(m, y)) {
    std::swap(m.bound[x.slot], m.bound[y.slot]);
    flag = opposite(flag);
  }
  return m.s.emit(Inst::Cmov, {m.result(), m.reg(y), m.regOrMemory(x)}, kCommutes, flag);
}

// Whether its pattern leaves exactly 0 or 1 in the low byte.
bool isSetFromFlags(const Match& m) {
  return m.node(x).op == Op::Compare || m.node(x).op == LowOp::CarryOut || m.node(x).op == LowOp::BorrowOut;
}

Value extendBool(Selector& s, Ref ref, bool is_clean) {
  if (is_clean) return s.emit(Inst::Movzx, {s.fresh(dag::kI32), s.use(ref)});
  return s.emit(Inst::And, {s.fresh(dag::kI32), s.use(ref).sized(4), immediate(1)});
}
Value zeroExtendBool(Site& m) { return extendBool(m.s, m[x], isSetFromFlags(m)); }
Value signExtendBool(Site& m) { return m.s.emit(Inst::Neg, {m.result(), m.s.use(zeroExtendBool(m)).sized(m.size())}); }

bool isAlreadyExtended(const Match& m) {
  switch (m.node(x).op) {
    case Op::Load: return true;
    case Op::Add:
    case Op::Sub:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::Shl:
    case Op::Shr:
    case Op::Sar:
    case Op::Rotl:
    case Op::Rotr:
    case Op::Select: return m.type(x) == dag::kI32;
    default: return false;
  }
}

Value zeroExtend(Site& m) {
  return m.s.emit(m.type(x) == dag::kI32 ? Inst::Mov : Inst::Movzx, {m.result().sized(4), m.s.useOrMemory(m[x])});
}
Value signExtend(Site& m) {
  return m.s.emit(m.type(x) == dag::kI32 ? Inst::Movsxd : Inst::Movsx, {m.result(), m.s.useOrMemory(m[x])});
}
Value moveAcrossBanks(Site& m) { return m.s.emit(m.size() == 8 ? Inst::Movq : Inst::Movd, {m.result(), m.reg(x)}); }

// Floats

Value floatBinary(Site& m) {
  const bool commutes = dag::commutes(m.root.op);
  if (commutes) putMemorySecond(m);
  return m.s.emit(forWidth(m.inst, m.root.type), {m.result(), m.reg(x), m.regOrMemory(y)}, commutes ? kCommutes : 0);
}

// These instructions copy the upper lanes from a second register. Naming the source for that avoids a false dependency.
Value floatUnary(Site& m) {
  const Operand source = m.s.use(m[x]);
  return m.s.emit(forWidth(m.inst, m.type(x)), {m.result(), source, source});
}

template <int Mode>
Value round(Site& m) {
  constexpr int kNoException = 8;
  return m.s.emit(forWidth(m.inst, m.root.type), {m.result(), m.reg(x), m.reg(x), immediate(Mode | kNoException)},
                  Instruction::kBasicRegisters);
}

Value changeSign(Site& m) {
  const uint64_t sign = uint64_t{1} << (m.root.type.bits - 1);
  const uint64_t mask[2] = {m.inst == Inst::Xorps ? sign : sign - 1, 0};
  return m.s.emit(m.inst, {m.result(), m.reg(x), m.s.pooled(mask, sizeof mask)});
}

Value fusedMultiplyAdd(Site& m) {
  putMemorySecond(m);
  return m.s.emit(forWidth(m.inst, m.root.type), {m.result(), m.reg(z), m.reg(x), m.regOrMemory(y)});
}

Value integerToFloat(Site& m) {
  const Operand zero = m.s.use(m.s.clear(m.root.type));
  return m.s.emit(forWidth(m.inst, m.root.type), {m.result(), zero, m.s.useOrMemory(m[x])});
}
Value floatToInteger(Site& m) { return m.s.emit(forWidth(m.inst, m.type(x)), {m.result(), m.s.useOrMemory(m[x])}); }

Value blend(Site& m, Value mask) {
  const Value chosen = m.s.emit(Inst::Andps, {m.result(), m.reg(x), m.s.use(mask)}, kCommutes);
  if (m.graph.isConstant(m[y]) && bitsOf(m, y) == 0) return chosen;
  const Value other = m.s.emit(Inst::Andnps, {m.result(), m.s.use(mask), m.reg(y)});
  return m.s.emit(Inst::Orps, {m.result(), m.s.use(chosen), m.s.use(other)}, kCommutes);
}

Value selectByFloats(Site& m) {
  // The predicates of cmpsd for the conditions from EqualF on; the last four take their operands the other way round.
  constexpr uint8_t kPredicates[] = {0, 4, 1, 5, 2, 6, 1, 5, 2, 6};
  const dag::Condition condition = m.node(n).condition();
  const bool swaps = condition >= dag::Condition::GreaterF;
  const int predicate = kPredicates[static_cast<int>(condition) - static_cast<int>(dag::Condition::EqualF)];
  return blend(m, m.s.emit(forWidth(Inst::Cmpss, m.root.type),
                           {m.result(), m.reg(swaps ? q : p), m.reg(swaps ? p : q), immediate(predicate)},
                           Instruction::kBasicRegisters));
}

Value selectByBool(Site& m) {
  const Value mask = m.s.emit(Inst::Neg, {m.s.fresh(dag::kI64), m.s.use(extendBool(m.s, m[z], false)).sized(8)});
  return blend(m, m.s.emit(Inst::Movq, {m.s.fresh(dag::kF64), m.s.use(mask)}));
}

// Memory

Value loadAs(Site& m, const dag::Node& load) {
  const int bytes = m.root.type.byteCount();
  const Bank bank = bankOf(m.root.type);
  const Operand memory = m.s.address(load.operands[0], load.offset(), bytes);
  if (bank == Bank::General && bytes < 4) return m.s.emit(Inst::Movzx, {m.result(), memory});
  return m.s.emit(moveFor(bank, bytes), {m.s.fresh(m.root.type), memory});
}
Value load(Site& m) { return loadAs(m, m.root); }
Value loadOtherType(Site& m) { return loadAs(m, m.node(n)); }

Value store(Site& m) {
  const int bytes = m.type(y).byteCount();
  return m.s.emit(moveFor(bankOf(m.type(y)), bytes), {m.memory(bytes), m.s.use(m[y])});
}

int64_t storedBits(const Match& m) { return dag::signExtended(bitsOf(m, c), m.type(c).bits); }
Value storeImmediate(Site& m) {
  return m.s.emit(Inst::Mov, {m.memory(m.type(c).byteCount()), immediate(storedBits(m))});
}

bool updatesInPlace(const Match& m) {
  return !m.type(n).isVector() && m.node(k).offset() == m.root.offset() && covers(m, n) && folds(m, k);
}

Value updateInPlace(Site& m) {
  const Operand source = m.isInt32Constant(y) ? immediate(m.value(y)) : m.s.use(m[y]);
  return m.s.emit(m.inst, {m.memory(m.type(n).byteCount()), source}, Instruction::kUntied);
}

Value exchange(Site& m) {
  const Operand memory = m.s.address(m[x], 0, m.root.type.byteCount());
  return m.s.emit(m.inst, {m.s.fresh(m.root.type), m.s.use(m[y]), memory}, m.inst == Inst::Xadd ? kLocked : 0);
}

Value compareExchange(Site& m) {
  return m.s.emit(Inst::Cmpxchg,
                  {m.result().in(kRax).with(Operand::kHidden), m.memory(m.root.type.byteCount()), m.s.use(m[z]),
                   m.s.use(m[y]).in(kRax)},
                  kLocked);
}

Value bare(Site& m) { return m.s.emit(m.inst, {}); }
Value prefetch(Site& m) { return m.s.emit(m.inst, {m.memory(0)}); }
Value scratchAddress(Site& m) { return m.s.emit(Inst::Lea, {m.result(), m.s.scratch(m.root.immediate)}); }
Value findRecord(Site& m) {
  return m.s.emit(Inst::FindRecord, {m.result().with(Operand::kEarly), m.result().with(Operand::kEarly), m.reg(x),
                                     m.reg(y), m.reg(z), immediate(m.root.immediate)});
}
Value allocate(Site& m) { return m.s.emit(Inst::Allocate, {m.result(), immediate(m.root.immediate), immediate(0)}); }

constexpr CpuLevel kV3 = CpuLevel::V3;
constexpr int kExchange = static_cast<int>(dag::AtomicOperation::Exchange);

// Among the rows for one opcode, the first that matches wins.
// clang-format off
constexpr auto kRules = byRoot<Rule>({
  // name            match                                   action               instruction      condition
  {"add-scaled",     Add(x, Shl(y, c).as(n)),                addScaled,           Inst::Lea,
                          WHEN(m.inRange(c, 1, 3) && covers(m, n))},
  {"add",            Add(x, y),                              commutative,         Inst::Sum},
  {"negate",         Sub(0, x),                              unary,               Inst::Neg},
  {"sub-constant",   Sub(x, c),                              subtractConstant,    Inst::Sum,
                          WHEN(m.inRange(c, -INT32_MAX, INT32_MAX))},
  {"sub",            Sub(x, y),                              binary,              Inst::Sub},
  {"mul-in-chain",   Mul(x, y),                              fullProduct,         Inst::Mulx,
                          WHEN(selectorOf(m).mustKeepFlags()), kV3},
  {"mul-lea",        Mul(x, c),                              multiplyByLea,       Inst::Lea,
                          WHEN(m.value(c) == 3 || m.value(c) == 5 || m.value(c) == 9)},
  {"mul-immediate",  Mul(x, c),                              multiplyByImmediate, Inst::Imul,      WHEN(isInt32(m.value(c)))},
  {"mul",            Mul(x, y),                              commutative,         Inst::Imul},
  {"mulx",           MulHighU(x, y),                         fullProduct,         Inst::Mulx,      nullptr, kV3},
  {"mul-high",       MulHighU(x, y),                         fullProduct,         Inst::Mul},
  {"mul-high-signed", MulHighS(x, y),                        fullProduct,         Inst::Imul},
  {"div",            DivU(x, y),                             divide},
  {"rem",            RemU(x, y),                             divide},
  {"div-signed",     DivS(x, y),                             divide},
  {"rem-signed",     RemS(x, y),                             divide},
  {"div-long",       DivideLong(x, y, z),                    divideLong},
  {"rem-long",       RemainderLong(x, y, z),                 divideLong},
  {"add-carry",      AddCarry(x, y, z),                      chainStep,           Inst::Adc},
  {"carry-out",      CarryOut(x, y, z),                      chainStep,           Inst::Adc},
  {"sub-borrow",     SubBorrow(x, y, z),                     chainStep,           Inst::Sbb},
  {"borrow-out",     BorrowOut(x, y, z),                     chainStep,           Inst::Sbb},

  {"add-32",         And(Add(x, y).as(n), c),                in32Bits<commutative>, Inst::Sum,       keepsLowHalf},
  {"sub-32",         And(Sub(x, y).as(n), c),                in32Bits<binary>,    Inst::Sub,       keepsLowHalf},
  {"mul-32",         And(Mul(x, y).as(n), c),                in32Bits<commutative>, Inst::Imul,      keepsLowHalf},
  {"xor-32",         And(Xor(x, y).as(n), c),                in32Bits<commutative>, Inst::Xor,       keepsLowHalf},
  {"or-32",          And(Or(x, y).as(n), c),                 in32Bits<commutative>, Inst::Or,        keepsLowHalf},
  {"shl-32",         And(Shl(x, y).as(n), c),                in32Bits<shift>,     Inst::Shl,
                          WHEN(keepsLowHalf(m) && m.inRange(y, 0, 31))},
  {"and-low-bytes",  And(x, c),                              maskLowBytes,        Inst::Movzx,
                          WHEN(bitsOf(m, c) == UINT8_MAX || bitsOf(m, c) == UINT16_MAX || bitsOf(m, c) == UINT32_MAX)},
  {"and-32",         And(x, c),                              maskIn32Bits,        Inst::And,       WHEN(bitsOf(m, c) <= UINT32_MAX)},
  {"andn",           And(Xor(x, -1).as(n), y),               andNot,              Inst::Andn,      WHEN(isWord(m) && covers(m, n)), kV3},
  {"and-sign",       And(Sar(x, 63).as(n), y),               maskBySign,          Inst::And,
                          WHEN(m.root.type == dag::kI64 && covers(m, n))},
  {"blsr",           And(Add(x, -1).as(n), x),               unary,               Inst::Blsr,      WHEN(covers(m, n)), kV3},
  {"and",            And(x, y),                              commutative,         Inst::And},
  {"or",             Or(x, y),                               commutative,         Inst::Or},
  {"not",            Xor(x, -1),                             unary,               Inst::Not},
  {"xor",            Xor(x, y),                              commutative,         Inst::Xor},
  {"double",         Shl(x, 1),                              twice},
  {"shlx",           Shl(x, y),                              shiftByAnyRegister,  Inst::Shlx,      byVariable, kV3},
  {"shl",            Shl(x, y),                              shift,               Inst::Shl},
  {"shrx",           Shr(x, y),                              shiftByAnyRegister,  Inst::Shrx,      byVariable, kV3},
  {"shr",            Shr(x, y),                              shift,               Inst::Shr},
  {"sarx",           Sar(x, y),                              shiftByAnyRegister,  Inst::Sarx,      byVariable, kV3},
  {"sar",            Sar(x, y),                              shift,               Inst::Sar},
  {"rorx-left",      Rotl(x, c),                             rotateByConstant,    Inst::Rorx,      nullptr, kV3},
  {"rol",            Rotl(x, y),                             shift,               Inst::Rol},
  {"rorx",           Rotr(x, c),                             rotateByConstant,    Inst::Rorx,      nullptr, kV3},
  {"ror",            Rotr(x, y),                             shift,               Inst::Ror},
  {"shld",           FunnelLeft(x, y, z),                    funnel,              Inst::Shld},
  {"shrd",           FunnelRight(y, x, z),                   funnel,              Inst::Shrd},
  {"lzcnt",          Clz(x),                                 unaryFromMemory,     Inst::Lzcnt},
  {"tzcnt",          Ctz(x),                                 unaryFromMemory,     Inst::Tzcnt},
  {"popcnt",         Popcount(x),                            unaryFromMemory,     Inst::Popcnt},
  {"bsr",            HighestBit(x),                          unaryFromMemory,     Inst::Bsr},
  {"bswap",          ByteSwap(x),                            unary,               Inst::Bswap},

  {"compare",        Compare(x, y),                          materialize},
  {"add-overflow",   AddOverflowS(x, y),                     materialize},
  {"sub-overflow",   SubOverflowS(x, y),                     materialize},
  {"mul-overflow",   MulOverflowS(x, y),                     materialize},
  {"mul-carry",      MulOverflowU(x, y),                     materialize},
  {"blend-floats",   Select(Compare(p, q).as(n), x, y),      selectByFloats,      Inst::Cmpss,
                          WHEN(isFloat(m) && m.type(p) == m.root.type)},
  {"blend",          Select(z, x, y),                        selectByBool,        Inst::Andps,     isFloat},
  {"cmov",           Select(z, x, y),                        conditionalMove,     Inst::Cmov},

  {"truncate",       Truncate(x),                            same},
  {"any-extend",     AnyExtend(x),                           same},
  {"zext-bool",      ZeroExtend(x),                          zeroExtendBool,      Inst::Movzx,     WHEN(m.type(x) == dag::kBool)},
  {"zext-free",      ZeroExtend(x),                          same,                Inst::Mov,       isAlreadyExtended},
  {"zext",           ZeroExtend(x),                          zeroExtend},
  {"sext-bool",      SignExtend(x),                          signExtendBool,      Inst::Neg,       WHEN(m.type(x) == dag::kBool)},
  {"sext",           SignExtend(x),                          signExtend},
  {"bitcast-same",   Bitcast(x),                             same,                Inst::Mov,       WHEN(m.type(x) == m.root.type)},
  {"bitcast-load",   Bitcast(Load(p).as(n)),                 loadOtherType,       Inst::Mov,       WHEN(folds(m, n))},
  {"bitcast",        Bitcast(x),                             moveAcrossBanks},
  {"to-float",       SignedToFloat(x),                       integerToFloat,      Inst::Cvtsi2ss},
  {"to-integer",     FloatToSigned(x),                       floatToInteger,      Inst::Cvttss2si},
  {"float-convert",  FloatConvert(x),                        floatUnary,          Inst::Cvtss2sd},

  {"fadd",           FAdd(x, y),                             floatBinary,         Inst::Addss},
  {"fsub",           FSub(x, y),                             floatBinary,         Inst::Subss},
  {"fmul",           FMul(x, y),                             floatBinary,         Inst::Mulss},
  {"fdiv",           FDiv(x, y),                             floatBinary,         Inst::Divss},
  {"fmin",           FMin(y, x),                             floatBinary,         Inst::Minss},
  {"fmax",           FMax(y, x),                             floatBinary,         Inst::Maxss},
  {"fneg",           FNeg(x),                                changeSign,          Inst::Xorps},
  {"fabs",           FAbs(x),                                changeSign,          Inst::Andps},
  {"fma",            Fma(x, y, z),                           fusedMultiplyAdd,    Inst::Vfmadd231ss},
  {"sqrt",           Sqrt(x),                                floatUnary,          Inst::Sqrtss},
  {"round",          Round(x),                               round<0>,            Inst::Roundss},
  {"floor",          Floor(x),                               round<1>,            Inst::Roundss},
  {"ceil",           Ceil(x),                                round<2>,            Inst::Roundss},
  {"ftrunc",         FTrunc(x),                              round<3>,            Inst::Roundss},

  {"load",           Load(x),                                load},
  {"store-immediate", Store(x, c),                           storeImmediate,      Inst::Mov,
                          WHEN(!m.type(c).isVector() && isInt32(storedBits(m)))},
  {"store-bitcast",  Store(x, Bitcast(y).as(n)),             store,               Inst::Mov,
                          WHEN(!m.type(y).isVector() && !m.type(n).isVector() && selectorOf(m).isNear(m[n]))},
  {"add-memory",     Store(x, Add(Load(x).as(k), y).as(n)),  updateInPlace,       Inst::Add,       updatesInPlace},
  {"sub-memory",     Store(x, Sub(Load(x).as(k), y).as(n)),  updateInPlace,       Inst::Sub,       updatesInPlace},
  {"and-memory",     Store(x, And(Load(x).as(k), y).as(n)),  updateInPlace,       Inst::And,       updatesInPlace},
  {"or-memory",      Store(x, Or(Load(x).as(k), y).as(n)),   updateInPlace,       Inst::Or,        updatesInPlace},
  {"xor-memory",     Store(x, Xor(Load(x).as(k), y).as(n)),  updateInPlace,       Inst::Xor,       updatesInPlace},
  {"store",          Store(x, y),                            store},
  {"atomic-load",    AtomicLoad(x),                          load},
  {"xchg",           AtomicUpdate(x, y).with(kExchange),     exchange,            Inst::Xchg},
  {"xadd",           AtomicUpdate(x, y),                     exchange,            Inst::Xadd},
  {"cmpxchg",        CompareExchange(x, y, z),               compareExchange},
  {"fence",          Fence(),                                bare,                Inst::Mfence},
  {"prefetch",       Prefetch(x),                            prefetch,            Inst::Prefetcht0},
  {"scratch",        Scratch(),                              scratchAddress},
  {"find-record",    Intrinsic(x, y, z),                     findRecord},
  {"allocate",       Allocate(),                             allocate},
});
// clang-format on

// A row that only names the root's operands needs no matcher.
bool isMatch(const Rule& rule, const Filter& filter, Site& site) {
  const int count = dag::infoOf(site.root.op).operand_count;
  if (rule.match.size != count + 1 || filter.first != Op::Nop || filter.second != Op::Nop) {
    const Op left = site.graph[site.root.operands[0]].op;
    const Op right = site.graph[site.root.operands[1]].op;
    if (!filter.admits(left, right) && !(dag::commutes(site.root.op) && filter.admits(right, left))) return false;
    return matches(rule.match, rule.condition, site);
  }
  for (int index = 0; index < count; ++index) site.bound[rule.match.tokens[index + 1].code] = site.root.operands[index];
  return rule.condition == nullptr || rule.condition(site);
}

}  // namespace

Value selectScalar(Selector& selector, Ref ref, uint32_t* counts) {
  Site site(selector, ref);
  const int op = static_cast<int>(site.root.op);
  for (int index = kRules.starts[op]; index < kRules.starts[op + 1]; ++index) {
    const Rule& rule = kRules.rules[index];
    if (!selector.has(rule.level) || !isMatch(rule, kRules.filters[index], site)) continue;
    if (counts != nullptr) ++counts[index];
    site.inst = rule.inst;
    return rule.action(site);
  }
  std::fprintf(stderr, "limb: internal error: no pattern for %s\n", site.graph.nameOf(site.root.op));
  std::abort();
}

std::vector<const char*> scalarPatternNames() {
  std::vector<const char*> names;
  for (const Rule& rule : kRules.all()) names.push_back(rule.name);
  return names;
}

}  // namespace limb::isel
