// The twin of crc32c.lua.
#include <nmmintrin.h>
#include <stdint.h>
#include <stdio.h>

enum { kSize = 1 << 16 };

static union {
  uint8_t bytes[kSize];
  uint64_t words[kSize / 8];
} block;

int main(void) {
  for (int i = 0; i < kSize; ++i) block.bytes[i] = (i + 1) * 31 % 251;
  uint64_t sum = 0xffffffff;
  for (int pass = 0; pass < 16000; ++pass) {
    for (int i = 0; i < kSize / 8; ++i) sum = _mm_crc32_u64(sum, block.words[i]);
  }
  for (int pass = 0; pass < 2000; ++pass) {
    for (int i = 0; i < kSize; ++i) sum = _mm_crc32_u8(sum, block.bytes[i]);
  }
  printf("%08x\n", (unsigned)sum);
  return 0;
}
