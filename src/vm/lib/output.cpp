// Grows an Output.
#include "vm/lib/output.h"

namespace limb::vm {

bool Output::grow(size_t extra) {
  if (buffer_.L != nullptr) return luaL_prepbuffsize(&buffer_, extra) != nullptr;
  const Object no_owner{};  // nothing collects without a frame
  has_failed_ = has_failed_ || !tryGrowText(global_, &no_owner, &buffer_, extra);
  if (has_failed_) buffer_.n = 0;  // so that `room` still has its bytes
  return !has_failed_;
}

}  // namespace limb::vm
