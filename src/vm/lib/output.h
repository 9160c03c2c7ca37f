// Builds a string, for a builtin in either form.
//
// With a frame it is a luaL_Buffer, which keeps one stack slot and raises when memory is short. Without one it takes
// storage from the heap, drops what it cannot hold, and gives null at the end; `tryFinish` or `abandon` must be called.
#pragma once

#include <cstring>

#include "vm/api/growing_text.h"
#include "vm/lib/library.h"
#include "vm/object/allocation.h"

namespace limb::vm {

class Output {
 public:
  explicit Output(lua_State* state) : global_(state->global) { luaL_buffinit(state, &buffer_); }
  explicit Output(Global* global) : global_(global) {
    buffer_.b = buffer_.init.b;
    buffer_.size = sizeof buffer_.init.b;
    buffer_.n = 0;
    buffer_.L = nullptr;
  }
  Output(const Output&) = delete;

  luaL_Buffer* buffer() { return &buffer_; }

  // Room for at most LUAL_BUFFERSIZE bytes, which `commit` then counts.
  char* room(size_t size) {
    if (buffer_.size - buffer_.n < size) [[unlikely]]
      grow(size);
    return buffer_.b + buffer_.n;
  }
  void commit(size_t size) { buffer_.n += size; }

  void add(char byte) {
    *room(1) = byte;
    commit(1);
  }
  bool hasFailed() const { return has_failed_; }

  void add(std::string_view text) {
    if (buffer_.size - buffer_.n < text.size() && !grow(text.size())) [[unlikely]]
      return;
    copyBytes(buffer_.b + buffer_.n, text.data(), text.size());
    commit(text.size());
  }
  void addStringOrNumber(const Value& value) {
    if (value.isString()) return add(value.string->view());
    commit(formatNumber(value, room(kMaxNumberText)));
  }

  void push() { luaL_pushresult(&buffer_); }

  String* tryFinish() {
    if (isInline(&buffer_)) return has_failed_ ? nullptr : tryMakeString(global_, buffer_.b, buffer_.n);
    String* string = has_failed_ ? nullptr : tryTakeText(global_, &buffer_);
    if (string == nullptr) abandon();
    return string;
  }
  int abandon() {
    if (!isInline(&buffer_)) dropStorage(global_, storageOf(&buffer_));
    return kDeclined;
  }

  // Most pieces are a few bytes, for which a call of memcpy costs more than the copy.
  static void copyBytes(char* to, const char* from, size_t size) {
    if (size > 16) {
      std::memcpy(to, from, size);
    } else if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size != 0) {
      to[0] = from[0];
      to[size / 2] = from[size / 2];
      to[size - 1] = from[size - 1];
    }
  }

 private:
  bool grow(size_t extra);

  Global* global_;
  bool has_failed_ = false;
  luaL_Buffer buffer_;
};

}  // namespace limb::vm
