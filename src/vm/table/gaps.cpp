// See gaps.h. Each level of the map follows the one below it.
#include "vm/table/gaps.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace limb::vm {
namespace {

constexpr uint32_t kGroupLength = 8;
constexpr uint32_t kSmallestMapped = 64;
constexpr uint32_t kWordBits = 64;
constexpr uint64_t kNoBit = UINT32_MAX;

constexpr size_t wordsFor(size_t bits) { return (bits + kWordBits - 1) / kWordBits; }

struct Level {
  uint64_t* words;
  size_t count;

  bool isTop() const { return count == 1; }
  Level above() const { return {words + count, wordsFor(count)}; }
};

Level lowestLevel(const Dictionary* dictionary) {
  uint32_t* buckets_end = dictionary->buckets + (size_t{1} << (64 - dictionary->shift));
  return {reinterpret_cast<uint64_t*>(buckets_end), wordsFor(dictionary->capacity / kGroupLength)};
}

void turnOn(Level level, uint64_t bit) {
  uint64_t& word = level.words[bit / kWordBits];
  if (word == 0 && !level.isTop()) turnOn(level.above(), bit / kWordBits);
  word |= uint64_t{1} << bit % kWordBits;
}

void turnOff(Level level, uint64_t bit) {
  uint64_t& word = level.words[bit / kWordBits];
  word &= ~(uint64_t{1} << bit % kWordBits);
  if (word == 0 && !level.isTop()) turnOff(level.above(), bit / kWordBits);
}

// The first bit that is on, from `bit` up, or kNoBit.
uint64_t findOn(Level level, uint64_t bit) {
  uint64_t word = bit / kWordBits;
  if (word >= level.count) return kNoBit;
  if (const uint64_t rest = level.words[word] >> bit % kWordBits; rest != 0) return bit + std::countr_zero(rest);
  word = level.isTop() ? kNoBit : findOn(level.above(), word + 1);
  return word < level.count ? word * kWordBits + std::countr_zero(level.words[word]) : kNoBit;
}

uint64_t skipCleared(Dictionary* dictionary, uint64_t index, uint64_t end) {
  while (index < end && dictionary->entries()[index].value_tag == Tag::Nil) index++;
  return index;
}

}  // namespace

size_t gapMapSize(uint32_t capacity) {
  if (capacity < kSmallestMapped) return 0;
  size_t total = 1;
  for (size_t count = wordsFor(capacity / kGroupLength); count > 1; count = wordsFor(count)) total += count;
  return total * sizeof(uint64_t);
}

void resetGapMap(Dictionary* dictionary) {
  dictionary->is_unmapped = true;
  if (const size_t size = gapMapSize(dictionary->capacity)) std::memset(lowestLevel(dictionary).words, 0xFF, size);
}

// The last group stays on until it is full, so that adding an entry need not tell the map.
uint64_t skipGap(Dictionary* dictionary, uint64_t index) {
  const uint64_t count = dictionary->count;
  if (dictionary->capacity < kSmallestMapped) return skipCleared(dictionary, index, count);
  const Level groups = lowestLevel(dictionary);
  for (uint64_t group = index / kGroupLength;; group++) {
    group = findOn(groups, group);
    const uint64_t begin = group * kGroupLength;
    const uint64_t end = begin + kGroupLength;
    const uint64_t found = skipCleared(dictionary, std::max(begin, index), std::min(end, count));
    if (found != end) return found;
    if (begin < index) continue;  // only a part of it was looked at
    turnOff(groups, group);
    dictionary->is_unmapped = false;
  }
}

bool isInMappedGap(Dictionary* dictionary, uint64_t index) {
  return !dictionary->is_unmapped && findOn(lowestLevel(dictionary), index / kGroupLength) != index / kGroupLength;
}

void noteRefill(Dictionary* dictionary, const Value* place) {
  if (dictionary->is_unmapped) return;
  turnOn(lowestLevel(dictionary), (reinterpret_cast<const Entry*>(place) - dictionary->entries()) / kGroupLength);
}

}  // namespace limb::vm
