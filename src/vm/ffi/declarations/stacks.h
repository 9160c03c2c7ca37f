// The parser's working memory. It belongs to the state, since an error leaves the parser by a jump.
#pragma once

#include "vm/ffi/types/layout.h"
#include "vm/object/list.h"

namespace limb::vm::ffi {

// One step of a declarator, such as `*`, `[3]` or `(int)`.
struct Derivation {
  Kind kind;
  uint8_t qualifiers = 0;
  Extent extent = Extent::Fixed;
  bool is_variadic = false;
  uint32_t count = 0;  // a pointer's bytes, an array's elements or a function's parameters
  uint32_t first_parameter = 0;
};

struct ParserStacks {
  List<char> text;  // of the token being scanned
  List<Derivation> derivations;
  List<Type*> parameters;
  List<DeclaredMember> members;

  void clear() { text.size = derivations.size = parameters.size = members.size = 0; }
  void release(Global* global) const {
    vm::release(global, text);
    vm::release(global, derivations);
    vm::release(global, parameters);
    vm::release(global, members);
  }
};

}  // namespace limb::vm::ffi
