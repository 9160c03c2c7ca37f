// The bytes of a chunk, which a lua_Reader hands over in pieces. The reader may run Lua code, collect and raise.
#pragma once

#include <string_view>

#include "lua.h"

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
  [[gnu::noinline]] bool refill() {
    if (reader_ == nullptr) return false;
    size_t size = 0;
    const char* piece = reader_(state_, data_, &size);
    if (piece == nullptr || size == 0) {
      reader_ = nullptr;
      return false;
    }
    position_ = piece;
    end_ = piece + size;
    return true;
  }

  lua_State* state_;
  lua_Reader reader_;  // null after the end
  void* data_;
  const char* position_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace limb::vm
