// A generic `for` over `next` or `ipairs`, with no call.
//
// `loop` is the loop's first register: the iterator, then its state, the control, the closing value and the variables.
// While the closing value is nil, its payload holds the position of a traversal, or kUnknownPosition.
#pragma once

#include "vm/runtime/lookup.h"
#include "vm/runtime/state.h"

namespace limb::vm {

constexpr int64_t kUnknownPosition = -1;  // the control must be looked up

inline void startTraversal(Value* loop) {
  if (loop[3].isNil()) loop[3].integer = loop[2].isNil() ? 0 : kUnknownPosition;
}

// For whatever moves a loop on, or changes its registers, in another way than tryIterate.
inline void forgetPosition(Value* loop) {
  if (loop[3].isNil()) loop[3].integer = kUnknownPosition;
}

// Sets the first two variables, or the first to nil at the end. False when the iterator has to be called.
inline bool tryIterate(const Global* global, Value* loop) {
  if (loop[0].tag != Tag::Builtin || !loop[1].isTable()) return false;
  const Table* table = loop[1].table;
  const bool is_next = loop[0].builtin == global->next_iterator && loop[3].isNil();
  if (!is_next && (loop[0].builtin != global->ipairs_iterator || !loop[2].isInteger())) return false;
  const uint64_t index = is_next ? loop[3].bits : loop[2].bits;
  if (index < table->length) {
    loop[5] = elementAt(table, index);
    if (!loop[5].isNil()) [[likely]] {
      loop[4] = Value(Tag::Integer, index + 1);
      if (is_next) loop[3].bits = index + 1;
      return true;
    }
  }
  if (!is_next) {
    const bool has_ended = table->shape->metatable == nullptr && (index == table->length || !isDictionary(table));
    if (has_ended) loop[4].tag = Tag::Nil;
    return has_ended;
  }
  const int64_t position = loop[3].integer >= 0 ? loop[3].integer : positionAfter(table, loop[2]);
  if (position < 0) return false;
  const uint64_t at = position;
  loop[3].bits = at < table->length ? nextEntry(table, at, loop + 4)
                                    : nextField(table, at < kFieldPositions ? 0 : at - kFieldPositions, loop + 4);
  if (loop[3].bits == 0) loop[4].tag = Tag::Nil;
  return true;
}

}  // namespace limb::vm
