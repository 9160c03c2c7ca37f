// Classifies a type for the System V calling convention.
//
// A struct of up to 16 bytes goes in registers, and each of its eightbytes takes the class of the scalars in it. Each
// type keeps the classes of its own bytes, so classifying one never descends further than its members.
#include <bit>

#include "vm/ffi/types/type.h"

namespace limb::vm::ffi {
namespace {

using support::RegisterClass;

constexpr uint32_t kMostBytesInRegisters = 16;
constexpr uint16_t kLowHalf = 0x00ff;
constexpr uint16_t kHighHalf = 0xff00;

uint16_t bytesBelow(uint32_t count) { return static_cast<uint16_t>(support::lowMask(static_cast<int>(count))); }

uint16_t multiplesOf(uint32_t alignment) {
  uint16_t offsets = 0;
  for (uint32_t offset = 0; offset < kMostBytesInRegisters; offset += alignment) offsets |= 1 << offset;
  return offsets;
}

// Whether a half of the bytes is part of a long double, and shares that with some of the others but with no integer.
bool hasX87With(const ByteClasses& bytes, uint16_t others) {
  const auto in = [&](uint16_t half) {
    return (bytes.x87 & half) != 0 && (others & half) != 0 && (bytes.integer & half) == 0;
  };
  return in(kLowHalf) || in(kHighHalf);
}

void addPart(ByteClasses& whole, const ByteClasses& part, uint32_t offset) {
  whole.integer |= part.integer << offset;
  whole.vector |= part.vector << offset;
  whole.upper_vector |= part.upper_vector << offset;
  whole.x87 |= part.x87 << offset;
  whole.good_offsets &= std::rotr(part.good_offsets, static_cast<int>(offset));
  if (hasX87With(whole, whole.vector | whole.upper_vector)) whole.good_offsets = 0;
}

// GCC takes a bit-field of a union for the smallest integer that holds it, which has an alignment.
void addMember(ByteClasses& whole, const Member& member, bool is_union) {
  if (member.role == Member::Role::BitField) {
    const uint32_t first_bit = member.offset * 8 + member.bit_offset;
    if (member.bit_count != 0)
      whole.integer |= bytesBelow((first_bit + member.bit_count + 7) / 8) & ~bytesBelow(first_bit / 8);
    if (is_union) whole.good_offsets &= multiplesOf(std::bit_ceil((member.bit_count + 7U) / 8));
  } else if (member.role == Member::Role::Field && member.type->hasFixedSize() && member.type->size != 0) {
    addPart(whole, member.type->bytes, member.offset);
  }
}

ByteClasses classifyScalar(const Type* type) {
  const uint16_t all = bytesBelow(type->size);
  ByteClasses bytes{.good_offsets = multiplesOf(type->alignment)};
  const bool is_small_vector = type->kind == Kind::Vector && type->size < 8 && type->element->isInteger();
  if (type->format == kLongDouble) {
    bytes.x87 = all;
  } else if ((type->kind == Kind::Float || type->kind == Kind::Vector) && !is_small_vector) {
    bytes.vector = all & kLowHalf;
    bytes.upper_vector = all & kHighHalf;
  } else {
    bytes.integer = all;
  }
  return bytes;
}

RegisterClass classOf(const ByteClasses& bytes, uint16_t half) {
  if ((bytes.integer & half) != 0) return RegisterClass::Integer;
  return ((bytes.vector | bytes.upper_vector) & half) != 0 ? RegisterClass::Float : RegisterClass::None;
}

}  // namespace

ByteClasses classifyBytes(const Type* type) {
  ByteClasses bytes;
  if (type->size == 0 || type->size > kMostBytesInRegisters) return bytes;
  if (type->kind == Kind::Record) {
    for (const Member& member : type->members) addMember(bytes, member, type->is_union);
    if (bytes.integer != 0 && hasX87With(bytes, UINT16_MAX)) bytes.good_offsets = 0;
  } else if (type->kind == Kind::Array || type->kind == Kind::Complex) {
    // As in GCC, the first element decides whether an array is aligned.
    for (uint32_t index = 0; index < type->count; ++index)
      addPart(bytes, type->element->bytes, index * type->element->size);
    bytes.good_offsets = type->element->bytes.good_offsets;
  } else {
    bytes = classifyScalar(type);
  }
  return bytes;
}

support::Passing passingOf(const Type* type) {
  const ByteClasses& bytes = type->bytes;
  support::Passing passing{.is_aligned = type->bare->alignment >= 16, .words = (type->size + 7) / 8};
  passing.is_in_memory =
      type->size > kMostBytesInRegisters || (bytes.good_offsets & 1) == 0 || hasX87With(bytes, UINT16_MAX);
  if (passing.is_in_memory) return passing;
  passing.classes[0] = classOf(bytes, kLowHalf);
  passing.classes[1] = classOf(bytes, kHighHalf);
  const bool is_one_vector = bytes.upper_vector != 0 && bytes.integer == 0 && (bytes.vector & kHighHalf) == 0;
  return is_one_vector ? support::Passing::in(RegisterClass::Vector) : passing;
}

bool returnsInX87(const Type* type) {
  const ByteClasses& bytes = type->bytes;
  return bytes.x87 != 0 && (bytes.integer | bytes.vector | bytes.upper_vector) == 0;
}

}  // namespace limb::vm::ffi
