// The types that a signature such as "f64(f64,i64)" can name, and how Lua's values convert to them and back.
#pragma once

#include "vm/numeric/call.h"

namespace limb::vm::numeric {

enum class Passing : uint8_t { Invalid, Void, Value, Boolean, String, Pointer, Array, ConstArray };

struct HostType {
  Passing passing;
  Format format;  // as C has it; for an array, of its elements

  bool isArray() const { return passing == Passing::Array || passing == Passing::ConstArray; }
  bool pointsToMemory() const { return passing >= Passing::Pointer; }
};

// Any integer, vector or mask is a Value. Gives the number of types in the list, which is 0 for "void", or -1 if there
// is no room for them or one is invalid.
int parseHostTypes(std::string_view list, std::span<HostType> types);

struct SignatureText {
  std::string_view results;
  std::string_view parameters;
};
bool splitSignature(std::string_view text, SignatureText& parts);

// Appends the terms that an argument is passed as: two for an array, and else one. Narrow integers are extended, as
// compilers expect.
Term* passArgument(Call& call, int index, HostType type, Term* terms);
void giveHostValue(Call& call, Passing passing, const Term& result);

}  // namespace limb::vm::numeric
