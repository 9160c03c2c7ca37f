// UTF-8 as Lua extends it, to code points of 31 bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace limb::vm {

constexpr uint32_t kMaxExtendedCodePoint = 0x7fffffff;
constexpr size_t kMaxUtf8Length = 6;

// A sequence of n > 1 bytes holds 5n + 1 bits.
constexpr size_t utf8Length(uint32_t code_point) {
  return code_point < 0x80 ? 1 : (32 - __builtin_clz(code_point) + 3) / 5;
}

inline size_t writeUtf8(uint32_t code_point, char* bytes) {
  const size_t length = utf8Length(code_point);
  for (size_t index = length - 1; index > 0; --index, code_point >>= 6) {
    bytes[index] = static_cast<char>(0x80 | (code_point & 0x3f));
  }
  bytes[0] = static_cast<char>(length == 1 ? code_point : 0xff00U >> length | code_point);
  return length;
}

}  // namespace limb::vm
