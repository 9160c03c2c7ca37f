#include <stdint.h>
#include <stdio.h>
typedef unsigned _BitInt(256) u256;
enum { HOLDERS = 5000, PLACE_BITS = 14 };

typedef struct {
  uint64_t holder;
  u256 balance;
} Entry;

static Entry entries[1 << PLACE_BITS];
static u256 supply;

// An open-addressed map, in which no holder is 0.
static u256* balance_of(uint64_t holder) {
  uint64_t place = (holder ^ holder >> 29) * 0xBF58476D1CE4E5B9u >> (64 - PLACE_BITS);
  while (entries[place].holder != holder && entries[place].holder != 0) place = (place + 1) % (1 << PLACE_BITS);
  if (entries[place].holder == 0) entries[place].holder = holder;
  return &entries[place].balance;
}

static int transfer(uint64_t from, uint64_t to, u256 amount) {
  u256* balance = balance_of(from);
  if (*balance < amount) return 0;
  u256 fee = amount >> 9;
  *balance -= amount;
  *balance_of(to) += amount - fee;
  supply -= fee;
  return 1;
}

static uint64_t address(uint64_t number) { return number * 0x9E3779B97F4A7C15u; }

int main(void) {
  for (int number = 1; number <= HOLDERS; number++)
    supply += *balance_of(address(number)) = (u256)(number + 1000) << 170;
  uint64_t seed = 5;
  long done = 0;
  for (int i = 0; i < 10000000; i++) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    uint64_t from = (seed >> 20 & 0xffffff) % HOLDERS + 1, to = (seed >> 44) % HOLDERS + 1;
    done += transfer(address(from), address(to), (u256)(seed & 0xffff) << 155);
  }
  printf("%ld\t%lld\n", done, (long long)(uint64_t)(supply >> 140));
}
