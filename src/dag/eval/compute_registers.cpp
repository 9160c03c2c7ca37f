// See compute_registers.h.
#include "dag/eval/compute_registers.h"

namespace limb::dag {
namespace {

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

}  // namespace

bool computeOnRegisters(const Node& node, Inputs in, uint64_t junk, uint64_t* result) {
  const Type type = node.type;
  const int size = type.byteCount();
  const auto each_lane = [&](auto value_of) {
    for (int lane = 0; lane < type.lanes; ++lane) writeLane(result, type, lane, value_of(lane));
    return true;
  };
  const auto each_byte = [&](auto value_of) {
    for (int byte = 0; byte < size; ++byte) writeLane(result, kI8, byte, value_of(byte));
    return true;
  };
  switch (node.op) {
    case Op::FromScalar: return each_lane([&](int lane) { return lane == 0 ? in[0].words[0] : junk; });
    case Op::Piece:
      return each_byte(
          [&](int byte) { return byte < in[0].type.byteCount() ? byteOf(in[0], node.immediate * size + byte) : junk; });
    case Op::PickBytes:
      return each_byte([&](int byte) {
        const int64_t index = signedLaneOf(in[2], byte);
        return index < 0 ? junk : byteOf(in[index / size], index % size);
      });
    case Op::LookupBytes:
      return each_byte([&](int byte) {
        const int64_t index = signedLaneOf(in[1], byte);
        return index < 0 ? 0 : byteOf(in[0], byte / 16 * 16 + index % 16);
      });
    case Op::LookupLanes:
      return each_lane([&](int lane) { return laneOf(in[0], static_cast<int>(laneOf(in[1], lane) % type.lanes)); });
    case Op::Pack: return each_lane([&](int lane) { return packedLane(node, in, lane); });
    case Op::ConvertLanes:
      return each_lane([&](int lane) {
        return lane < in[0].type.lanes ? onLane({.op = static_cast<Op>(node.immediate), .type = type.lane()}, in, lane)
                                       : 0;
      });
    case Op::MulHalves:
      return each_lane(
          [&](int lane) { return (laneOf(in[0], lane) & UINT32_MAX) * (laneOf(in[1], lane) & UINT32_MAX); });
    case Op::CompareLanes:
      return each_lane([&](int lane) {
        const Node test{.op = Op::Compare, .type = kBool, .immediate = node.immediate};
        return lane < in[0].type.lanes ? -onLane(test, in, lane) : 0;
      });
    case Op::Blend: return each_lane([&](int lane) { return laneOf(in[signedLaneOf(in[0], lane) < 0 ? 1 : 2], lane); });
    case Op::SumBytes:
      return each_lane([&](int lane) {
        uint64_t sum = 0;
        for (int byte = 0; byte < 8; ++byte) sum += byteOf(in[0], 8 * lane + byte);
        return sum;
      });
    case Op::SignBits:
      result[0] = 0;
      for (int lane = 0; lane < in[0].type.lanes; ++lane) result[0] |= uint64_t{signedLaneOf(in[0], lane) < 0} << lane;
      return true;
    default: return false;
  }
}

}  // namespace limb::dag
