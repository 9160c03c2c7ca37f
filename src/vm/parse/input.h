// The bytes of a chunk, which a lua_Reader hands over in pieces. The reader may run Lua code, collect and raise.
#pragma once

#include <algorithm>
#include <string_view>

#include "lua.h"
#include "vm/exec/activation.h"
#include "vm/limits/limits.h"

namespace limb::vm {

class Input {
 public:
  static constexpr int kEnd = -1;

  Input(lua_State* state, lua_Reader reader, void* data) : state_(state), reader_(reader), data_(data) {}

  int peek() { return position_ != end_ || refill() ? static_cast<unsigned char>(*position_) : kEnd; }

  // What is left of the current piece, which is empty only at the end of the chunk.
  std::string_view available() {
    peek();
    return {position_, static_cast<size_t>(end_ - position_)};
  }

  // Passes bytes that `peek` or `available` showed.
  void skip(size_t count = 1) { position_ += count; }

 private:
  static constexpr size_t kSlice = size_t{64}
                                   << 10;  // a long piece is taken in slices, between which a stop is noticed

  bool read() {
    position_ = end_ = reader_(state_, data_, &unread_);
    keepRunning(state_);
    return position_ != nullptr && unread_ != 0;
  }

  [[gnu::noinline]] bool refill() {
    if (unread_ != 0) {
      raiseIfStopped(state_);
    } else if (reader_ == nullptr || !read()) {
      reader_ = nullptr;
      unread_ = 0;
      return false;
    }
    const size_t size = std::min(unread_, kSlice);
    unread_ -= size;
    end_ += size;
    return true;
  }

  lua_State* state_;
  lua_Reader reader_;  // null after the end
  void* data_;
  const char* position_ = nullptr;
  const char* end_ = nullptr;
  size_t unread_ = 0;  // of the piece, after `end_`
};

}  // namespace limb::vm
