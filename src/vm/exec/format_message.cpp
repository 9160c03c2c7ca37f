// lua_pushfstring's small format language. The text is measured and then written, so it needs no growing buffer.
#include <cstdio>
#include <cstring>

#include "vm/exec/error.h"
#include "vm/exec/stack.h"
#include "vm/object/number.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

// Lua's UTF-8 goes up to six bytes.
size_t encodeUtf8(uint32_t code, char* buffer) {
  if (code < 0x80) {
    buffer[0] = static_cast<char>(code);
    return 1;
  }
  const int bits = 32 - __builtin_clz(code);
  const int length = (bits + 3) / 5;
  for (int index = length - 1; index > 0; --index, code >>= 6) buffer[index] = static_cast<char>(0x80 | (code & 0x3f));
  buffer[0] = static_cast<char>(0xff00 >> length | code);
  return length;
}

// The text of one conversion, in `buffer` or elsewhere.
std::string_view convert(lua_State* state, char conversion, va_list* arguments, char* buffer) {
  switch (conversion) {
    case 's': {
      const char* text = va_arg(*arguments, const char*);
      return text != nullptr ? text : "(null)";
    }
    case 'c': buffer[0] = static_cast<char>(va_arg(*arguments, int)); return {buffer, 1};
    case 'd': return {buffer, formatInteger(va_arg(*arguments, int), buffer)};
    case 'I': return {buffer, formatInteger(va_arg(*arguments, long long), buffer)};
    case 'f': return {buffer, formatFloat(va_arg(*arguments, double), buffer)};
    case 'p': return {buffer, formatAddress(va_arg(*arguments, void*), buffer)};
    case 'U': return {buffer, encodeUtf8(static_cast<uint32_t>(va_arg(*arguments, long)), buffer)};
    case '%': return "%";
    default: raiseError(state, "invalid conversion '%%%c' to 'lua_pushfstring'", conversion);
  }
}

// Writes as much as fits in `capacity`, and gives the whole length.
size_t expand(lua_State* state, const char* format, va_list arguments, char* output, size_t capacity) {
  va_list remaining;
  va_copy(remaining, arguments);
  size_t length = 0;
  char buffer[kMaxNumberText];
  while (*format != '\0') {
    const size_t plain = std::strcspn(format, "%");
    const std::string_view piece =
        plain != 0 ? std::string_view(format, plain) : convert(state, format[1], &remaining, buffer);
    format += plain != 0 ? plain : 2;
    if (length + piece.size() <= capacity) std::memcpy(output + length, piece.data(), piece.size());
    length += piece.size();
  }
  va_end(remaining);
  return length;
}

}  // namespace

const char* pushFormattedList(lua_State* state, const char* format, va_list arguments) {
  char buffer[256];
  const size_t length = expand(state, format, arguments, buffer, sizeof buffer);
  String* string = length <= sizeof buffer ? newString(state, {buffer, length}) : newLongString(state, length);
  if (length > sizeof buffer) expand(state, format, arguments, string->data(), length);
  objectBarrier(state->global, state);
  push(state, Value::ofObject(string));
  return string->data();
}

const char* pushFormatted(lua_State* state, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char* text = pushFormattedList(state, format, arguments);
  va_end(arguments);
  return text;
}

}  // namespace limb::vm
