// Making and interning strings.
#include "vm/object/string.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

#include "vm/object/allocation.h"
#include "vm/object/string_set.h"

namespace limb::vm {
namespace {

template <typename Word>
Word load(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// These two cover a short string with overlapping words, which is much quicker than a call of the C library.
inline bool equalShortBytes(const char* left, const char* right, size_t length) {
  if (length >= 8) {
    for (size_t offset = 0; offset + 8 < length; offset += 8) {
      if (load<uint64_t>(left + offset) != load<uint64_t>(right + offset)) return false;
    }
    return load<uint64_t>(left + length - 8) == load<uint64_t>(right + length - 8);
  }
  if (length >= 4) {
    return load<uint32_t>(left) == load<uint32_t>(right) &&
           load<uint32_t>(left + length - 4) == load<uint32_t>(right + length - 4);
  }
  return left[0] == right[0] && left[length / 2] == right[length / 2] && left[length - 1] == right[length - 1];
}

inline void copyShortBytes(char* to, const char* from, size_t length) {
  if (length >= 8) {
    for (size_t offset = 0; offset + 8 < length; offset += 8) std::memcpy(to + offset, from + offset, 8);
    std::memcpy(to + length - 8, from + length - 8, 8);
  } else if (length >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + length - 4, from + length - 4, 4);
  } else if (length != 0) {
    to[0] = from[0];
    to[length / 2] = from[length / 2];
    to[length - 1] = from[length - 1];
  }
}

inline String* tryAllocateString(Global* global, Tag tag, size_t length, uint8_t mark, uint32_t hash) {
  auto* string = tryNewObject<String>(global, tag, sizeof(String) + length + 1, mark);
  if (string == nullptr) return nullptr;
  string->is_hashed = tag == Tag::ShortString;
  string->hash = hash;
  string->length = length;
  string->data()[length] = '\0';
  return string;
}

[[gnu::flatten]] inline uint32_t hashShortBytes(const char* bytes, size_t length, uint64_t seed) {
  if (length > kMaxShortString) __builtin_unreachable();
  return static_cast<uint32_t>(XXH3_64bits_withSeed(bytes, length, seed));
}

// The empty string and single characters come here only once.
String* tryIntern(Global* global, const char* bytes, size_t length) {
  Heap& heap = global->heap;
  const uint32_t hash = hashShortBytes(bytes, length, heap.seed);
  const auto is_equal = [=](const String* member) {
    return member->length == length && equalShortBytes(member->data(), bytes, length);
  };
  if (String* string = findString(heap.strings, hash, is_equal)) {
    // A dead string that is not yet swept comes back to life. A pinned one has both colours.
    if ((string->mark & heap.unswept_colour) != 0 && (~string->mark & kMarkColours) != 0) string->mark ^= kMarkColours;
    return string;
  }
  if (!tryReserveString(global)) return nullptr;
  String* string = tryAllocateString(global, Tag::ShortString, length, heap.member_mark | kMarkNeedsRelease, hash);
  if (string == nullptr) return nullptr;
  copyShortBytes(string->data(), bytes, length);
  addString(&heap.strings, string, hash);
  return string;
}

[[gnu::noinline]] String* tryMakePinned(Global* global, String** home, const char* bytes, size_t length) {
  String* string = tryIntern(global, bytes, length);
  return *home = string == nullptr ? nullptr : pinString(string);
}

[[gnu::noinline]] String* tryCopyLong(Global* global, const char* bytes, size_t length) {
  String* string = tryNewLongString(global, length);
  if (string != nullptr) std::memcpy(string->data(), bytes, length);
  return string;
}

}  // namespace

String* tryNewString(Global* global, const char* bytes, size_t length) {
  if (length > kMaxShortString) return tryCopyLong(global, bytes, length);
  if (length > 1) return tryIntern(global, bytes, length);
  String** home = length == 0 ? &global->empty_string : &global->character_strings[static_cast<uint8_t>(*bytes)];
  return *home != nullptr ? *home : tryMakePinned(global, home, bytes, length);
}

String* newString(lua_State* state, std::string_view text) {
  return allocateOrRaise(state, [=] { return tryNewString(state->global, text.data(), text.size()); });
}

String* tryNewLongString(Global* global, size_t length) {
  return length > PTRDIFF_MAX ? nullptr : tryAllocateString(global, Tag::LongString, length, 0, 0);
}

String* newLongString(lua_State* state, size_t length) {
  return allocateOrRaise(state, [=] { return tryNewLongString(state->global, length); });
}

bool equalStrings(const String* left, const String* right) {
  return left == right || (left->kind == Tag::LongString && left->view() == right->view());
}

uint64_t hashBytes(const void* bytes, size_t length, uint64_t seed) { return XXH64(bytes, length, seed); }

}  // namespace limb::vm
