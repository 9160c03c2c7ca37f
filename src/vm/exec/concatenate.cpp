// The `..` operator.
#include <cstring>

#include "vm/exec/error.h"
#include "vm/exec/operations.h"
#include "vm/gc/collector.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

bool isJoinable(const Value& value) { return value.isString() || value.isNumber(); }

// The text of a string or a number; a number's goes in `buffer`.
std::string_view textOf(const Value& value, char* buffer) {
  return value.isString() ? value.string->view() : std::string_view(buffer, formatNumber(value, buffer));
}

// The result is long, and starts with `head`, which is followed by the values.
String* tryJoinLong(Global* global, std::string_view head, const Value* values, int count) {
  char digits[kMaxNumberText];
  size_t length = head.size();
  for (int index = 0; index < count; ++index) {
    if (!isJoinable(values[index])) return nullptr;
    length += textOf(values[index], digits).size();
  }
  String* result = tryNewLongString(global, length);
  if (result == nullptr) return nullptr;
  char* end = result->data() + head.copy(result->data(), head.size());
  for (int index = 0; index < count; ++index) {
    const std::string_view text = textOf(values[index], digits);
    end += text.copy(end, text.size());
  }
  return result;
}

}  // namespace

// A small result is put together in one pass, so that its numbers are formatted once.
String* tryConcatenate(Global* global, const Value* values, int count) {
  constexpr size_t kSmallResult = 256;
  char buffer[kSmallResult + kMaxNumberText];
  size_t length = 0;
  for (int index = 0; index < count; ++index) {
    const Value& value = values[index];
    if (!isJoinable(value)) return nullptr;
    if (length + (value.isString() ? value.string->length : 0) > kSmallResult) {
      return tryJoinLong(global, {buffer, length}, values + index, count - index);
    }
    if (value.isString()) {
      std::memcpy(buffer + length, value.string->data(), value.string->length);
      length += value.string->length;
    } else {
      length += formatNumber(value, buffer + length);
    }
  }
  return tryNewString(global, buffer, length);
}

Outcome resolveConcatenation(lua_State* state, Value* first, int* count) {
  Global* global = state->global;
  while (*count > 1) {
    Value* end = first + *count;
    Value* start = end;
    while (start > first && isJoinable(start[-1])) --start;
    if (end - start < 2) {
      const Value* handler = findEitherMetamethod(global, end[-2], end[-1], Metamethod::Concat);
      if (handler->isNil()) raiseTypeError(state, isJoinable(end[-2]) ? end - 1 : end - 2, "concatenate");
      --*count;
      return {*handler, end[-2], end[-1]};
    }
    const auto joined = static_cast<int>(end - start);
    *start = Value::ofObject(allocateOrRaise(state, [=] { return tryConcatenate(global, start, joined); }));
    *count -= joined - 1;
  }
  return *first;
}

String* numberToString(lua_State* state, const Value& number) {
  char buffer[kMaxNumberText];
  return newString(state, textOf(number, buffer));
}

}  // namespace limb::vm
