// The types of DAG values. Integers have no sign; an address is an i64, a condition an i1, a mask a vector of i1.
#pragma once

#include <cstdint>

namespace limb::dag {

enum class Kind : uint8_t { Void, Integer, Float };

struct Type {
  uint16_t bits = 0;  // of a scalar, or of one lane
  Kind kind = Kind::Void;
  uint8_t lanes = 0;  // 0 for a scalar; a vector may have one lane

  static constexpr Type integer(int bits) { return {static_cast<uint16_t>(bits), Kind::Integer, 0}; }
  static constexpr Type vector(Type lane, int lanes) { return {lane.bits, lane.kind, static_cast<uint8_t>(lanes)}; }

  constexpr bool operator==(const Type&) const = default;
  constexpr bool isVoid() const { return kind == Kind::Void; }
  constexpr bool isInteger() const { return kind == Kind::Integer; }  // of a vector: its lanes are
  constexpr bool isFloat() const { return kind == Kind::Float; }
  constexpr bool isVector() const { return lanes != 0; }
  constexpr bool isMask() const { return isVector() && bits == 1; }
  constexpr Type lane() const { return {bits, kind, 0}; }
  constexpr Type withLane(Type other) const { return vector(other, lanes); }
  constexpr int laneCount() const { return lanes == 0 ? 1 : lanes; }
  constexpr int totalBits() const { return bits * laneCount(); }
  constexpr int byteCount() const { return (totalBits() + 7) / 8; }
  constexpr int wordCount() const { return (totalBits() + 63) / 64; }
};

constexpr Type kVoid{};
constexpr Type kBool = Type::integer(1);
constexpr Type kI8 = Type::integer(8);
constexpr Type kI16 = Type::integer(16);
constexpr Type kI32 = Type::integer(32);
constexpr Type kI64 = Type::integer(64);
constexpr Type kF32{32, Kind::Float, 0};
constexpr Type kF64{64, Kind::Float, 0};

// A value is wordCount() words, lowest first, with lanes packed from bit 0 and unused bits zero.
constexpr int kMaxIntegerBits = 4096;
constexpr int kMaxWords = 64;

// These take 1 to 64 bits; lowMask also takes 0, and more than 64.
constexpr uint64_t lowMask(int bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }
constexpr int64_t signExtended(uint64_t value, int bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

// A lane's width is a power of two up to 64. A scalar of up to 64 bits is its own lane 0.
constexpr uint64_t readLane(const uint64_t* words, Type type, int lane) {
  const int position = lane * type.bits;
  return words[position / 64] >> position % 64 & lowMask(type.bits);
}
constexpr void writeLane(uint64_t* words, Type type, int lane, uint64_t value) {
  const int position = lane * type.bits;
  const uint64_t mask = lowMask(type.bits) << position % 64;
  words[position / 64] = (words[position / 64] & ~mask) | (value << position % 64 & mask);
}

}  // namespace limb::dag
