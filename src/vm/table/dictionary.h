// The keys of a table that has no use for a shape: entries in insertion order, chained from a power of two of buckets.
//
// Storing nil leaves an entry where it is; such entries go when the dictionary is full and is compacted. Float keys
// with an integer value are integers, and the payload of a boolean key is 0. Long strings and boxes are hashed by
// contents, and every other key by its payload alone.
#pragma once

#include "vm/object/heap.h"

namespace limb::vm {

// The first sixteen bytes are a Value, whose spare bytes hold the key's tag and the chain.
struct Entry {
  uint64_t value_bits;
  Tag value_tag;
  Tag key_tag;        // Nil once the key has left; kDeadKey once the collector has freed it
  uint16_t fragment;  // of a box's hash, so that a search seldom looks into a box that is not its own
  uint32_t next;      // the number (index + 1) of an older entry in the bucket, or 0
  uint64_t key_bits;  // for a long string that was freed, the whole hash of its contents

  Value* value() { return reinterpret_cast<Value*>(this); }
  Value key() const { return {key_tag, key_bits}; }
};
static_assert(sizeof(Entry) == 24);

constexpr Tag kDeadKey = Tag::Storage;
constexpr uint64_t kHashMultiplier = 0x9E3779B97F4A7C15;

// The entries follow the struct, then the buckets, and in a large dictionary the map of its gaps (see gaps.h).
struct Dictionary : Storage {
  uint64_t seed;
  uint32_t* buckets;  // the number of each chain's newest entry, or 0
  uint32_t shift;     // 64 less the bits of a bucket's index
  uint32_t count;     // entries used, cleared ones too
  Tag no_value;       // Nil. The end of the struct serves as entry number 0, which has the value of every absent key
  bool was_compacted;
  bool had_owned_shape;  // a table that has lost one gets no other
  bool is_unmapped;      // the map of gaps shows none, so a store need not look at it
  uint32_t capacity;
  uint32_t index_count;   // entries whose key is an integer that an array part could hold
  uint32_t lowest_index;  // no such key is smaller

  Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }
  Entry* entryNumbered(uint32_t number) { return entries() + number - 1; }
  uint32_t& bucketOf(uint64_t hash) const { return buckets[(hash ^ seed) * kHashMultiplier >> shift]; }
  // The low bits of an integer pick a bucket, counting from a place that its other bits are hashed to. A queue, or any
  // walk over keys in order, then goes through memory in order too.
  uint32_t& bucketOf(Tag tag, uint64_t hash) const {
    if (tag != Tag::Integer) return bucketOf(hash);
    return buckets[(((hash >> (64 - shift)) ^ seed) * kHashMultiplier + (hash << shift)) >> shift];
  }

  // For a key that is hashed by its payload. Null when there is no entry.
  Entry* find(Tag tag, uint64_t bits) {
    for (uint32_t number = bucketOf(tag, bits); number != 0;) {
      Entry* entry = entryNumbered(number);
      if (entry->key_bits == bits && entry->key_tag == tag) return entry;
      number = entry->next;
    }
    return nullptr;
  }
};
static_assert(offsetof(Dictionary, no_value) == sizeof(Dictionary) - sizeof(Entry) + offsetof(Entry, value_tag));

// One step of a box's hash, which starts from the seed.
constexpr uint64_t hashWord(uint64_t hash, uint64_t word) {
  const unsigned __int128 product = static_cast<unsigned __int128>(hash ^ word) * kHashMultiplier;
  return static_cast<uint64_t>(product ^ product >> 64);
}

// For a wide integer or a vector. These give entry number 0 for none; the second goes by the tag and fragment alone.
Entry* findByBox(Dictionary* dictionary, const Box* key);
Entry* findByFragment(Dictionary* dictionary, const Box* key);

}  // namespace limb::vm
