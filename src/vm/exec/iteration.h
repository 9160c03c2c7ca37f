// A generic `for` over `next` or `ipairs`, with no call.
//
// `loop` is the loop's first register (see loop_layout.h). `next` would have to look its key up at every step, so the
// loop remembers where it is instead. The closing value is nearly always nil, and a nil has no use for its payload,
// which therefore holds that position, or kUnknownPosition.
#pragma once

#include <utility>

#include "vm/bytecode/loop_layout.h"
#include "vm/object/state.h"
#include "vm/table/lookup.h"

namespace limb::vm {

constexpr int64_t kUnknownPosition = -1;  // the control must be looked up

// What TFORPREP does, but for marking the closing value.
inline void startTraversal(Value* loop) {
  if (kForControl != kForGivenControl) std::swap(loop[kForControl], loop[kForClosing]);
  if (loop[kForClosing].isNil()) loop[kForClosing].integer = loop[kForControl].isNil() ? 0 : kUnknownPosition;
}

// For whatever moves a loop on, or changes its registers, in another way than tryIterate.
inline void forgetPosition(Value* loop) {
  if (loop[kForClosing].isNil()) loop[kForClosing].integer = kUnknownPosition;
}

inline void copyIteratorCall(Value* loop) {
  for (int index = 0; index < kIteratorCallSize; ++index) loop[kForKey + index] = loop[kIteratorCall[index]];
}

// Sets the first two results, or the first to nil at the end. False when the iterator has to be called.
inline bool tryIterate(const Global* global, Value* loop) {
  if (loop[kForIterator].tag != Tag::Builtin || !loop[kForSubject].isTable()) return false;
  const Table* table = loop[kForSubject].table;
  const bool is_next = loop[kForIterator].builtin == global->next_iterator && loop[kForClosing].isNil();
  if (!is_next && (loop[kForIterator].builtin != global->ipairs_iterator || !loop[kForControl].isInteger()))
    return false;
  const uint64_t index = is_next ? loop[kForClosing].bits : loop[kForControl].bits;
  if (index < table->length) {
    loop[kForValue] = elementAt(table, index);
    if (!loop[kForValue].isNil()) [[likely]] {
      loop[kForKey] = Value(Tag::Integer, index + 1);
      if (is_next) loop[kForClosing].bits = index + 1;
      return true;
    }
  }
  if (!is_next) {
    const bool has_ended = table->shape->metatable == nullptr && (index == table->length || !isDictionary(table));
    if (has_ended) loop[kForKey].tag = Tag::Nil;
    return has_ended;
  }
  const int64_t position =
      loop[kForClosing].integer >= 0 ? loop[kForClosing].integer : positionAfter(table, loop[kForControl]);
  if (position < 0) return false;
  const uint64_t at = position;
  loop[kForClosing].bits = at < table->length
                               ? nextEntry(table, at, loop + kForKey)
                               : nextField(table, at < kFieldPositions ? 0 : at - kFieldPositions, loop + kForKey);
  if (loop[kForClosing].bits == 0) loop[kForKey].tag = Tag::Nil;
  return true;
}

}  // namespace limb::vm
