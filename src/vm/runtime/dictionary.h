// The keys of a table that has no use for a shape: entries in insertion order, chained from a power of two of buckets.
//
// Storing nil leaves an entry where it is; such entries go when the dictionary is full and is rebuilt. Float keys with
// an integer value are integers, and the payload of a boolean key is 0. Long strings and boxes are hashed by contents,
// and every other key by its payload alone.
#pragma once

#include "vm/gc/heap.h"

namespace limb::vm {

// The first sixteen bytes are a Value, whose spare bytes hold the key's tag and the chain.
struct Entry {
  uint64_t value_bits;
  Tag value_tag;
  Tag key_tag;    // Nil once the key has left; kDeadKey once the collector no longer keeps it
  uint32_t next;  // the number (index + 1) of an older entry in the bucket, or 0
  uint64_t key_bits;

  Value* value() { return reinterpret_cast<Value*>(this); }
  Value key() const { return {key_tag, key_bits}; }
};
static_assert(sizeof(Entry) == 24);

constexpr Tag kDeadKey = Tag::Storage;
constexpr uint64_t kHashMultiplier = 0x9E3779B97F4A7C15;

// The entries follow the struct.
struct Dictionary : Storage {
  uint64_t seed;
  uint32_t* buckets;  // the number of each chain's newest entry, or 0
  uint32_t shift;     // 64 less the bits of a bucket's index
  uint32_t count;     // entries used, cleared ones too
  uint32_t capacity;
  uint32_t index_count;   // entries whose key is an integer that an array part could hold
  uint32_t lowest_index;  // no such key is smaller

  Entry* entries() { return reinterpret_cast<Entry*>(this + 1); }
  uint32_t& bucketOf(uint64_t hash) const { return buckets[(hash ^ seed) * kHashMultiplier >> shift]; }

  // For a key that is hashed by its payload. Null when there is no entry.
  Entry* find(Tag tag, uint64_t bits) {
    for (uint32_t number = bucketOf(bits); number != 0;) {
      Entry* entry = entries() + number - 1;
      if (entry->key_bits == bits && entry->key_tag == tag) return entry;
      number = entry->next;
    }
    return nullptr;
  }
};

// The value for a wide integer or a vector, or a nil that must not be written.
const Value* findByBox(Dictionary* dictionary, const Box* key);

}  // namespace limb::vm
