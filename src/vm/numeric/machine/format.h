// The type of a limb.int value, a vector, a mask or an array's element. Its four bytes are Box::type_code.
//
// A value's words hold its lanes packed, lane 0 lowest, with every unused bit zero. A mask is a vector of u1.
#pragma once

#include <cstdint>
#include <string_view>

namespace limb::vm::numeric {

constexpr int kMaxIntegerBits = 1024;
constexpr int kMaxLanes = 64;

enum class NumberKind : uint8_t { Unsigned, Signed, Float };

struct Format {
  uint16_t bits = 0;  // of a scalar, or of one lane; 0 for no value at all
  NumberKind kind = NumberKind::Unsigned;
  uint8_t lanes = 0;  // 0 for a scalar

  static constexpr Format ofCode(uint32_t code) { return __builtin_bit_cast(Format, code); }
  constexpr uint32_t code() const { return __builtin_bit_cast(uint32_t, *this); }
  constexpr bool operator==(const Format& other) const { return code() == other.code(); }

  constexpr bool isSigned() const { return kind == NumberKind::Signed; }
  constexpr bool isFloat() const { return kind == NumberKind::Float; }
  constexpr bool isVector() const { return lanes != 0; }
  constexpr bool isMask() const { return isVector() && bits == 1; }

  constexpr Format withBits(int count) const { return {static_cast<uint16_t>(count), kind, lanes}; }
  constexpr Format withKind(NumberKind other) const { return {bits, other, lanes}; }
  constexpr Format withLanes(int count) const { return {bits, kind, static_cast<uint8_t>(count)}; }
  constexpr Format lane() const { return withLanes(0); }
  constexpr Format asUnsigned() const { return withKind(NumberKind::Unsigned); }
  constexpr Format asSigned() const { return withKind(NumberKind::Signed); }
  constexpr Format condition() const { return asUnsigned().withBits(1); }  // what comparing two of these gives

  constexpr int laneCount() const { return lanes == 0 ? 1 : lanes; }
  constexpr int magnitudeBits() const { return isSigned() ? bits - 1 : bits; }
  constexpr int totalBits() const { return bits * laneCount(); }
  constexpr int byteCount() const { return (totalBits() + 7) / 8; }
  constexpr int wordCount() const { return (totalBits() + 63) / 64; }
};

constexpr Format kNothing{};
constexpr Format kBoolean{1, NumberKind::Unsigned};
constexpr Format kInt8{8, NumberKind::Signed};
constexpr Format kUint8{8, NumberKind::Unsigned};
constexpr Format kUint32{32, NumberKind::Unsigned};
constexpr Format kInt64{64, NumberKind::Signed};
constexpr Format kUint64{64, NumberKind::Unsigned};
constexpr Format kFloat16{16, NumberKind::Float};
constexpr Format kFloat32{32, NumberKind::Float};
constexpr Format kFloat64{64, NumberKind::Float};

struct FormatName {
  char text[16];
};

// "u256", "f32x8" or "mask8".
FormatName nameOf(Format format);
// The inverse for integers and vectors, without checking that the type exists. kNothing for any other text.
Format parseFormat(std::string_view name);

bool isIntegerType(Format format);
bool isVectorType(Format format);  // not a mask
bool isElementType(Format format);

}  // namespace limb::vm::numeric
