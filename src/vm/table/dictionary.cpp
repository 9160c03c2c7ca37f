// Finding, adding and compacting the entries of a dictionary, and turning a shaped table into one.
#include "vm/table/dictionary.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "vm/object/allocation.h"
#include "vm/object/userdata.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr uint32_t kFewestBeyondOne = 4;
constexpr uint32_t kFewEntries = 16;
constexpr uint32_t kLargestCapacity = uint32_t{1} << 30;
constexpr uint32_t kSparseBucketLimit = uint32_t{1} << 16;  // up to here, there are two buckets for an entry

// Those of 16 and 32 entries have fewer, which lets them fit a smaller cell.
uint32_t bucketCountFor(uint32_t capacity) {
  return capacity > kSparseBucketLimit || capacity == 16 || capacity == 32 ? capacity : 2 * capacity;
}

size_t entriesEnd(size_t count) { return sizeof(Dictionary) + count * sizeof(Entry); }
size_t sizeFor(uint32_t capacity) {
  return entriesEnd(capacity) + bucketCountFor(capacity) * sizeof(uint32_t) + gapMapSize(capacity);
}

// Word by word, since a key has often just been written that way, and a wider read would stall.
inline uint64_t hashBox(const Box* box, uint64_t hash) {
  for (int index = 0; index < box->word_count; index++) hash = hashWord(hash, box->words()[index]);
  return hash;
}

inline bool hasKey(const Entry* entry, const Box* key) {
  const auto* own = reinterpret_cast<const Box*>(entry->key_bits);
  if (own->type_code != key->type_code) return false;
  uint64_t difference = 0;
  for (int index = 0; index < key->word_count; index++) difference |= own->words()[index] ^ key->words()[index];
  return difference == 0;
}

inline Entry* findBox(Dictionary* dictionary, const Box* key, bool compares_contents) {
  const uint64_t hash = hashBox(key, dictionary->seed);
  for (uint32_t number = dictionary->bucketOf(hash);;) {
    Entry* entry = dictionary->entryNumbered(number);
    if (number == 0) return entry;
    const bool is_alike = entry->fragment == static_cast<uint16_t>(hash) && entry->key_tag == key->kind;
    if (is_alike && (!compares_contents || hasKey(entry, key))) return entry;
    number = entry->next;
  }
}

uint64_t wholeHashOf(const String* string, uint64_t seed) { return hashBytes(string->data(), string->length, seed); }

[[gnu::noinline]] uint64_t hashContents(const Value key, uint64_t seed) {
  if (key.isBox()) return hashBox(key.box, seed);
  String* string = key.string;
  if (!string->is_hashed) {
    string->hash = static_cast<uint32_t>(wholeHashOf(string, seed));
    string->is_hashed = true;
  }
  return string->hash;
}

inline uint64_t hashOf(const Dictionary* dictionary, const Value& key) {
  if (key.tag == Tag::LongString && key.string->is_hashed) return key.string->hash;
  return isHashedByContents(key) ? hashContents(key, dictionary->seed) : key.bits;
}

bool hasSameContents(const Value& left, const Value& right) {
  if (left.tag != right.tag) return false;
  return left.string == right.string ||
         (left.string->hash == right.string->hash && equalStrings(left.string, right.string));
}

// The entry that an equal long string had before it was cleared and freed, or null.
Entry* findForgottenEntry(Dictionary* dictionary, const Value& key) {
  const uint64_t hash = hashOf(dictionary, key);
  for (uint32_t number = dictionary->bucketOf(hash); number != 0;) {
    Entry* entry = dictionary->entryNumbered(number);
    const bool is_alike = entry->key_tag == kDeadKey && static_cast<uint32_t>(entry->key_bits) == hash;
    if (is_alike && entry->key_bits == wholeHashOf(key.string, dictionary->seed)) return entry;
    number = entry->next;
  }
  return nullptr;
}

[[gnu::noinline]] bool tryReviveEntry(Global* global, Table* table, const Value key, const Value value) {
  Entry* entry = isDictionary(table) ? findForgottenEntry(table->dictionary, key) : nullptr;
  if (entry == nullptr) return false;
  *entry = {value.bits, value.tag, key.tag, entry->fragment, entry->next, key.bits};
  noteRefill(table->dictionary, entry->value());
  const auto index = static_cast<uint32_t>(entry - table->dictionary->entries());
  spanBarrier(global, table, false, index, index + 1);
  return true;
}

[[gnu::always_inline]] inline void putEntry(Dictionary* dictionary, const Value& key, const Value& value) {
  Entry* entry = dictionary->entries() + dictionary->count;
  const uint64_t hash = hashOf(dictionary, key);
  uint32_t& chain = dictionary->bucketOf(key.tag, hash);
  *entry = {value.bits, value.tag, key.tag, static_cast<uint16_t>(hash), chain, key.bits};
  chain = ++dictionary->count;
  if (!key.isInteger() || !isIndex(key.integer)) return;
  dictionary->index_count++;
  dictionary->lowest_index = std::min(dictionary->lowest_index, static_cast<uint32_t>(key.bits));
}

// Makes it empty, and leaves the bytes of the entries alone.
void format(Dictionary* dictionary, uint32_t capacity, uint64_t seed, bool was_compacted) {
  const uint32_t bucket_count = bucketCountFor(capacity);
  dictionary->seed = seed;
  dictionary->buckets = reinterpret_cast<uint32_t*>(dictionary->entries() + capacity);
  dictionary->shift = 64 - std::countr_zero(bucket_count);
  dictionary->count = 0;
  dictionary->no_value = Tag::Nil;
  dictionary->was_compacted = was_compacted;
  dictionary->capacity = capacity;
  dictionary->index_count = 0;
  dictionary->lowest_index = UINT32_MAX;
  std::memset(dictionary->buckets, 0, bucket_count * sizeof(uint32_t));
  resetGapMap(dictionary);
}

uint32_t capacityFor(size_t count) { return count <= 1 ? 1 : std::bit_ceil(std::max<size_t>(count, kFewestBeyondOne)); }

uint32_t countPresent(Dictionary* dictionary) {
  return std::count_if(dictionary->entries(), dictionary->entries() + dictionary->count,
                       [](const Entry& entry) { return entry.value_tag != Tag::Nil; });
}

// A table of such keys may have a shape in another run of the same script.
bool couldHaveShape(Dictionary* dictionary) {
  return !dictionary->was_compacted &&
         std::all_of(dictionary->entries(), dictionary->entries() + dictionary->count,
                     [](const Entry& entry) { return entry.key_tag == Tag::ShortString; });
}

// Leaves room for `extra` more entries, and drops the cleared ones unless a shape would keep them.
bool tryRebuild(Global* global, Table* table, uint32_t extra) {
  Dictionary* old = table->dictionary;
  const uint32_t old_count = old->count;
  const size_t present = countPresent(old);
  const bool compacts = present != old_count && (isDueForCompaction(old_count, present) || !couldHaveShape(old));
  size_t wanted = (compacts ? present : old_count) + extra;
  if (compacts) wanted = std::max<size_t>(wanted + wanted / 2, kFewestBeyondOne);
  if (wanted > kLargestCapacity) return false;
  const uint32_t capacity = capacityFor(wanted);
  Storage* storage = old;
  if (capacity > old->capacity && old->is_large) {
    storage = tryResizeStorage(global, table, old, entriesEnd(old_count), sizeFor(capacity));
    old = static_cast<Dictionary*>(storage);
  } else if (capacity != old->capacity) {
    storage = tryNewStorage(global, table, sizeFor(capacity));
  }
  if (storage == nullptr) return false;
  auto* dictionary = table->dictionary = static_cast<Dictionary*>(storage);
  format(dictionary, capacity, global->heap.seed, compacts || old->was_compacted);
  dictionary->had_owned_shape = old->had_owned_shape;
  for (Entry* entry = old->entries(); entry != old->entries() + old_count; entry++) {
    if (!compacts || entry->value_tag != Tag::Nil) putEntry(dictionary, entry->key(), copyOf(*entry->value()));
  }
  if (old != dictionary) dropStorage(global, old);
  if (compacts) spanBarrier(global, table, false, 0, dictionary->count);
  updateCapacity(table);
  return true;
}

// Compacts a full dictionary of one entry in place, for a set or a queue that never has two keys at once.
bool tryDropOnlyEntry(Dictionary* dictionary) {
  if (dictionary->capacity != 1 || dictionary->entries()->value_tag != Tag::Nil || couldHaveShape(dictionary))
    return false;
  format(dictionary, 1, dictionary->seed, true);
  return true;
}

// Nil slots become cleared entries, so the order and the positions stay as they were.
bool tryBecomeDictionary(Write write, Table* table, uint32_t extra) {
  Global* global = write.global;
  const Shape* old = table->shape;
  const bool was_owned = old->shape_kind == ShapeKind::Owned;
  if (extra > kLargestCapacity - old->key_count || (was_owned && !endAllWatches(write, table))) return false;
  const uint32_t capacity = capacityFor(old->key_count + extra);
  Shape* shape = tryDictionaryShape(global, metatableOf(table));
  auto* dictionary =
      static_cast<Dictionary*>(shape == nullptr ? nullptr : tryNewStorage(global, table, sizeFor(capacity)));
  if (dictionary == nullptr) return false;
  format(dictionary, capacity, global->heap.seed, false);
  dictionary->had_owned_shape = was_owned;
  for (uint32_t slot = 0; slot < old->key_count; slot++) {
    putEntry(dictionary, Value(Tag::ShortString, old->keyAt(slot)), table->slots[slot]);
  }
  dropFieldStorage(global, table);
  table->dictionary = dictionary;
  table->mark |= kMarkOuterSlots;
  changeShape(global, table, shape);
  return true;
}

}  // namespace

Entry* findByBox(Dictionary* dictionary, const Box* key) { return findBox(dictionary, key, true); }
Entry* findByFragment(Dictionary* dictionary, const Box* key) { return findBox(dictionary, key, false); }

Entry* findByContents(Dictionary* dictionary, Value key) {
  if (key.isBox()) {
    Entry* entry = findBox(dictionary, key.box, true);
    return entry != dictionary->entryNumbered(0) ? entry : nullptr;
  }
  for (uint32_t number = dictionary->bucketOf(hashOf(dictionary, key)); number != 0;) {
    Entry* entry = dictionary->entryNumbered(number);
    if (hasSameContents(entry->key(), key)) return entry;
    number = entry->next;
  }
  return nullptr;
}

Entry* findVisitedEntry(Dictionary* dictionary, const Value& key) {
  Entry* found = findEntry(dictionary, key);
  return found != nullptr || key.tag != Tag::LongString ? found : findForgottenEntry(dictionary, key);
}

void forgetKey(const Dictionary* dictionary, Entry* entry) {
  if (entry->key_tag == Tag::LongString) entry->key_bits = wholeHashOf(entry->key().string, dictionary->seed);
  entry->key_tag = kDeadKey;
  entry->value_tag = Tag::Nil;
}

// One with more room than it grew to would pass counts at which a shape is compacted.
bool isLikeShape(Dictionary* dictionary) {
  return dictionary->capacity == capacityFor(dictionary->count) && couldHaveShape(dictionary);
}

bool tryReserveEntries(Write write, Table* table, uint32_t count) {
  if (!isDictionary(table)) {
    // It starts out full, so that it is compacted like one that has long been a dictionary.
    const bool may_compact = mayCompactAt(table->shape->key_count);
    if (!tryBecomeDictionary(write, table, may_compact ? 0 : count)) return false;
  }
  return count <= table->dictionary->capacity - table->dictionary->count || tryRebuild(write.global, table, count);
}

bool addEntry(Write write, Table* table, const Value& key, const Value& value) {
  const Value new_key = copyOf(key);  // either may be in storage that is about to move
  const Value new_value = copyOf(value);
  if (new_key.tag == Tag::LongString && tryReviveEntry(write.global, table, new_key, new_value)) return true;
  const bool has_room = isDictionary(table) &&
                        (table->dictionary->count < table->dictionary->capacity || tryDropOnlyEntry(table->dictionary));
  if (!has_room && !tryReserveEntries(write, table, 1)) return false;
  const uint32_t index = table->dictionary->count;
  putEntry(table->dictionary, new_key, new_value);
  if (new_key.isCollectable() || new_value.isCollectable()) spanBarrier(write.global, table, false, index, index + 1);
  return true;
}

void findLowestIndex(Dictionary* dictionary) {
  dictionary->lowest_index = UINT32_MAX;
  for (const Entry* entry = dictionary->entries(); entry != dictionary->entries() + dictionary->count; entry++) {
    if (hasIndexKey(entry)) dictionary->lowest_index = std::min<uint32_t>(dictionary->lowest_index, entry->key_bits);
  }
}

void removeEntry(Dictionary* dictionary, Entry* entry) {
  entry->key_tag = entry->value_tag = Tag::Nil;
  if (--dictionary->index_count == 0) dictionary->lowest_index = UINT32_MAX;
}

void tidyDictionary(Global* global, Table* table, uint32_t removed_count) {
  Dictionary* dictionary = table->dictionary;
  if (dictionary->count <= kFewEntries) findLowestIndex(dictionary);
  if (removed_count < dictionary->count / 4) return;
  const bool needs_dictionary =
      countPresent(dictionary) != 0 || metafield(global, metatableOf(table), Metamethod::Mode) != nullptr;
  Shape* shape = needs_dictionary ? nullptr : tryFollowMetatable(global, emptyShape(global), metatableOf(table));
  if (shape != nullptr) {
    dropFieldStorage(global, table);
    changeShape(global, table, shape);
  } else if (dictionary->count > kFewEntries) {
    tryRebuild(global, table, 0);
  }
}

void dropFieldStorage(Global* global, Table* table) {
  if ((table->mark & kMarkOuterSlots) != 0) dropStorage(global, fieldStorage(table));
  table->mark &= ~kMarkOuterSlots;
  table->slots = nullptr;
  table->slot_capacity = 0;
}

}  // namespace limb::vm
