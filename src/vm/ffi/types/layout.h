// Lays out a struct or a union as GCC does.
#pragma once

#include "vm/ffi/types/type.h"

namespace limb::vm::ffi {

// What attributes ask of a member, or of the whole.
struct Packing {
  uint32_t alignment = 0;  // the least
  bool is_packed = false;
};

struct DeclaredMember {
  Member member;
  Packing packing;
};

// Gives the members their places, and `record` its size, alignment and extent. `pragma_limit` is that of #pragma pack,
// or 0. False if it is larger than kMaxSize.
bool layOut(Type& record, std::span<DeclaredMember> members, Packing whole, uint32_t pragma_limit);

}  // namespace limb::vm::ffi
