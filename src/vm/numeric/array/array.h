// Typed arrays, and the run of elements that an array or a string offers to an access.
#pragma once

#include "vm/numeric/call.h"
#include "vm/object/userdata.h"

namespace limb::vm::numeric {

// Memory that a host lends. It is a userdata of its own, which the arrays over it keep alive.
struct Loan {
  bool is_revoked;
  bool is_read_only;
  void* data;
  void (*release)(void* data, void* context);
  void* context;
};

// The memory of an array's userdata. It never changes, so traces load it once. The elements follow it, or belong to the
// array or the loan in the userdata's user value.
struct Array {
  char* data;
  int64_t length;
  Format element;
  Loan* loan;  // or null
};

constexpr int64_t kArrayOffset = sizeof(Userdata) + sizeof(Value);  // in its userdata

// Null for any other value.
const Array* arrayOf(const Value& value);
uint32_t libraryKindOf(const Array& array);

// The elements exist already, or are allocated and zeroed; a length is from 0 to maxLength.
void pushView(lua_State* state, const Array& contents);
const Array* pushNewArray(lua_State* state, Format element, int64_t length);
constexpr int64_t maxLength(Format element) { return (int64_t{1} << 47) / element.byteCount(); }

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

Format elementTypeAt(Call& call, int index);
int64_t wholeElements(Call& call, int64_t bytes, Format element);

Elements arrayAt(Call& call, int index);
Elements elementsOf(Call& call, const Argument& argument);
Elements writableArrayAt(Call& call, int index);
Elements stringAt(Call& call, int index, Format element);

// The address of the element whose index is the argument, which is checked.
Term elementAt(Call& call, const Elements& elements, int index);
[[noreturn]] void failRange(Call& call, const Elements& elements, const Term& offset, int64_t count);

// A value to be stored, and one that was read.
Term toElement(Call& call, const Argument& argument, Format element);
void giveElement(Call& call, const Term& element);

}  // namespace limb::vm::numeric
