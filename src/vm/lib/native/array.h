// Typed arrays, and the run of elements that an array or a string offers to an access.
#pragma once

#include "vm/lib/native/call.h"

namespace limb::vm::native {

// The memory of an array's userdata. It never changes, so traces load it once. The elements follow it, or belong to the
// array in the userdata's user value.
struct Array {
  char* data;
  int64_t length;
  Format element;
};

// Null for any other value.
const Array* arrayOf(const Value& value);

struct Elements {
  Format element;
  Term data;
  Term length;  // in units of `stride` bytes: elements for an array, bytes for a string
  int stride;
  Region region;

  // Offsets count units from 0.
  Term address(const Term& offset) const { return data + offset * stride; }
  // Whether `count` elements from the offset on exist.
  Term holds(const Term& offset, int count) const;
};

Elements arrayAt(Call& call, int index);
Elements stringAt(Call& call, int index, Format element);

// The address of the element whose index is the argument, which is checked.
Term elementAt(Call& call, const Elements& elements, int index);
[[noreturn]] void failRange(Call& call, const Elements& elements, const Term& offset, int64_t count);

// A value to be stored, and one that was read.
Term toElement(Call& call, const Operand& operand, Format element);
void giveElement(Call& call, const Term& element);

}  // namespace limb::vm::native
