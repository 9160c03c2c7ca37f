// What indexing a table gives when no call is needed: the one walk along __index tables that the interpreter, the
// caches and compiled code all use. What it declines, exec/operations.h does in full.
#pragma once

#include "vm/object/state.h"
#include "vm/table/lookup.h"

namespace limb::vm {

extern const Value kAbsent;

// How many __index tables the walk follows. Two such walks stay short of the error for a chain that may be a loop.
constexpr int kLongestFastChain = 900;

// Asks each table that a value with this metatable inherits from, until `read` gives a value that is not nil. Gives
// null where the chain takes a call, or is too long. `note` hears of each __index field and each metatable that the
// walk depends on, the latter with a null key.
template <typename Read, typename Note>
[[gnu::always_inline]] inline const Value* findInherited(const Global* global, Table* metatable, Read read, Note note) {
  String* index_name = global->metamethod_names[static_cast<int>(Metamethod::Index)];
  for (int step = 0; step < kLongestFastChain; ++step) {
    if (metatable == nullptr) return &kAbsent;
    note(metatable, index_name);
    const Value* handler = placeInMetatable(metatable, index_name);
    if (handler == nullptr || handler->isNil()) return &kAbsent;
    if (!handler->isTable()) return nullptr;
    Table* holder = handler->table;
    if (const Value* value = read(holder); value != nullptr && !value->isNil()) return value;
    note(holder, nullptr);
    metatable = metatableOf(holder);
  }
  return nullptr;
}

template <typename Read>
[[gnu::always_inline]] inline const Value* findInherited(const Global* global, Table* metatable, Read read) {
  return findInherited(global, metatable, read, [](Table*, String*) {});
}

inline const Value* findInheritedField(const Global* global, Table* metatable, const String* key) {
  return findInherited(global, metatable, [key](const Table* holder) { return placeOf(holder, key); });
}

// The table's own field, or else what it inherits.
inline const Value* findThroughIndex(const Global* global, const Table* table, const String* key) {
  const Value* place = placeOf(table, key);
  return place != nullptr && !place->isNil() ? place : findInheritedField(global, metatableOf(table), key);
}

}  // namespace limb::vm
