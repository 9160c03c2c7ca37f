// Resizing the set of interned strings, and removing those that the sweep frees.
#include "vm/object/string_set.h"

#include <cstring>

namespace limb::vm {
namespace {

using Bucket = StringSet::Bucket;

constexpr uint32_t kShrinkFloor = 64;
constexpr uint32_t kMostBuckets = uint32_t{1} << 29;
constexpr uint32_t kBucketsAhead = 4;

size_t blockSize(size_t bucket_count) { return (bucket_count + 1) * sizeof(Bucket); }

template <typename Visit>
void forEachMember(const Bucket& bucket, Visit visit) {
  for (unsigned places = bucket.placesOf(Bucket::kEmpty) ^ ((1U << Bucket::kSize) - 1); places != 0;
       places &= places - 1) {
    visit(bucket.members[std::countr_zero(places)]);
  }
}

}  // namespace

bool tryResizeStringSet(Global* global, uint32_t bucket_count) {
  void* block = bucket_count <= kMostBuckets ? tryResizeBlock(global, nullptr, 0, blockSize(bucket_count)) : nullptr;
  if (block == nullptr) return false;
  std::memset(block, 0, blockSize(bucket_count));
  char* aligned = static_cast<char*>(block) + (-reinterpret_cast<uintptr_t>(block) & (alignof(Bucket) - 1));
  StringSet resized{reinterpret_cast<Bucket*>(aligned), block, bucket_count - 1, 0};
  const StringSet& old = global->heap.strings;
  for (size_t index = 0; old.count != 0 && index <= old.mask; index++) {
    forEachMember(old.buckets[(index + kBucketsAhead) & old.mask], [](String* member) { __builtin_prefetch(member); });
    forEachMember(old.buckets[index], [&](String* member) { addString(&resized, member, member->hash); });
  }
  releaseStringSet(global);
  global->heap.strings = resized;
  return true;
}

void shrinkStringSet(Global* global) {
  const StringSet& set = global->heap.strings;
  uint32_t bucket_count = set.mask + 1;
  while (bucket_count > kShrinkFloor && set.count < bucket_count) bucket_count /= 2;
  if (bucket_count <= set.mask) tryResizeStringSet(global, bucket_count);
}

void releaseStringSet(Global* global) {
  StringSet& set = global->heap.strings;
  freeBlock(global, set.block, blockSize(size_t{set.mask} + 1));
  set = {};
}

void removeString(StringSet* set, const String* string) {
  for (uint32_t index = string->hash;; ++index) {
    Bucket& bucket = set->buckets[index & set->mask];
    for (unsigned places = bucket.placesOf(Bucket::tagOf(string->hash)); places != 0; places &= places - 1) {
      if (bucket.members[std::countr_zero(places)] != string) continue;
      bucket.tags[std::countr_zero(places)] = Bucket::kEmpty;
      set->count--;
      return;
    }
    if (bucket.passed != UINT8_MAX) bucket.passed--;
  }
}

}  // namespace limb::vm
