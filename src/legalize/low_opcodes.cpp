// The meaning of each opcode in low_opcodes.def: the builder folds constants with it, and the evaluator runs on it.
#include "legalize/low_opcodes.h"

#include <bit>

#include "dag/analysis/known.h"
#include "dag/eval/compute.h"
#include "support/words.h"

namespace limb::legalize {
namespace {

using namespace dag;
using Inputs = std::span<const ValueView>;

constexpr int kBlockBits = 128;

uint64_t laneOf(const ValueView& operand, int lane) { return readLane(operand.words, operand.type, lane); }
int64_t signedLaneOf(const ValueView& operand, int lane) {
  return signExtended(laneOf(operand, lane), operand.type.bits);
}
uint64_t byteOf(const ValueView& operand, int64_t index) {
  return operand.words[index / 8] >> index % 8 * 8 & UINT8_MAX;
}

// The scalar operation on one lane of each operand.
uint64_t onLane(const Node& scalar, Inputs in, int lane) {
  const uint64_t values[] = {laneOf(in.front(), lane), laneOf(in.back(), lane)};
  const ValueView operands[] = {{in.front().type.lane(), &values[0]}, {in.back().type.lane(), &values[1]}};
  uint64_t value = 0;
  compute(scalar, {operands, in.size()}, &value);
  return value;
}

int64_t packedLane(const Node& node, Inputs in, int lane) {
  const int from_each = kBlockBits / in[0].type.bits;
  const int64_t value = signedLaneOf(in[lane / from_each % 2], lane / from_each / 2 * from_each + lane % from_each);
  const bool is_unsigned = node.immediate != 0;
  const auto highest = static_cast<int64_t>(lowMask(is_unsigned ? node.type.bits : node.type.bits - 1));
  const int64_t lowest = is_unsigned ? 0 : ~highest;
  return value < lowest ? lowest : value > highest ? highest : value;
}

void computeOnLimbs(const Node& node, Inputs in, uint64_t* result) {
  const uint64_t* a = in[0].words;
  const uint64_t* b = in.size() > 1 ? in[1].words : a;
  const uint64_t c = in.size() > 2 ? in[2].words[0] : 0;
  switch (node.op) {
    case LowOp::AddCarry: support::add(result, a, b, 1, c != 0); break;
    case LowOp::CarryOut: result[0] = support::add(result, a, b, 1, c != 0); break;
    case LowOp::SubBorrow: support::subtract(result, a, b, 1, c != 0); break;
    case LowOp::BorrowOut: result[0] = support::subtract(result, a, b, 1, c != 0); break;
    case LowOp::FunnelLeft: result[0] = c < 64 ? (support::DoubleWord{*a} << 64 | *b) << c >> 64 : kJunk; break;
    case LowOp::FunnelRight: result[0] = c < 64 ? (support::DoubleWord{*a} << 64 | *b) >> c : kJunk; break;
    case LowOp::DivideLong: result[0] = *a < c ? support::joinWords(*a, *b) / c : kJunk; break;
    case LowOp::RemainderLong: result[0] = *a < c ? support::joinWords(*a, *b) % c : kJunk; break;
    case LowOp::HighestBit: result[0] = *a != 0 ? std::bit_width(*a) - 1 : kJunk; break;
    default: break;
  }
}

void computeLow(const Node& node, Inputs in, uint64_t* result) {
  const Type type = node.type;
  const int size = type.byteCount();
  const auto each_lane = [&](auto value_of) {
    for (int lane = 0; lane < type.lanes; ++lane) writeLane(result, type, lane, value_of(lane));
  };
  const auto each_byte = [&](auto value_of) {
    for (int byte = 0; byte < size; ++byte) writeLane(result, kI8, byte, value_of(byte));
  };
  switch (node.op) {
    case LowOp::FromScalar: return each_lane([&](int lane) { return lane == 0 ? in[0].words[0] : kJunk; });
    case LowOp::Piece:
      return each_byte([&](int byte) {
        return byte < in[0].type.byteCount() ? byteOf(in[0], node.immediate * size + byte) : kJunk;
      });
    case LowOp::PickBytes:
      return each_byte([&](int byte) {
        const int64_t index = signedLaneOf(in[2], byte);
        return index < 0 ? kJunk : byteOf(in[index / size], index % size);
      });
    case LowOp::LookupBytes:
      return each_byte([&](int byte) {
        const auto index = static_cast<int64_t>(laneOf(in[1], byte));
        return index < 16 ? byteOf(in[0], byte / 16 * 16 + index) : kJunk;
      });
    case LowOp::LookupLanes:
      return each_lane([&](int lane) { return laneOf(in[0], static_cast<int>(laneOf(in[1], lane) % type.lanes)); });
    case LowOp::Pack: return each_lane([&](int lane) { return packedLane(node, in, lane); });
    case LowOp::ConvertLanes:
      return each_lane([&](int lane) {
        return lane < in[0].type.lanes ? onLane({.op = static_cast<Op>(node.immediate), .type = type.lane()}, in, lane)
                                       : 0;
      });
    case LowOp::MulHalves:
      return each_lane(
          [&](int lane) { return (laneOf(in[0], lane) & UINT32_MAX) * (laneOf(in[1], lane) & UINT32_MAX); });
    case LowOp::CompareLanes:
      return each_lane([&](int lane) {
        const Node test{.op = Op::Compare, .type = kBool, .immediate = node.immediate};
        return lane < in[0].type.lanes ? -onLane(test, in, lane) : 0;
      });
    case LowOp::Blend:
      return each_lane([&](int lane) { return laneOf(in[signedLaneOf(in[0], lane) < 0 ? 1 : 2], lane); });
    case LowOp::SumBytes:
      return each_lane([&](int lane) {
        uint64_t sum = 0;
        for (int byte = 0; byte < 8; ++byte) sum += byteOf(in[0], 8 * lane + byte);
        return sum;
      });
    case LowOp::SignBits:
      result[0] = 0;
      for (int lane = 0; lane < in[0].type.lanes; ++lane) result[0] |= uint64_t{signedLaneOf(in[0], lane) < 0} << lane;
      return;
    default: return computeOnLimbs(node, in, result);
  }
}

Known inferLow(const Node& node, const Known* known) {
  Known result = nothingKnown(node.type);
  if (node.op != LowOp::ConvertLanes) return result;
  const uint16_t source_bits = known[node.operands[0]].unsigned_bits;
  if (static_cast<Op>(node.immediate) == Op::ZeroExtend && source_bits < result.unsigned_bits) {
    result.unsigned_bits = source_bits;
  }
  sharpen(result, node.type.bits);
  return result;
}

constexpr DialectOp kLowOps[] = {
#define LOW_OP(name, operands, traits) {#name, operands, Traits::traits, LowOp::name},
#include "legalize/low_opcodes.def"
#undef LOW_OP
};

}  // namespace

constinit const Dialect kLowDialect{kLowOps, computeLow, inferLow};

}  // namespace limb::legalize
