// How the table library reads and writes its first argument: straight in the array part where no metamethod can
// matter, and otherwise as Lua code would.
#pragma once

#include "vm/lib/library.h"

namespace limb::vm {

enum SequenceUse : uint8_t { kReads = 1, kWrites = 2, kMeasures = 4 };

// Accepts a table, or any value with a metamethod for each use.
void checkSequence(lua_State* state, int argument, int uses);
int64_t checkedLength(lua_State* state, int uses);

// The value as a table that has no metamethod for these uses, or else null. If it is measured, `#` is `length`.
inline Table* asPlainTable(const Value& value, int uses) {
  if (!value.isTable() || ((uses & kMeasures) != 0 && borderOf(value.table) != value.table->length)) return nullptr;
  const Table* metatable = metatableOf(value.table);
  if (metatable == nullptr) return value.table;
  const auto has = [&](SequenceUse use, Metamethod event) {
    return (uses & use) != 0 && mayHaveMetamethod(metatable, event);
  };
  const bool is_special =
      has(kReads, Metamethod::Index) || has(kWrites, Metamethod::NewIndex) || has(kMeasures, Metamethod::Len);
  return is_special ? nullptr : value.table;
}

inline Value rawElement(const Table* table, int64_t key) {
  const uint64_t index = static_cast<uint64_t>(key) - 1;
  return index < table->length ? elementAt(table, index) : getInteger(table, key);
}

int sortSequence(lua_State* state);

}  // namespace limb::vm
