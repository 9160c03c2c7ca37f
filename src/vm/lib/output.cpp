// Grows an Output.
#include "vm/lib/output.h"

namespace limb::vm {

bool Output::grow(size_t extra) {
  if (buffer_.L != nullptr) return luaL_prepbuffsize(&buffer_, extra) != nullptr;
  const bool is_inline = buffer_.b == buffer_.init.b;
  const size_t size = buffer_.size + (extra > buffer_.size ? extra : buffer_.size);
  void* block = has_failed_
                    ? nullptr
                    : tryResizeBlock(global_, is_inline ? nullptr : buffer_.b, is_inline ? 0 : buffer_.size, size);
  if (block == nullptr) {
    has_failed_ = true;
    buffer_.n = 0;  // so that `room` still has its bytes
    return false;
  }
  if (is_inline) std::memcpy(block, buffer_.b, buffer_.n);
  buffer_.b = static_cast<char*>(block);
  buffer_.size = size;
  return true;
}

}  // namespace limb::vm
