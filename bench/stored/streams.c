#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
typedef unsigned __int128 u128;
static const u128 MULTIPLIER = (u128)0x2360ED051FC65DA4 << 64 | 0x4385DF649FCCF645;

typedef struct {
  u128 state, increment;
} Stream;

static uint64_t next(Stream* stream) {
  stream->state = stream->state * MULTIPLIER + stream->increment;
  return stream->state >> 64 ^ stream->state;
}

static u128 power(u128 base, uint64_t exponent) {
  if (exponent == 0) return 1;
  u128 half = power(base * base, exponent >> 1);
  return exponent & 1 ? half * base : half;
}

int main(void) {
  static Stream* streams[256];
  uint64_t digest = 0;
  u128 skipped = 1;
  for (int index = 1; index <= 256; index++)
    *(streams[index - 1] = malloc(sizeof(Stream))) = (Stream){index, index << 1 | 1};
  for (uint64_t round = 1; round <= 200000; round++) {
    for (int index = 0; index < 256; index++) digest = digest * 31 + next(streams[index]);
    skipped += power(MULTIPLIER, round << 20 | 0xfffff);
  }
  printf("%lld\t%lld\n", (long long)digest, (long long)(uint64_t)(skipped >> 64));
}
