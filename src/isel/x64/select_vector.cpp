// Selects the instruction for a legal vector node, and puts the node's operands in the order that it takes them.
#include <bit>

#include "isel/x64/selector.h"
#include "isel/x64/vector_patterns.h"

namespace limb::isel {
namespace {

using dag::Node;
using dag::Op;
using dag::Ref;
using legalize::vector::kBlockBytes;
using legalize::vector::Picks;

// The immediate of cmpps, or of vpcmp, for each Condition.
// clang-format off
constexpr uint8_t kPredicates[dag::kConditionCount] = {
    0, 4,                // equal, not equal
    1, 2, 6, 5,          // signed: less, less or equal, greater, greater or equal
    1, 2, 6, 5,          // unsigned
    0, 4, 1, 5, 2, 6,    // floats: equal, less, and less or equal, each followed by its negation
    14, 10, 13, 9,       // greater, and greater or equal, likewise
};
// clang-format on

struct Logic {
  Op op;
  Inst lanes;
  Inst widest;  // 64 bytes take a form that names a lane width
  Inst mask;
};
constexpr Logic kLogic[] = {
    {Op::And, Inst::Pand, Inst::Vpandd, Inst::Kandq},
    {Op::Or, Inst::Por, Inst::Vpord, Inst::Korq},
    {Op::Xor, Inst::Pxor, Inst::Vpxord, Inst::Kxorq},
};

int roundingMode(Op op) {
  constexpr int kNoInexact = 8;
  return kNoInexact | (op == Op::Floor ? 1 : op == Op::Ceil ? 2 : op == Op::FTrunc ? 3 : 0);
}

class VectorSelector {
 public:
  VectorSelector(Selector& selector, Ref ref)
      : s_(selector),
        ref_(ref),
        node_(selector[ref]),
        a_(node_.operands[0]),
        b_(node_.operands[1]),
        c_(node_.operands[2]) {}

  Value select() {
    switch (node_.op) {
      case Op::And:
      case Op::Or:
      case Op::Xor: return logic();
      case Op::AssertRange: return s_.use(a_).value;
      case Op::Bitcast: return moveMask();
      case LowOp::FromScalar: return fromScalar(a_);
      case Op::ExtractLane: return toScalar();
      case LowOp::Piece: return piece();
      case LowOp::PickBytes: return shuffle();
      default: return fromTable();
    }
  }

 private:
  int sizeOf(Ref ref) const { return s_.typeOf(ref).byteCount(); }
  Operand result() { return s_.fresh(node_.type); }

  // An operand that may be in memory, seen through changes of lane type. A view of a smaller value has no such memory.
  Operand source(Ref ref) {
    while (s_.canCover(ref, LowOp::Piece) && sizeOf(s_[ref].operands[0]) == sizeOf(ref)) ref = s_[ref].operands[0];
    return s_[ref].op == LowOp::Piece || s_[ref].op == LowOp::FromScalar ? s_.use(ref) : s_.useOrMemory(ref);
  }

  bool prefersMemory(Ref ref) const {
    if (s_.canCover(ref, LowOp::Piece)) return prefersMemory(s_[ref].operands[0]);
    return s_.canFold(ref) || s_[ref].op == Op::Const;
  }

  Value binary(Inst inst, Ref left, Ref right, bool commutes) {
    if (commutes && prefersMemory(left) && !prefersMemory(right)) std::swap(left, right);
    return s_.emit(inst, {result(), s_.use(left), source(right)}, commutes ? Instruction::kCommutes : 0);
  }

  bool isComplement(Ref ref) const {
    int64_t value = 0;
    return s_[ref].op == Op::Xor && s_.graph().isSmallConstant(s_[ref].operands[1], value) && value == -1;
  }

  Value logic() {
    const Logic* logic = kLogic;
    while (logic->op != node_.op) ++logic;
    if (node_.type.isMask()) return s_.emit(logic->mask, {result(), s_.use(a_), s_.use(b_)});
    const bool widest = node_.type.byteCount() == 64;
    if (node_.op == Op::And && (isComplement(a_) || isComplement(b_))) {
      if (!isComplement(a_)) std::swap(a_, b_);
      return binary(widest ? Inst::Vpandnd : Inst::Pandn, s_[a_].operands[0], b_, false);
    }
    return binary(widest ? logic->widest : logic->lanes, a_, b_, true);
  }

  // Between a mask register and an i64. A constant shift on the way there and back stays in the mask registers.
  Value moveMask() {
    const Node& shift = s_[a_];
    if (node_.type.isMask() && (shift.op == Op::Shl || shift.op == Op::Shr) && s_[shift.operands[1]].op == Op::Const) {
      const Node& bits = s_[shift.operands[0]];
      if (bits.op == Op::Bitcast && s_.typeOf(bits.operands[0]).isMask()) {
        const Operand count = immediate(s_[shift.operands[1]].immediate & 63);
        return s_.emit(shift.op == Op::Shl ? Inst::Kshiftlq : Inst::Kshiftrq,
                       {result(), s_.use(bits.operands[0]), count});
      }
    }
    return s_.emit(Inst::Kmovq, {result(), s_.use(a_)});
  }

  Value fromScalar(Ref scalar) {
    if (s_.typeOf(scalar).isFloat()) return s_.use(scalar).value;
    const Operand block = s_.fresh(Bank::Vector, kBlockBytes);
    if (sizeOf(scalar) < 4) return s_.emit(Inst::Movd, {block, s_.use(scalar).sized(4)});
    return s_.emit(sizeOf(scalar) == 8 ? Inst::Movq : Inst::Movd, {block, s_.useOrMemory(scalar)});
  }

  Value toScalar() {
    if (node_.type.isFloat()) return s_.use(a_).value;
    return s_.emit(node_.type.bits == 64 ? Inst::Movq : Inst::Movd, {result(), s_.use(a_)});
  }

  Value piece() {
    if (node_.immediate == 0) return s_.use(a_).value;
    const Inst inst = sizeOf(a_) == 32     ? Inst::Vextracti128
                      : sizeOf(ref_) == 32 ? Inst::Vextracti64x4
                                           : Inst::Vextracti32x4;
    return s_.emit(inst, {result(), s_.use(a_), immediate(node_.immediate)});
  }

  Operand control(const Picks& picks, const ShufflePattern& pattern) {
    const int size = pattern.element_bytes;
    const int reach = pattern.operands == ShufflePattern::kControlLast ? kBlockBytes : 2 * picks.size / size;
    uint8_t bytes[legalize::vector::kMaxRegisterBytes] = {};
    for (int element = 0; element < picks.size / size; ++element) {
      bytes[element * size] = picks.sourceOf(element, size) & (reach - 1);
    }
    const Operand pooled = s_.pooled(bytes, picks.size);
    return pattern.operands == ShufflePattern::kControlLast ? pooled
                                                            : s_.use(s_.emit(Inst::Movups, {result(), pooled}));
  }

  Value shuffle() {
    const Picks picks = Picks::of(s_.graph(), c_);
    const ShuffleChoice choice = findShufflePattern(s_.level(), picks);
    const ShufflePattern& pattern = *choice.pattern;
    if (choice.swaps) std::swap(a_, b_);
    const Operand last = choice.immediate == ShufflePattern::kNoImmediate ? Operand{} : immediate(choice.immediate);
    const Operand a = s_.use(a_);
    const auto emit = [&](Operand first, Operand second, Operand third) {
      return s_.emit(pattern.inst, {result(), first, second, third}, pattern.options);
    };
    switch (pattern.operands) {
      case ShufflePattern::kOne: return emit(a, last, {});
      case ShufflePattern::kTwo: return emit(a, a_ == b_ ? a : source(b_), last);
      case ShufflePattern::kLowBlock: return emit(a.sized(kBlockBytes), {}, {});
      case ShufflePattern::kInsertBlock: return emit(a, s_.use(b_).sized(kBlockBytes), last);
      case ShufflePattern::kControlLast: return emit(a, control(picks, pattern), {});
      case ShufflePattern::kControlFirst: return emit(control(picks, pattern), a, {});
      case ShufflePattern::kControlThenTwo: break;
    }
    return emit(control(picks, pattern), a, s_.use(b_));
  }

  Value shift(Inst inst) {
    if (s_[b_].op == Op::Const) return s_.emit(inst, {result(), s_.use(a_), immediate(s_[b_].immediate & 63)});
    const Operand count = s_.use(fromScalar(b_));
    return s_.emit(inst, {result(), s_.use(a_), count});
  }

  // The instruction overwrites one operand: the addend, as suits a sum, unless that is best read from memory.
  Value fused(Inst inst) {
    if (prefersMemory(a_) && !prefersMemory(b_)) std::swap(a_, b_);
    if (!prefersMemory(c_)) return s_.emit(inst, {result(), s_.use(c_), s_.use(a_), source(b_)});
    if (s_.hasOneUse(b_) && s_.isNear(b_) && s_[b_].op != Op::Const) std::swap(a_, b_);
    const Inst onto_factor = inst == Inst::Vfmadd231ps ? Inst::Vfmadd213ps : Inst::Vfmadd213pd;
    return s_.emit(onto_factor, {result(), s_.use(a_), s_.use(b_), source(c_)});
  }

  Value broadcast(Inst inst) {
    const Operand scalar = s_.canFold(a_) ? s_.useOrMemory(a_) : s_.use(fromScalar(a_)).sized(kBlockBytes);
    return s_.emit(inst, {result(), scalar});
  }

  // A widening conversion reads only part of its operand, so memory serves only when it is just that part.
  Value convert(Inst inst) {
    const bool reads_all = s_.typeOf(a_).lanes <= node_.type.lanes;
    if (inst == Inst::Vcvtps2ph) return s_.emit(inst, {result(), s_.use(a_), immediate(0)});
    const Ref block = s_.canCover(a_, LowOp::Piece) ? s_[a_].operands[0] : a_;
    if (const Ref scalar = s_[block].operands[0]; s_.canCover(block, LowOp::FromScalar) && s_.canFold(scalar)) {
      const bool is_exact = s_.typeOf(scalar).bits == s_.typeOf(a_).bits * node_.type.lanes;
      if (is_exact) return s_.emit(inst, {result(), s_.useOrMemory(scalar)});
    }
    return s_.emit(inst, {result(), reads_all ? source(a_) : s_.use(a_)});
  }

  Value masked(Inst inst, bool by_mask_register) {
    const bool loads = node_.op == Op::MaskedLoad;
    const Operand memory = s_.address(a_, node_.offset(), sizeOf(loads ? ref_ : b_));
    const Operand mask = s_.use(loads ? b_ : c_);
    if (loads && by_mask_register) return s_.emit(inst, {result(), memory, mask.asWriteMask()}, kZeroing);
    if (loads) return s_.emit(inst, {result(), mask, memory});
    if (by_mask_register) {
      s_.emit(inst, {memory, s_.use(b_), mask.asWriteMask()});
    } else {
      s_.emit(inst, {memory, mask, s_.use(b_)});
    }
    return kNoValue;
  }

  // These clear their mask as they go, so they get a copy. A gather leaves lanes that are off as they were.
  // Both keep to the first 16 registers: emulators misread the bit that extends the index, and refuse the instruction.
  Value indexed(Inst inst, dag::Type data) {
    const std::span<const Ref> operands = s_.graph().operandsOf(ref_);
    const int shift = std::countr_zero(data.bits) - 3;
    const Operand memory = s_.indexedByVector(operands[0], node_.offset(), s_.use(operands[1]), shift, data.bits / 8);
    Operand mask = s_.use(s_.copy(s_.use(operands.back()).value));
    if (s_.has(CpuLevel::V4)) mask = mask.asWriteMask();
    if (node_.op == Op::Scatter) {
      s_.emit(inst, {memory, s_.use(operands[2]), mask}, Instruction::kBasicRegisters);
      return kNoValue;
    }
    const Operand zeros = s_.use(s_.clear(data));
    return s_.emit(inst, {result().with(Operand::kEarly), zeros, memory, mask}, Instruction::kBasicRegisters);
  }

  Value fromTable() {
    const dag::Type data = dataTypeOf(s_.graph(), node_, s_.graph().operandsOf(ref_));
    const VectorChoice choice = findVectorPattern(s_.level(), s_.graph(), node_, data);
    const Inst inst = choice.instruction->inst;
    switch (choice.pattern->form) {
      case Form::Unary: return s_.emit(inst, {result(), source(a_)});
      case Form::Binary: return binary(inst, a_, b_, dag::commutes(node_.op) || isEquality());
      case Form::Reversed: return binary(inst, b_, a_, false);
      case Form::AgainstZero: return s_.emit(inst, {result(), s_.use(s_.clear(data)), source(a_)});
      case Form::Round: return s_.emit(inst, {result(), source(a_), immediate(roundingMode(node_.op))});
      case Form::Shift: return shift(inst);
      case Form::Fused: return fused(inst);
      case Form::Broadcast: return broadcast(inst);
      case Form::Convert: return convert(inst);
      case Form::CompareByNumber:
        return s_.emit(inst, {result(), s_.use(a_), source(b_), immediate(kPredicates[node_.immediate])});
      // Both take their second operand where the mask is set.
      case Form::BlendByLanes: return s_.emit(inst, {result(), s_.use(c_), source(b_), s_.use(a_)});
      case Form::BlendByMask: return s_.emit(inst, {result(), s_.use(c_), source(b_), s_.use(a_).asWriteMask()});
      case Form::SignBits: return s_.emit(inst, {result().sized(4), s_.use(a_)});
      case Form::MaskedByLanes: return masked(inst, false);
      case Form::MaskedByMask: return masked(inst, true);
      case Form::Indexed: break;
    }
    return indexed(inst, data);
  }

  bool isEquality() const { return node_.op == LowOp::CompareLanes && node_.condition() == dag::Condition::Equal; }

  Selector& s_;
  Ref ref_;
  const Node& node_;
  Ref a_;
  Ref b_;
  Ref c_;
};

}  // namespace

Value selectVector(Selector& selector, Ref ref) { return VectorSelector(selector, ref).select(); }

}  // namespace limb::isel
