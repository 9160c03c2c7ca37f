// Reading and writing the places where a program keeps values: fields, elements, entries and upvalues.
//
// In `body.position = body.position + step`, a new box for each store would be most of the cost, since it outlives a
// young collection. So a trace stores a wide integer or a vector in an *exclusive* box (see vm/object/value.h), and the
// next store overwrites that. A read takes the contents and leaves the box, so no value that a script holds can change.
#pragma once

#include "jit/record/recorder.h"

namespace limb::jit {

// A Value in the heap.
struct ValuePlace {
  Ref base;
  int64_t offset;
  dag::Access access;
};

// These never give an exclusive box. The first guards the type only of a box, and the second as loadSettled does.
TraceValue loadStored(Recorder& recorder, const ValuePlace& place, const vm::Value& seen);
TraceValue loadStoredSettled(Recorder& recorder, const ValuePlace& place, const vm::Value& seen);

// Stores a wide integer or a vector over one of its type, which the place now holds as `old`. It needs no barrier.
// When it declines, it may have prepared `value` for storeAnew.
bool tryOverwriteBox(Recorder& recorder, const ValuePlace& place, const vm::Value& old, TraceValue& value);
// Stores any value, with no guard. The caller adds the barrier.
void storeAnew(Recorder& recorder, const ValuePlace& place, const TraceValue& value);

}  // namespace limb::jit
