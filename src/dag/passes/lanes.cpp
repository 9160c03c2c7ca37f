// See lanes.h.
#include "dag/passes/lanes.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "dag/tuning.h"

namespace limb::dag {
namespace {

constexpr int kMaxLanes = 64;

constexpr char kDependent[] = "each pass needs the result of the last";
constexpr char kNoVectorForm[] = "an operation has no vector form";

// The operations whose result is the same in any order, with the value that changes nothing.
struct Reduction {
  Op op;
  int64_t identity;
  bool is_signed_limit = false;  // the identity has its top bit flipped
};
constexpr Reduction kReductions[] = {{Op::Add, 0},  {Op::Mul, 1},         {Op::And, -1},
                                     {Op::Or, 0},   {Op::Xor, 0},         {Op::MinU, -1},
                                     {Op::MaxU, 0}, {Op::MinS, -1, true}, {Op::MaxS, 0, true}};

const Reduction* findReduction(Op op) {
  const auto* found = std::ranges::find(kReductions, op == Op::Sub ? Op::Add : op, &Reduction::op);
  return found != std::end(kReductions) ? found : nullptr;
}

bool isLaneType(Type type) {
  return !type.isVector() && type.bits <= 64 && std::has_single_bit(type.bits) && (type.bits >= 8 || type == kBool);
}

bool hasVectorForm(const Graph& graph, const Node& node) {
  const Signature signature = infoOf(node.op).signature;
  if (node.op == Op::And || node.op == Op::Or || node.op == Op::Xor) return true;
  if (node.op == Op::Compare) return graph.typeOf(node.operands[0]) != kBool;
  if (node.type == kBool) return node.op == Op::Truncate;
  if (node.op >= Op::DivU && node.op <= Op::ModFloor) return graph.isConstant(node.operands[1]);
  if (signature == Signature::Other)
    return node.op == Op::Select || node.op == Op::Bitcast || node.op == Op::FloatConvert;
  return isPure(node.op) && (signature != Signature::ToFloat || graph.typeOf(node.operands[0]) != kBool);
}

}  // namespace

void Lanes::start(Rewriter& rewriter, Ref head, const LoopVariation& variation, int register_bytes) {
  rewriter_ = &rewriter;
  variation_ = &variation;
  widths_.analyze(rewriter, head, variation);
  count_ = std::min(tuning::kRegistersPerBlock * register_bytes * 8 / std::min(widths_.widest(), 64), kMaxLanes);
  is_speculating_ = false;
  refusal_ = nullptr;
  conditions_.clear();
  made_.assign(source().size(), {});
}

Ref Lanes::refused(const char* reason, Type type) {
  refuse(reason);
  return builder().emit(Op::Undefined, type);
}

void Lanes::require(Ref condition) {
  if (builder().graph().isConstant(condition)) {
    if (builder()[condition].immediate == 0) refuse(kDependent);
  } else if (std::ranges::count(conditions_, condition) == 0) {
    conditions_.push_back(condition);
  }
}

void Lanes::requireNoWrap(Ref first_lane, int64_t stride, bool is_signed) {
  if (stride == 0) return;
  const Type type = builder().typeOf(first_lane);
  const uint64_t sign_bit = is_signed ? uint64_t{1} << (type.bits - 1) : 0;
  const uint64_t end = (stride > 0 ? lowMask(type.bits) : 0) ^ sign_bit;
  const Ref limit = builder().constant(type, static_cast<int64_t>(end - (count_ - 1) * stride));
  const Condition at_most = is_signed ? Condition::LessEqualS : Condition::LessEqualU;
  require(builder().compare(stride > 0 ? at_most : swapped(at_most), first_lane, limit));
}

// A scalar node of the copy is its own first lane. It only remains to test what makes the others follow from it.
Ref Lanes::first(Ref affine) {
  if (variation(affine).is_exact || std::exchange(made_[affine].is_checked, true)) return (*rewriter_)[affine];
  const Node& node = source()[affine];
  for (const Ref operand : source().operandsOf(node)) first(operand);
  if (LoopVariation::extends(source(), node)) {
    const Ref narrow = (*rewriter_)[node.operands[0]];
    requireNoWrap(node.op == Op::And ? builder().convert(Op::Truncate, kI32, narrow) : narrow,
                  variation(node.operands[0]).stride, node.op == Op::SignExtend);
  }
  return (*rewriter_)[affine];
}

Ref Lanes::firstOnEntry(Ref exact) {
  Node node = source()[exact];
  if (node.op == Op::Carried) return (*rewriter_)[node.operands[0]];
  if (exact < variation_->carried().front() || node.op == Op::Const) return (*rewriter_)[exact];
  if (made_[exact].on_entry != kNoRef) return made_[exact].on_entry;
  for (Ref& operand : node.operands) operand = operand != kNoRef ? firstOnEntry(operand) : kNoRef;
  node.flags = 0;
  return made_[exact].on_entry = node.op == Op::AssertRange ? node.operands[0] : builder().emit(node);
}

Ref Lanes::lastLoaded(const Node& load) {
  const int64_t offset = load.offset() + (count_ - 1) * variation(load.operands[0]).stride;
  return builder().load(load.type, first(load.operands[0]), offset, {load.alias});
}

Ref Lanes::last(Ref ref) {
  const Variation& how = variation(ref);
  const Type type = source().typeOf(ref);
  if (how.isUniform()) return first(ref);
  if (how.is_affine) {
    const Ref start = first(ref);
    return builder().binary(Op::Add, start, builder().constant(type, (count_ - 1) * how.stride));
  }
  const std::span<const Ref> next = source().operandsOf(source().size() - 1);
  for (size_t index = 0; index < next.size(); ++index) {
    const uint64_t bit = uint64_t{1} << index;
    if (next[index] == ref && (how.sources & bit) != 0) return reduced(variation_->carried()[index], ref, bit);
  }
  if (source()[ref].op == Op::Load) return lastLoaded(source()[ref]);
  const Ref vector = all(ref);
  return refusal_ != nullptr ? refused(refusal_, type)
                             : builder().emit(Op::ExtractLane, type, vector, kNoRef, kNoRef, count_ - 1);
}

Ref Lanes::all(Ref ref, int bits) {
  Type type = vectorOf(ref);
  type.bits = bits;
  if (!isLaneType(source().typeOf(ref)) || type.totalBits() > kMaxIntegerBits)
    return refused("its values are not plain numbers", Type::vector(kI8, count_));
  if (variation(ref).isSpread()) return spread(ref, type);
  Ref& made = made_[ref].all;
  if (made == kNoRef) made = std::exchange(made_[ref].is_started, true) ? refused(kDependent, type) : makeAll(ref);
  if (refusal_ != nullptr) return refused(refusal_, type);
  const Op extension = widths_[ref].is_signed ? Op::SignExtend : Op::ZeroExtend;
  return builder().convert(bits < builder().typeOf(made).bits ? Op::Truncate : extension, type, made);
}

Ref Lanes::makeAll(Ref ref) {
  const Node& node = source()[ref];
  if (node.op == Op::Load) return ofLoad(node, 0);
  if (node.op == Op::Carried) return ofCarried(ref);
  if (node.op == Op::AssertRange) return all(node.operands[0], widths_[ref].bits);
  return hasVectorForm(source(), node) ? laneByLane(ref) : refused(kNoVectorForm, vectorOf(ref));
}

Ref Lanes::spread(Ref ref, Type type) {
  const Ref splat = builder().emit(Op::Splat, type, builder().convert(Op::Truncate, type.lane(), first(ref)));
  if (variation(ref).stride == 0) return splat;
  uint64_t words[kMaxWords] = {};
  for (int lane = 0; lane < count_; ++lane) writeLane(words, type, lane, lane * variation(ref).stride);
  return builder().binary(Op::Add, splat, builder().constantWords(type, words));
}

Ref Lanes::shuffle(Ref low, Ref high, int first_lane, int step) {
  const Type indices = Type::vector(kI8, count_);
  uint64_t words[kMaxWords] = {};
  for (int lane = 0; lane < count_; ++lane) writeLane(words, indices, lane, first_lane + lane * step);
  return builder().emit(Op::Shuffle, builder().typeOf(low), low, high, builder().constantWords(indices, words));
}

Ref Lanes::inMemoryOrder(Ref vector, int64_t stride) {
  return stride > 0 ? vector : shuffle(vector, vector, count_ - 1, -1);
}

Ref Lanes::ofLoad(const Node& load, int iterations_back) {
  const int64_t stride = variation(load.operands[0]).stride;
  const int64_t lowest = load.offset() + std::min<int64_t>(stride, 0) * (count_ - 1) - iterations_back * stride;
  const Ref address = first(load.operands[0]);
  return inMemoryOrder(builder().load(Type::vector(load.type, count_), address, lowest, {load.alias}), stride);
}

// Whether what the iteration before loaded is still in memory, in the first iteration too.
bool Lanes::canLoadAgain(Ref initial, Ref next) {
  const Node& before = source()[initial];
  const Node& load = source()[next];
  if (before.op != Op::Load || load.op != Op::Load || before.alias != load.alias) return false;
  const Variation& address = variation(load.operands[0]);
  const auto writes = [&](const Node& node) { return (memoryEffectsOf(node).writes >> load.alias & 1) != 0; };
  if (address.stride == 0 || !address.is_exact ||
      std::ranges::any_of(std::span(source().nodes).subspan(initial), writes))
    return false;
  const Ref distance = builder().binary(Op::Sub, firstOnEntry(load.operands[0]), (*rewriter_)[before.operands[0]]);
  require(
      builder().compare(Condition::Equal, distance, builder().i64(address.stride + before.offset() - load.offset())));
  return true;
}

// Each iteration is handed what the one before it made, as the element is in a loop that loads it a pass ahead.
Ref Lanes::ofCarried(Ref carried) {
  const std::span<const Ref> nodes = variation_->carried();
  const Ref next = source().operandsOf(source().size() - 1)[std::ranges::find(nodes, carried) - nodes.begin()];
  if (canLoadAgain(source()[carried].operands[0], next)) return ofLoad(source()[next], 1);
  const Ref later = all(next);
  if (refusal_ != nullptr) return later;
  return shuffle(builder().emit(Op::Splat, vectorOf(carried), (*rewriter_)[carried]), later, count_ - 1, 1);
}

// An ordered comparison with NaN would raise the invalid flag. This test is on the bits, and so raises nothing.
void Lanes::requireNoNan(Ref vector) {
  const Type type = builder().typeOf(vector);
  const Type integers = type.withLane(Type::integer(type.bits));
  const Ref size = builder().convert(Op::Bitcast, integers, builder().unary(Op::FAbs, vector));
  const Ref infinity = builder().convert(Op::Bitcast, integers, builder().floatConstant(type, __builtin_inf()));
  const Ref is_nan = builder().compare(Condition::GreaterS, size, infinity);
  require(builder().invert(builder().emit(Op::Reduce, kBool, is_nan, kNoRef, kNoRef, static_cast<int>(Op::Or))));
}

Ref Lanes::laneByLane(Ref ref) {
  const Node& scalar = source()[ref];
  const LaneWidth& width = widths_[ref];
  Node node{.op = scalar.op, .type = vectorOf(ref), .immediate = scalar.immediate};
  node.type.bits = width.bits;
  const bool shifts = infoOf(node.op).signature == Signature::Shift;
  for (size_t index = 0; index < infoOf(node.op).operand_count; ++index) {
    const Ref operand = scalar.operands[index];
    const bool is_condition = node.op == Op::Select && index == 0;
    const bool stays_scalar = (is_condition || (shifts && index == 1)) && variation(operand).isUniform();
    node.operands[index] = stays_scalar ? first(operand) : all(operand, is_condition ? 1 : width.operand_bits);
  }
  if (refusal_ != nullptr) return refused(refusal_, node.type);
  if (is_speculating_ && node.op == Op::Compare && isFloatCondition(node.condition())) {
    requireNoNan(node.operands[0]);
    requireNoNan(node.operands[1]);
  }
  return builder().emit(node);
}

// In `sum = sum + a[i]`, the block's terms are combined with each other first, and then with `sum`.
Ref Lanes::reduced(Ref carried, Ref next, uint64_t source_bit) {
  const Type type = source().typeOf(next);
  Ref step = next;
  while (source()[step].op == Op::Select) step = source()[step].operands[source()[step].operands[1] == carried ? 2 : 1];
  const Reduction* reduction = findReduction(source()[step].op);
  if (reduction == nullptr || !isLaneType(type) || type == kBool) return refused(kDependent, type);
  const Ref vector = terms(next, reduction->op, source_bit);
  if (refusal_ != nullptr) return refused(refusal_, type);
  const Ref total = builder().emit(Op::Reduce, type, vector, kNoRef, kNoRef, static_cast<int>(reduction->op));
  return builder().binary(reduction->op, (*rewriter_)[carried], total);
}

// What `ref` would be in each iteration, if the Carried node that it is made from were the identity.
Ref Lanes::terms(Ref ref, Op operation, uint64_t source_bit) {
  if (made_[ref].terms != kNoRef) return made_[ref].terms;
  const Node& node = source()[ref];
  const Reduction& reduction = *findReduction(operation);
  const Type type = vectorOf(ref);
  if (node.op == Op::Carried) {
    const uint64_t top_bit = reduction.is_signed_limit ? uint64_t{1} << (type.bits - 1) : 0;
    return builder().constant(type, static_cast<int64_t>(reduction.identity ^ top_bit));
  }
  const auto depends = [&](int index) { return (variation(node.operands[index]).sources & source_bit) != 0; };
  const bool selects = node.op == Op::Select && !depends(0) && depends(1) && depends(2);
  const bool combines =
      findReduction(node.op) == &reduction && depends(0) != depends(1) && (node.op != Op::Sub || depends(0));
  if (!selects && !combines) return refused(kDependent, type);
  Node result{.op = node.op, .type = type};
  for (int index = 0; index < infoOf(node.op).operand_count; ++index)
    result.operands[index] =
        depends(index) ? terms(node.operands[index], operation, source_bit) : all(node.operands[index]);
  return made_[ref].terms = refusal_ != nullptr ? refused(refusal_, type) : builder().emit(result);
}

}  // namespace limb::dag
