// Making vectors, moving their lanes, reducing them, and masks.
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/operations.h"
#include "vm/object/string.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

// A constant vector whose lane i is lane_at(i).
template <typename LaneAt>
Term tabulate(Call& call, Format format, LaneAt lane_at) {
  Word words[kMaxLanes] = {};
  for (int lane = 0; lane < format.lanes; ++lane) putLane(words, format, lane, lane_at(lane));
  return call.constantWords(format, words);
}

Term iota(Call& call, Format format) {
  return tabulate(call, format, [&](int lane) { return format.isFloat() ? encodeFloat(format, lane) : lane; });
}

template <typename LaneAt>
Term shuffled(Call& call, const Term& a, const Term& b, int lanes, LaneAt lane_at) {
  return call.apply(Shuffle, a.format.withLanes(lanes), {a, b, tabulate(call, kInt8.withLanes(lanes), lane_at)});
}

// The indices count from 0 and are in range.
Term permuted(const Term& a, const Term& indices) {
  const Format format = a.format.withLanes(indices.format.lanes);
  return a.machine->apply(Permute, format, {a, convert(format.asUnsigned(), indices)});
}

// Counted from 0.
Term laneIndexAt(Call& call, int index, int lanes) {
  const Term lane = indexAt(call, index) - 1;
  if (!call.branch(asUnsigned(lane) < lanes)) {
    call.fail("lane index %lld is out of range (1 to %d)", static_cast<long long>(lane.words[0] + 1), lanes);
  }
  return lane;
}

Term sameLanesAt(Call& call, int index, Format format) {
  const Term source = vectorAt(call, index);
  if (source.format.lanes != format.lanes) {
    call.fail("cannot convert %s to %s: the lane counts differ", nameOf(source.format).text, nameOf(format).text);
  }
  return source;
}

void constructVector(Call& call) {
  const Format format = call.ownType();
  const int count = call.argumentCount() - 1;
  if (count == 1) {
    const Argument only = call.argument(1);
    if (only.value.tag == Tag::Vector) return call.giveBox(convert(format, sameLanesAt(call, 1, format)));
    return call.giveBox(splat(format.lanes, construct(call, only, format.lane())));
  }
  if (count != format.lanes)
    call.fail("%s takes 1 value or %d lanes, got %d", nameOf(format).text, format.lanes, count);
  Term lanes[kMaxLanes];
  for (int lane = 0; lane < count; ++lane) lanes[lane] = construct(call, call.argument(lane + 1), format.lane());
  call.giveBox(call.apply({Build, format, {lanes, format.lanes}, 0}));
}

void constructSaturating(Call& call) {
  const Format format = call.ownType();
  const Term source = sameLanesAt(call, 0, format);
  call.giveBox(format.isFloat() || source.format.isFloat() ? convert(format, source) : saturate(format, source));
}

void reinterpret(Call& call) {
  const Format format = call.ownType();
  const Argument argument = call.argument(0);
  const Term source = argument.value.tag == Tag::WideInteger ? call.payload(argument) : vectorAt(call, 0);
  if (source.format.totalBits() != format.totalBits()) {
    call.fail("%s and %s differ in size", nameOf(source.format).text, nameOf(format).text);
  }
  call.giveBox(bitcast(format, source));
}

void giveIota(Call& call) { call.giveBox(iota(call, call.ownType())); }

// In a loop over an array the mask is nearly always full, and as a constant it folds out of the accesses that take it.
void firstLanes(Call& call) {
  const Format mask = call.ownType().condition();
  const Term count = indexAt(call, 0);
  if (call.branch(count >= int{mask.lanes}, Check::Reserve)) return call.giveBox(call.constant(mask, 1));
  call.giveBox(call.apply(FirstLanes, mask, {compute(Max, count, like(count, 0))}));
}

void giveLane(Call& call, const Term& vector, const Term& lane) {
  if (vector.format.isMask()) return call.giveBoolean(convert(kBoolean, compute(ShiftRight, maskBits(vector), lane)));
  if (call.isConstant(lane)) return call.giveNumber(extract(vector, static_cast<int>(lane.words[0])));
  call.giveNumber(
      extract(permuted(vector, splat(vector.format.lanes, convert(vector.format.lane().asUnsigned(), lane))), 0));
}

void index(Call& call) {
  const Term vector = self(call);
  if (!call.argument(1).value.isString()) return giveLane(call, vector, laneIndexAt(call, 1, vector.format.lanes));
  const std::string_view key = call.pinnedArgument(1).string->view();
  const size_t lane = key.size() == 1 ? std::string_view("xyzw").find(key[0]) : std::string_view::npos;
  if (lane == std::string_view::npos) return giveMethod(call);
  if (lane >= vector.format.lanes) call.fail("lane '%c' is out of range for %s", key[0], nameOf(vector.format).text);
  giveLane(call, vector, call.constant(kInt64, static_cast<int>(lane)));
}

void refuseAssignment(Call& call) {
  const Format format = self(call).format;
  call.fail("%s values are immutable%s", nameOf(format).text,
            (subjectOf(format) & kVectors) != 0 ? "; use v:with(i, x)" : "");
}

void length(Call& call) { call.giveConstant(Value::ofInteger(self(call).format.lanes)); }

void unpack(Call& call) {
  const Term vector = self(call);
  for (int lane = 0; lane < vector.format.lanes; ++lane) giveLane(call, vector, call.constant(kInt64, lane));
}

void nextLane(Call& call) {
  const Term vector = self(call);
  const Term lane = indexAt(call, 1);
  if (!call.branch(asUnsigned(lane) < int{vector.format.lanes})) return call.giveConstant(Value::nil());
  call.giveNumber(lane + 1);
  giveLane(call, vector, lane);
}

void withLane(Call& call) {
  const Term vector = self(call);
  const Format format = vector.format;
  const Term lane = laneIndexAt(call, 1, format.lanes);
  const Term value = operandAt(call, 2, format.lane());
  if (call.isConstant(lane))
    return call.giveBox(call.apply(Insert, format, {vector, value}, static_cast<int64_t>(lane.words[0])));
  const Term wanted = splat(format.lanes, convert(format.lane().asUnsigned(), lane));
  call.giveBox(select(equals(iota(call, wanted.format), wanted), splat(format.lanes, value), vector));
}

// The arguments from `first` on number the lanes of `a` and then those of `b`.
void giveShuffle(Call& call, const Term& a, const Term* b, int first) {
  const int count = call.argumentCount() - first;
  if (count < 1 || count > kMaxLanes) call.fail("1 to %d indices expected, got %d", kMaxLanes, count < 0 ? 0 : count);
  const int own_lanes = a.format.lanes;
  Term lanes[kMaxLanes];
  bool is_constant = true;
  for (int lane = 0; lane < count; ++lane) {
    lanes[lane] =
        convert(a.format.lane().asUnsigned(), laneIndexAt(call, first + lane, own_lanes * (b != nullptr ? 2 : 1)));
    is_constant = is_constant && call.isConstant(lanes[lane]);
  }
  if (is_constant)
    return call.giveBox(
        shuffled(call, a, b != nullptr ? *b : a, count, [&](int lane) { return lanes[lane].words[0]; }));
  const Term indices = call.apply({Build, lanes[0].format.withLanes(count), {lanes, lanes + count}, 0});
  if (b == nullptr) return call.giveBox(permuted(a, indices));
  const Term is_own = indices < own_lanes;
  const Term within = select(is_own, indices, indices - own_lanes);
  call.giveBox(select(is_own, permuted(a, within), permuted(*b, within)));
}

void shuffle(Call& call) { giveShuffle(call, self(call), nullptr, 1); }

void shuffleTwo(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  giveShuffle(call, a, &b, 2);
}

void permute(Call& call) {
  const Term vector = self(call);
  const Term lanes = asUnsigned(integerLanesAt(call, 1, 0) - 1);
  if (!call.branch(allLanes(lanes < int{vector.format.lanes}))) {
    call.fail("a lane index is out of range (1 to %d)", vector.format.lanes);
  }
  call.giveBox(permuted(vector, lanes));
}

void concatenate(Call& call) {
  const Term a = self(call);
  const Term b = vectorAt(call, 1);
  const int own_lanes = a.format.lanes;
  const int total = own_lanes + b.format.lanes;
  if (a.format.lane() != b.format.lane())
    call.fail("%s and %s have different lane types", nameOf(a.format).text, nameOf(b.format).text);
  if (total > kMaxLanes) call.fail("the result would have %d lanes, more than %d", total, kMaxLanes);
  const int common = own_lanes > b.format.lanes ? own_lanes : b.format.lanes;
  const auto padded = [&](const Term& part) {
    const int lanes = part.format.lanes;
    return lanes == common ? part : shuffled(call, part, part, common, [&](int lane) { return lane % lanes; });
  };
  call.giveBox(shuffled(call, padded(a), padded(b), total,
                        [&](int lane) { return lane < own_lanes ? lane : lane - own_lanes + common; }));
}

void slice(Call& call) {
  const Term vector = self(call);
  const int64_t count = call.fix(indexAt(call, 2));
  if (count < 1 || count > vector.format.lanes) call.fail("lane count is out of range (1 to %d)", vector.format.lanes);
  const int lanes = static_cast<int>(count);
  const Term first = laneIndexAt(call, 1, vector.format.lanes - lanes + 1);
  if (call.isConstant(first))
    return call.giveBox(shuffled(call, vector, vector, lanes, [&](int lane) { return first.words[0] + lane; }));
  const Format indices = vector.format.asUnsigned().withLanes(lanes);
  call.giveBox(permuted(vector, iota(call, indices) + splat(lanes, convert(indices.lane(), first))));
}

void giveReduction(Call& call, Primitive primitive, Term vector) {
  const Format format = vector.format;
  if (!format.isFloat() && format.bits < 64) {
    // Twice the width holds any sum of kMaxLanes lanes.
    if (primitive == Add) vector = convert(format.withBits(2 * format.bits), vector);
    if (primitive == Multiply) vector = convert(format.withBits(64), vector);
  }
  call.giveNumber(call.apply(Reduce, vector.format.lane(), {vector}, static_cast<int64_t>(primitive)));
}

void reduce(Call& call) { giveReduction(call, call.primitive(), self(call)); }

void dot(Call& call) {
  const Term a = self(call);
  giveReduction(call, Add, a * operandAt(call, 1, a.format));
}

void any(Call& call) { call.giveBoolean(anyLane(self(call))); }
void all(Call& call) { call.giveBoolean(allLanes(self(call))); }
void countLanes(Call& call) { call.giveNumber(compute(Popcount, maskBits(self(call)))); }
void giveBits(Call& call) { call.giveNumber(maskBits(self(call))); }

void findLane(Call& call) {
  const Term bits = maskBits(self(call));
  if (!call.branch(differs(bits, 0))) return call.giveConstant(Value::nil());
  call.giveNumber(compute(TrailingZeros, bits) + 1);
}

void selectLanes(Call& call) {
  const Term mask = self(call);
  const Format format = vectorAt(call, call.argument(1).value.tag == Tag::Vector ? 1 : 2).format;
  if (format.lanes != mask.format.lanes) call.fail("%d lanes expected, got %s", mask.format.lanes, nameOf(format).text);
  const Term a = operandAt(call, 1, format);
  call.giveBox(select(mask, a, operandAt(call, 2, format)));
}

constexpr Operation kOperations[] = {
    {"simd.__call", kVectors, constructVector, Role::TypeFunction},
    {"simd.saturate", kVectors, constructSaturating, Role::TypeFunction},
    {"limb.bitcast", kNumeric, reinterpret, Role::TypeFunction},
    {"simd.iota", kVectors, giveIota, Role::TypeFunction},
    {"simd.first", kVectors, firstLanes, Role::TypeFunction},
    {"simd.__index", kVectors | kMasks, index},
    {"limb.__newindex", kNumeric | kMasks, refuseAssignment},
    {"simd.__len", kVectors | kMasks, length},
    {"simd.unpack", kVectors | kMasks, unpack},
    {"simd.with", kVectors, withLane},
    {"simd.shuffle", kVectors, shuffle},
    {"simd.shuffle2", kVectors, shuffleTwo},
    {"simd.permute", kVectors, permute},
    {"simd.concat", kVectors, concatenate},
    {"simd.slice", kVectors, slice},
    {"simd.sum", kVectors, reduce, Add},
    {"simd.product", kVectors, reduce, Multiply},
    {"simd.min_lane", kVectors, reduce, Min},
    {"simd.max_lane", kVectors, reduce, Max},
    {"simd.and_lanes", kIntegerLanes, reduce, And},
    {"simd.or_lanes", kIntegerLanes, reduce, Or},
    {"simd.xor_lanes", kIntegerLanes, reduce, Xor},
    {"simd.dot", kVectors, dot},
    {"simd.any", kMasks, any},
    {"simd.all", kMasks, all},
    {"simd.count", kMasks, countLanes},
    {"simd.bits", kMasks, giveBits},
    {"simd.find", kMasks, findLane},
    {"simd.select", kMasks, selectLanes},
};

}  // namespace

constinit const Operations kLaneOperations = kOperations;
constinit const Operation kNextLane{"simd.next", kVectors | kMasks, nextLane, Role::Hidden};

}  // namespace limb::vm::numeric
