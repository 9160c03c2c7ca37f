// See vector_cases.h.
#include "vector_cases.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>

namespace limb::vector_testing {
namespace {

using namespace dag;

// The page starts with an area of edge values for each lane type. The rest is for accesses under test.
constexpr int kAreaSize = 1024;
constexpr Access kInput{1, 0};
constexpr Access kTested{2, 0};

int areaOf(Type lane) { return kAreaSize * static_cast<int>(std::ranges::find(kLaneTypes, lane) - kLaneTypes); }

bool isOneOf(Op op, std::initializer_list<Op> ops) { return std::ranges::find(ops, op) != ops.end(); }
bool divides(Op op) { return op >= Op::DivU && op <= Op::ModFloor; }

using Words = uint32_t __attribute__((vector_size(16)));
Words addAcross(Words a, int64_t number, Words b) { return a + b * 3 + static_cast<uint32_t>(number); }

}  // namespace

CaseMaker::CaseMaker() {
  page_ = static_cast<uint8_t*>(mmap(nullptr, 2 * kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(page_, kPageSize, PROT_READ | PROT_WRITE);
}

bool CaseMaker::applies(Op op, Type lane) {
  const bool is_mask = lane == kBool;
  if (isOneOf(op, {Op::Select, Op::Compare, Op::Bitcast, Op::Splat, Op::BuildVector, Op::ExtractLane, Op::InsertLane,
                   Op::Shuffle, Op::Permute, Op::Reduce, Op::Load, Op::Store, Op::Carried})) {
    return true;
  }
  if (isOneOf(op, {Op::MaskedLoad, Op::MaskedStore, Op::Gather, Op::Scatter})) return !is_mask;
  if (op == Op::FirstLanes) return is_mask;
  if (op == Op::Call) return lane == kI32;
  if (op == Op::HalfToFloat) return lane == kF32;
  if (op == Op::FloatToHalf) return lane == kI16;
  if (op == Op::FloatConvert) return lane.isFloat();
  if (op == Op::Truncate) return lane.isInteger() && lane.bits < 64;
  if (is_mask) return isOneOf(op, {Op::And, Op::Or, Op::Xor});
  if (op > Op::AssertRange) return false;
  const Signature signature = infoOf(op).signature;
  if (lane.isFloat()) return signature == Signature::Floats || signature == Signature::ToFloat;
  return signature == Signature::Integers || signature == Signature::Shift || signature == Signature::Widens ||
         signature == Signature::ToInteger;
}

uint64_t CaseMaker::edgeValue(Type lane) {
  if (lane.isInteger()) {
    const uint64_t near_power = (uint64_t{1} << below(lane.bits)) + below(3) - 1;
    const uint64_t near_top = (uint64_t{1} << (lane.bits - 1)) + below(3) - 1;
    const uint64_t choices[] = {random_(), random_() >> below(64), near_power, -near_power,
                                near_top,  random_() % 5 - 2};
    return choices[below(std::size(choices))];
  }
  constexpr int kExponents[] = {-149, -25, -14, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64};
  const double power = std::ldexp(1.0, kExponents[below(std::size(kExponents))]);
  const double any = std::ldexp(static_cast<double>(random_()), below(90) - 84);
  const double special[] = {0, HUGE_VAL, NAN, std::nextafter(0.5, 0), std::nextafterf(0.5F, 0)};
  const double choices[] = {any, any, power, power + (below(5) - 2) / 2.0, below(600) / 2.0, special[below(5)]};
  const double value = choices[below(std::size(choices))] * (below(2) == 0 ? 1 : -1);
  return lane.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

void CaseMaker::fillPage(uint64_t seed) {
  random_.seed(seed);
  auto* words = reinterpret_cast<uint64_t*>(page_);
  std::generate_n(words, kPageSize / 8, std::ref(random_));
  for (const Type lane : std::span(kLaneTypes).subspan(1)) {
    for (int index = 0; index < kAreaSize * 8 / lane.bits; ++index) {
      writeLane(words + areaOf(lane) / 8, lane, index, edgeValue(lane));
    }
  }
}

Ref CaseMaker::input(Type type) {
  if (type.bits == 1) {
    const Type compared = type.withLane(kLaneTypes[1 + below(4)]);
    const Ref left = input(compared);
    return builder_.compare(Condition::LessS, left, input(compared));
  }
  const int offset = areaOf(type.lane()) + below(kAreaSize / 2 / type.lane().byteCount()) * type.lane().byteCount();
  return builder_.load(type, builder_.address(page_), offset, kInput);
}

Ref CaseMaker::constant(Type type) {
  if (below(2) == 0) return builder_.constant(type, below(3) == 0 ? 0 : static_cast<int64_t>(edgeValue(type.lane())));
  uint64_t words[64] = {};
  for (int lane = 0; lane < type.laneCount(); ++lane) writeLane(words, type, lane, edgeValue(type.lane()));
  return builder_.constantWords(type, words);
}

Ref CaseMaker::operand(Type type) {
  if (depth_ == 0 || !type.isVector() || below(4) == 0) return below(6) == 0 ? constant(type) : input(type);
  for (;;) {
    const auto op = static_cast<Op>(below(kOpCount));
    const bool has_own_type = !isOneOf(op, {Op::ExtractLane, Op::Reduce, Op::Carried, Op::Call});
    if (!applies(op, type.lane()) || !has_own_type || infoOf(op).effects != Effects::Pure) continue;
    if (op == Op::Compare && !type.isMask()) continue;
    --depth_;
    const Ref value = op == Op::Compare ? comparison(anyVector(type.lanes)) : operation(op, type);
    ++depth_;
    return value;
  }
}

// The same, with one chosen NaN for all.
Ref CaseMaker::settled(Ref value) {
  const Type type = builder_.typeOf(value);
  if (!type.isFloat()) return value;
  return builder_.select(builder_.compare(Condition::EqualF, value, value), value, builder_.floatConstant(type, NAN));
}

// Unsigned numbers below the limit.
Ref CaseMaker::inRange(Type type, int limit) {
  if (below(3) == 0) {
    uint64_t words[64] = {};
    const bool is_splat = below(2) == 0;
    const int common = below(2) == 0 ? below(limit) : below(limit) / 8 * 8;
    for (int lane = 0; lane < type.laneCount(); ++lane) writeLane(words, type, lane, is_splat ? common : below(limit));
    return builder_.constantWords(type, words);
  }
  const auto covering = static_cast<int64_t>(std::bit_ceil(static_cast<unsigned>(limit)) - 1);
  const Ref masked = builder_.binary(Op::And, operand(type), builder_.constant(type, covering));
  return builder_.binary(Op::MinU, masked, builder_.constant(type, limit - 1));
}

// Random indices rarely make the shuffles that have instructions of their own, so most are of those families, on groups
// of lanes and repeated at some period.
Ref CaseMaker::shuffleIndices(Type from, int lanes) {
  const int group = 1 << std::min(below(6), below(6));
  const int period = below(2) == 0 ? std::max(1, 128 / std::max<int>(8, from.bits) / group) : 2 << below(6);
  const int family = below(8);
  const int distance = below(period);
  const int second = below(3) == 0 ? 0 : from.lanes;
  int chosen[64];
  for (int index = 0; index < period; ++index) {
    const int places[] = {below(period),
                          index,
                          index / 2 + distance % 2 * period / 2,
                          (index + distance) % period,
                          distance,
                          below(period),
                          index * 2 / period == distance % 2 ? index ^ 1 : index,
                          0};
    const int sources[] = {below(2), below(2), index % 2, index + distance >= period, 0, index * 2 / period, 0, 0};
    chosen[index] = places[family] * group + sources[family] * second;
  }
  uint64_t words[8] = {};
  const Type type = Type::vector(kI8, lanes);
  for (int lane = 0; lane < lanes; ++lane) {
    const int start = family == 7 ? 0 : lane / group / period * period * group;
    writeLane(words, type, lane, (start + chosen[lane / group % period] + lane % group) % (2 * from.lanes));
  }
  return builder_.constantWords(type, words);
}

Ref CaseMaker::arithmetic(Op op, Type type) {
  Ref operands[3] = {};
  for (int index = 0; index < infoOf(op).operand_count; ++index) operands[index] = operand(type);
  if (op == Op::AssertRange) return builder_.emit(op, type, inRange(type, 100), kNoRef, kNoRef, 99);
  if (op == Op::CopySign) operands[1] = settled(operands[1]);
  if (infoOf(op).signature == Signature::Shift) operands[1] = inRange(below(2) == 0 ? kI64 : type, type.bits);
  if (divides(op)) {
    const auto divisor = static_cast<int64_t>(edgeValue(type.lane()) & lowMask(type.bits));
    operands[1] = below(2) == 0 ? builder_.constant(type, divisor == 0 ? 7 : divisor)
                                : builder_.binary(Op::MaxU, operands[1], builder_.constant(type, 1));
  }
  return builder_.emit(op, type, operands[0], operands[1], operands[2]);
}

Ref CaseMaker::conversion(Op op, Type type) {
  const Signature signature = infoOf(op).signature;
  for (;;) {
    const Type from = op == Op::HalfToFloat ? type.withLane(kI16) : anyVector(type.lanes);
    const bool fits = signature == Signature::Narrows     ? from.isInteger() && from.bits > type.bits
                      : signature == Signature::Widens    ? from.isInteger() && from.bits < type.bits
                      : signature == Signature::ToFloat   ? from.isInteger() && !from.isMask()
                      : signature == Signature::ToInteger ? from.isFloat()
                                                          : from.isFloat() && from != type;
    if (!fits) continue;
    Ref source = operand(from);
    // A half's NaN is an integer here, so it is kept out.
    if (op == Op::FloatToHalf) source = builder_.binary(Op::FMax, builder_.floatConstant(from, -HUGE_VAL), source);
    const Ref result = builder_.convert(op, type, source);
    if (op != Op::AnyExtend) return result;
    return builder_.binary(Op::And, result, builder_.constant(type, static_cast<int64_t>(lowMask(from.bits))));
  }
}

Ref CaseMaker::clampedTruncation(Type type) {
  const Type from = type.withLane(Type::integer(type.bits * (type.bits == 8 && below(2) == 0 ? 4 : 2)));
  const auto highest = static_cast<int64_t>(lowMask(type.bits - below(2)));
  const int64_t lowest = below(2) == 0 ? 0 : ~highest;
  const Ref raised = builder_.binary(Op::MaxS, operand(from), builder_.constant(from, lowest));
  return builder_.convert(Op::Truncate, type, builder_.binary(Op::MinS, raised, builder_.constant(from, highest)));
}

// There and back, with a change on the way so that the two do not cancel.
Ref CaseMaker::bitcast(Type type) {
  const int bits = type.totalBits();
  Type other = anyVector(1);
  const bool divides_evenly = bits % other.bits == 0 && bits / other.bits <= 64;
  other = divides_evenly ? Type::vector(other, bits / other.bits) : type;
  if (below(3) == 0 && bits <= 1024) other = Type::integer(bits);
  if (below(3) == 0 && (bits == 32 || bits == 64)) other = bits == 32 ? kF32 : kF64;
  const Ref value = settled(operand(type));
  if (other == type) return value;
  const Ref there = builder_.convert(Op::Bitcast, other, value);
  return builder_.convert(Op::Bitcast, type,
                          other.isFloat() ? builder_.unary(Op::FNeg, there) : builder_.invert(there));
}

Ref CaseMaker::conditionalSum(Type type) {
  const Ref base = operand(type);
  const Ref sum = builder_.binary(Op::Add, base, below(2) == 0 ? operand(type) : builder_.constant(type, 1));
  return builder_.select(operand(type.withLane(kBool)), sum, base);
}

Ref CaseMaker::comparison(Type type) {
  const int first_float = static_cast<int>(Condition::EqualF);
  const auto condition =
      static_cast<Condition>(type.isFloat() ? first_float + below(kConditionCount - first_float) : below(first_float));
  const Ref left = operand(type);
  const Ref mask = input(type.withLane(kBool));
  return builder_.compare(condition, left, below(2) == 0 ? operand(type) : builder_.select(mask, left, operand(type)));
}

Ref CaseMaker::reduction(Type type) {
  constexpr Op kOfFloats[] = {Op::FAdd, Op::FMul, Op::FMin, Op::FMax};
  constexpr Op kOfIntegers[] = {Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::MinS, Op::MaxS, Op::MinU, Op::MaxU};
  const Op op = type.isFloat() ? kOfFloats[below(std::size(kOfFloats))] : kOfIntegers[below(std::size(kOfIntegers))];
  const bool extends = op == Op::Add && !type.isMask();
  const Ref value = extends ? conversion(below(2) == 0 ? Op::ZeroExtend : Op::SignExtend, type) : operand(type);
  return builder_.emit(Op::Reduce, type.lane(), value, kNoRef, kNoRef, static_cast<int>(op));
}

// Each access ends at the inaccessible page, and the lanes that are masked off reach into it.
Ref CaseMaker::access(Op op, Type type) {
  const Ref end = builder_.address(page_ + kPageSize);
  const bool loads = infoOf(op).signature == Signature::Loads;
  const int size = type.lane().byteCount();
  std::vector<Ref> operands{end};
  Node node{.op = op, .alias = kTested.alias, .type = loads ? type : kVoid, .immediate = -type.byteCount()};
  Ref allowed = kNoRef;
  if (op == Op::Gather || op == Op::Scatter) {
    const Type index_type = type.withLane(below(2) == 0 ? kI32 : kI64);
    const Ref indices = builder_.binary(Op::Sub, inRange(index_type, 32), builder_.constant(index_type, 24));
    node.immediate = -2 * size;
    allowed = builder_.compare(Condition::LessS, indices, builder_.constant(index_type, 2));
    operands.push_back(indices);
  } else if (op == Op::MaskedLoad || op == Op::MaskedStore) {
    const int count = below(type.lanes + 1);
    node.immediate = -count * size;
    allowed = builder_.emit(Op::FirstLanes, type.withLane(kBool), builder_.i64(count));
  }
  if (!loads) operands.push_back(settled(operand(type)));
  if (allowed != kNoRef) operands.push_back(builder_.binary(Op::And, operand(type.withLane(kBool)), allowed));
  const Ref result = builder_.emitList(node, operands);
  return loads ? result : builder_.i64(0);
}

// Gives the carried value at an exit on the third pass.
Ref CaseMaker::loop(Type type) {
  const Ref first = operand(type);
  const Ref zero = builder_.i64(0);
  builder_.emit(Op::LoopHead, kVoid);
  const Ref value = builder_.unary(Op::Carried, first);
  const Ref count = builder_.unary(Op::Carried, zero);
  const Ref results[] = {settled(value)};
  builder_.guard(builder_.compare(Condition::LessS, count, builder_.i64(2)),
                 builder_.emitList(Op::Snapshot, kVoid, results));
  const Ref next = builder_.binary(type.isFloat() ? Op::FAdd : Op::Xor, operand(type), value);
  const Ref nexts[] = {next, builder_.binary(Op::Add, count, builder_.i64(1))};
  builder_.emitList(Op::Repeat, kVoid, nexts);
  return kNoRef;
}

Ref CaseMaker::call(Type type) {
  type = Type::vector(kI32, 3 + type.lanes % 2);
  const Ref kept = operand(type);
  const Ref arguments[] = {operand(type), input(kI64), kept};
  const Ref result = builder_.call(type, builder_.i64(reinterpret_cast<int64_t>(&addAcross)), arguments, {});
  return builder_.binary(Op::Xor, result, kept);
}

Ref CaseMaker::operation(Op op, Type type) {
  switch (op) {
    case Op::Compare: return comparison(type);
    case Op::Bitcast: return bitcast(type);
    case Op::Reduce: return reduction(type);
    case Op::Carried: return loop(type);
    case Op::Call: return call(type);
    case Op::Splat: return builder_.emit(op, type, operand(type.lane()));
    case Op::FirstLanes: return builder_.emit(op, type, inRange(kI64, type.lanes + 1));
    case Op::ExtractLane: {
      const Ref value = operand(type);
      return builder_.emit(op, type.lane(), value, kNoRef, kNoRef, below(type.lanes));
    }
    case Op::InsertLane: {
      const Ref operands[] = {operand(type), operand(type.lane())};
      return builder_.emit(op, type, operands[0], operands[1], kNoRef, below(type.lanes));
    }
    case Op::Select: {
      if (type.isInteger() && !type.isMask() && below(3) == 0) return conditionalSum(type);
      const Ref operands[] = {operand(below(4) == 0 ? kBool : type.withLane(kBool)), operand(type), operand(type)};
      return builder_.emitList(op, type, operands);
    }
    case Op::BuildVector: {
      std::vector<Ref> lanes(type.lanes);
      for (Ref& lane : lanes) lane = operand(type.lane());
      return builder_.emitList(op, type, lanes);
    }
    case Op::Shuffle: {
      const Type from = Type::vector(type, below(4) == 0 ? anyLaneCount() : type.lanes);
      const Ref operands[] = {operand(from), operand(from), shuffleIndices(from, type.lanes)};
      return builder_.emitList(op, type, operands);
    }
    case Op::Permute: {
      const Type from = Type::vector(type, below(2) == 0 ? anyLaneCount() : type.lanes);
      const Ref operands[] = {operand(from), inRange(type.withLane(kLaneTypes[1 + below(4)]), from.lanes)};
      return builder_.emitList(op, type, operands);
    }
    default: break;
  }
  if (op == Op::Truncate && !type.isMask() && below(2) == 0) return clampedTruncation(type);
  if (op >= Op::Truncate && op <= Op::FloatToHalf) return conversion(op, type);
  return infoOf(op).traits == Traits::Offset ? access(op, type) : arithmetic(op, type);
}

Graph CaseMaker::make(Op op, Type type, int depth, uint64_t seed) {
  random_.seed(seed);
  depth_ = depth;
  builder_.reset();
  // Values that stay live throughout push the rest into spill slots, or into the registers that only AVX-512 has.
  std::vector<Ref> results(below(3) == 0 ? 16 : 0);
  for (Ref& bystander : results) bystander = input(Type::vector(kI32, 4));
  if (const Ref result = operation(op, type)) {
    for (Ref& bystander : results) bystander = builder_.invert(bystander);
    results.push_back(settled(result));
    builder_.emit(Op::Exit, kVoid, builder_.emitList(Op::Snapshot, kVoid, results));
  }
  return graph_;
}

}  // namespace limb::vector_testing
