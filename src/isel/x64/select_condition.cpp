// Conditions in the flags. A comparison is repeated for each branch or move that reads it, so that it fuses with the
// branch and no i1 takes a register. A carry cannot be repeated: it is left in the flags when nothing that lies between
// it and its reader changes them, and goes through a register otherwise.
#include <utility>

#include "dag/tuning.h"
#include "isel/x64/selector.h"

namespace limb::isel {

using dag::Condition;
using dag::Node;
using dag::Op;
using dag::Ref;

namespace {

// By Condition. A float test is made as a > b or a >= b, which a NaN fails without a look at the parity flag.
struct Test {
  Flag flag;
  bool swaps = false;
};
// clang-format off
constexpr Test kTests[dag::kConditionCount] = {
    {Flag::Equal}, {Flag::NotEqual},
    {Flag::Less}, {Flag::LessEqual}, {Flag::Greater}, {Flag::GreaterEqual},
    {Flag::Below}, {Flag::BelowEqual}, {Flag::Above}, {Flag::AboveEqual},
    {Flag::EqualOrdered}, {Flag::NotEqualOrUnordered},
    {Flag::Above, true}, {Flag::BelowEqual, true}, {Flag::AboveEqual, true}, {Flag::Below, true},
    {Flag::Above}, {Flag::BelowEqual}, {Flag::AboveEqual}, {Flag::Below},
};
// clang-format on

Flag flagOf(Condition condition) { return kTests[static_cast<int>(condition)].flag; }
bool isEquality(Condition condition) { return condition <= Condition::NotEqual; }
bool isSigned(Condition condition) { return condition >= Condition::LessS && condition <= Condition::GreaterEqualS; }
bool isCarry(Op op) { return op == LowOp::CarryOut || op == LowOp::BorrowOut; }

}  // namespace

Flag Selector::compareFloats(const Node& node) {
  const Test test = kTests[node.immediate];
  const Ref a = node.operands[test.swaps];
  const Ref b = node.operands[!test.swaps];
  emit(typeOf(a) == dag::kF64 ? Inst::Ucomisd : Inst::Ucomiss, {use(a), useOrMemory(b)});
  if (a == b && test.flag >= Flag::EqualOrdered) return test.flag == Flag::EqualOrdered ? Flag::NoParity : Flag::Parity;
  return test.flag;
}

// Compares an And with zero; `flag` is Equal or NotEqual.
Flag Selector::testBits(Ref ref, Flag flag) {
  Ref value = (*this)[ref].operands[0];
  const Ref mask = (*this)[ref].operands[1];
  const auto bits = static_cast<uint64_t>((*this)[mask].immediate);
  if (!graph_->isConstant(mask)) {
    emit(Inst::Test, {useOrMemory(value), use(mask)});
  } else if (bits <= UINT8_MAX) {
    if (canCover(value, Op::ZeroExtend) && typeOf((*this)[value].operands[0]).bits >= 8)
      value = (*this)[value].operands[0];
    emit(Inst::Test, {useOrMemory(value).sized(1), immediate(static_cast<int8_t>(bits))});
  } else if (bits <= UINT32_MAX && typeOf(value).bits >= 32) {
    emit(Inst::Test, {useOrMemory(value).sized(4), immediate(static_cast<int32_t>(bits))});
  } else if ((bits & (bits - 1)) == 0) {
    emit(Inst::Bt, {use(value), immediate(__builtin_ctzll(bits))});
    return flag == Flag::Equal ? Flag::AboveEqual : Flag::Below;
  } else {
    emit(Inst::Test, {useOrMemory(mask), use(value)});
  }
  return flag;
}

Flag Selector::compareIntegers(const Node& node) {
  Ref a = node.operands[0];
  Ref b = node.operands[1];
  Condition condition = node.condition();
  if (graph_->isConstant(a) || (canFold(a) && !graph_->isConstant(b))) {
    std::swap(a, b);
    condition = dag::swapped(condition);
  }
  int64_t number = 0;
  if (!graph_->isSmallConstant(b, number) || !isInt32(number)) {
    if (canFold(a) && graph_->isConstant(b)) {
      emit(Inst::Cmp, {useOrMemory(a), use(b)});
    } else {
      emit(Inst::Cmp, {use(a), useOrMemory(b)});
    }
    return flagOf(condition);
  }
  if (number == 0 && isEquality(condition) && canCover(a, Op::And)) return testBits(a, flagOf(condition));
  if (canCover(a, Op::ZeroExtend) && !isSigned(condition)) {
    const Ref narrow = (*this)[a].operands[0];
    const int bits = typeOf(narrow).bits;
    // A 16-bit immediate stalls the decoder.
    if ((bits == 8 || bits == 32) && number >> bits == 0) {
      a = narrow;
      number = dag::signExtended(number, bits);
    }
  }
  if (number == 0 && !canFold(a)) {
    emit(Inst::Test, {use(a), use(a)});
  } else {
    emit(Inst::Cmp, {useOrMemory(a), immediate(number)});
  }
  return flagOf(condition);
}

Flag Selector::testOverflow(const Node& node) {
  const Operand a = use(node.operands[0]);
  const Ref b = node.operands[1];
  if (node.op == Op::AddOverflowS) {
    emit(Inst::Add, {fresh(dag::kI64), a, useAny(b)}, Instruction::kCommutes);
  } else if (node.op == Op::SubOverflowS) {
    emit(Inst::Cmp, {a, useAny(b)});
  } else if (node.op == Op::MulOverflowS) {
    emit(Inst::Imul, {fresh(dag::kI64), a, useOrMemory(b)}, Instruction::kCommutes);
  } else {
    emit(Inst::Mul,
         {fresh(dag::kI64).in(kRdx), fresh(dag::kI64).in(kRax), useOrMemory(b), a.in(kRax).with(Operand::kHidden)});
  }
  return Flag::Overflow;
}

bool Selector::staysInFlags(Ref carry) const {
  if (!isNear(carry) || at_ - carry > dag::tuning::kMaxCarryDistance ||
      (mustKeepFlags() && carry_in_flags_ != carry && carry_in_flags_ != at_)) {
    return false;
  }
  for (Ref ref = carry + 1; ref < at_; ++ref) {
    const Node& node = (*this)[ref];
    const Facts& facts = facts_[ref];
    if (node.op == Op::Const || (facts.uses == 0 && !facts.in_snapshot && !facts.needed)) continue;
    if (node.type.isVector()) return false;
    switch (node.op) {
      case Op::Load:
      case Op::Snapshot:
      case Op::Parts: break;
      case Op::Mul:
      case Op::MulHighU:
        if (!has(CpuLevel::V3) || node.type != dag::kI64) return false;
        break;
      case Op::Select:
        if (node.operands[0] != carry || !node.type.isInteger()) return false;
        break;
      case Op::Xor:
        // Only the inversion that the reader is looking through.
        if (node.operands[0] != carry || !hasOneUse(ref) || (*this)[at_].operands[0] != ref) return false;
        break;
      case LowOp::AddCarry:
      case LowOp::SubBorrow:
        // Only the twin of the node being visited, which shares its instruction.
        if (twin() != ref) return false;
        break;
      default: return false;
    }
  }
  return true;
}

void Selector::carryToFlags(Ref carry) {
  if (isCarry((*this)[carry].op) && staysInFlags(carry)) {
    carry_in_flags_ = carry;
  } else {
    emit(Inst::Bt, {use(carry).sized(4), immediate(0)});
  }
}

Flag Selector::condition(Ref ref) {
  const Node& node = (*this)[ref];
  if (isNear(ref)) {
    if (node.op == Op::Compare) {
      return dag::isFloatCondition(node.condition()) ? compareFloats(node) : compareIntegers(node);
    } else if (node.op == Op::Xor && graph_->isConstant(node.operands[1]) && (*this)[node.operands[1]].immediate != 0) {
      return opposite(condition(node.operands[0]));
    } else if (dag::infoOf(node.op).signature == dag::Signature::Overflow) {
      return testOverflow(node);
    } else if (isCarry(node.op) && staysInFlags(ref)) {
      carry_in_flags_ = ref;
      return Flag::Below;
    } else if (const Flag flag = node.op == Op::Output ? flagOfOutput(ref) : Flag::Always; flag != Flag::Always) {
      return flag;
    }
  }
  emit(Inst::Test, {useOrMemory(ref), immediate(1)});
  return Flag::NotEqual;
}

Flag Selector::simpleCondition(Ref ref) {
  const Flag flag = condition(ref);
  if (flag < Flag::EqualOrdered) return flag;
  const Value ordered = emit(Inst::Set, {fresh(dag::kBool)}, 0, Flag::NoParity);
  const Value equal = emit(Inst::Set, {fresh(dag::kBool)}, 0, Flag::Equal);
  emit(Inst::Test, {use(ordered), use(equal)});
  return flag == Flag::EqualOrdered ? Flag::NotEqual : Flag::Equal;
}

}  // namespace limb::isel
