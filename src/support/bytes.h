// Tests eight bytes at once. Each function gives a bit for each byte of the word, from the lowest.
#pragma once

#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace limb::support {

#ifdef __SSE2__

inline unsigned bytesEqualTo(uint64_t bytes, uint8_t wanted) {
  const __m128i all = _mm_cvtsi64_si128(static_cast<int64_t>(bytes));
  return static_cast<uint8_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(all, _mm_set1_epi8(static_cast<char>(wanted)))));
}

inline unsigned bytesWithAnyOf(uint64_t bytes, uint8_t bits) {
  const __m128i some =
      _mm_and_si128(_mm_cvtsi64_si128(static_cast<int64_t>(bytes)), _mm_set1_epi8(static_cast<char>(bits)));
  return static_cast<uint8_t>(~_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_setzero_si128())));
}

#else

constexpr uint64_t kEachByte = 0x0101010101010101;

// The sum carries into the top bit of each byte that is not zero, and the product gathers those bits in the top byte.
inline unsigned bytesNotZero(uint64_t bytes) {
  constexpr uint64_t kLowBits = kEachByte * 0x7f;
  const uint64_t top_bits = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits;
  return top_bits * 0x0002040810204081 >> 56;
}

inline unsigned bytesEqualTo(uint64_t bytes, uint8_t wanted) { return bytesNotZero(bytes ^ kEachByte * wanted) ^ 0xff; }
inline unsigned bytesWithAnyOf(uint64_t bytes, uint8_t bits) { return bytesNotZero(bytes & kEachByte * bits); }

#endif

}  // namespace limb::support
