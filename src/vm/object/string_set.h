// The set of interned strings. A bucket is one cache line: seven strings, and a byte of each one's hash. So a search
// nearly always reads one line, and has no branch that depends on how full the set is.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/bytes.h"
#include "vm/object/state.h"
#include "vm/object/string.h"

namespace limb::vm {

struct alignas(64) StringSet::Bucket {
  static constexpr int kSize = 7;
  static constexpr uint8_t kEmpty = 0;

  uint8_t tags[kSize];
  uint8_t passed;  // how many members found this bucket full and went on to the next; it sticks at its maximum
  String* members[kSize];

  static uint8_t tagOf(uint32_t hash) { return std::max<uint8_t>(hash >> 24, 1); }

  // A bit for each place that has the tag.
  unsigned placesOf(uint8_t tag) const {
    uint64_t all = 0;
    std::memcpy(&all, this, sizeof all);
    return support::bytesEqualTo(all, tag) & ((1U << kSize) - 1);
  }
};

// Null when no member with this hash is accepted.
template <typename Accepts>
String* findString(const StringSet& set, uint32_t hash, Accepts accepts) {
  for (uint32_t step = 0; step <= set.mask; ++step) {
    const StringSet::Bucket& bucket = set.buckets[(hash + step) & set.mask];
    for (unsigned places = bucket.placesOf(StringSet::Bucket::tagOf(hash)); places != 0; places &= places - 1) {
      if (String* member = bucket.members[std::countr_zero(places)]; accepts(member)) return member;
    }
    if (bucket.passed == 0) break;
  }
  return nullptr;
}

bool tryResizeStringSet(Global* global, uint32_t bucket_count);
void shrinkStringSet(Global* global);
void releaseStringSet(Global* global);
void removeString(StringSet* set, const String* string);

// On average, at the most. The second is for when there is no memory to grow.
constexpr uint32_t kStringsPerBucket = 4;
constexpr uint32_t kStringsPerCrowdedBucket = 6;

inline bool tryReserveString(Global* global) {
  const StringSet& set = global->heap.strings;
  return set.count / kStringsPerBucket <= set.mask || tryResizeStringSet(global, (set.mask + 1) * 2) ||
         set.count / kStringsPerCrowdedBucket <= set.mask;
}

inline void addString(StringSet* set, String* string, uint32_t hash) {
  for (uint32_t index = hash;; ++index) {
    StringSet::Bucket& bucket = set->buckets[index & set->mask];
    if (const unsigned places = bucket.placesOf(StringSet::Bucket::kEmpty); places != 0) [[likely]] {
      bucket.tags[std::countr_zero(places)] = StringSet::Bucket::tagOf(hash);
      bucket.members[std::countr_zero(places)] = string;
      set->count++;
      return;
    }
    if (bucket.passed != UINT8_MAX) bucket.passed++;
  }
}

}  // namespace limb::vm
