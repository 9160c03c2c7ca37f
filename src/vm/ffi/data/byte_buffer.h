// The object of `string.buffer`. It is here because it converts to a pointer to its bytes.
#pragma once

#include "vm/object/userdata.h"

namespace limb::vm::ffi {

// The memory of its userdata. The bytes are in the userdata's storage, or else are borrowed from a user value.
struct ByteBuffer {
  enum UserValue : uint8_t { kLender, kStrings, kMetatables, kUserValueCount };
  static constexpr uint32_t kLibraryKind = uint32_t{1} << 26;
  static constexpr size_t kOffset = sizeof(Userdata) + kUserValueCount * sizeof(Value);

  char* first;  // what has been written and not yet read
  char* end;
  char* limit;      // of the room for writing
  size_t capacity;  // of the storage

  size_t size() const { return end - first; }
};

}  // namespace limb::vm::ffi
