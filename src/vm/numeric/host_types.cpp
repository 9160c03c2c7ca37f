// See host_types.h.
#include "vm/numeric/host_types.h"

#include <algorithm>
#include <charconv>
#include <lua.hpp>

#include "vm/numeric/arguments.h"
#include "vm/numeric/array/array.h"

namespace limb::vm::numeric {
namespace {

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

HostType parseType(std::string_view text) {
  if (text == "bool") return {Passing::Boolean, kInt8};
  if (text == "string") return {Passing::String, kInt64};
  if (text == "pointer") return {Passing::Pointer, kInt64};
  if (text.ends_with("[]")) {
    const bool is_const = text.starts_with("const ");
    text.remove_suffix(2);
    const Format element = parseFormat(text.substr(is_const ? 6 : 0));
    return {!isElementType(element) ? Passing::Invalid : is_const ? Passing::ConstArray : Passing::Array, element};
  }
  int lanes = 0;
  if (text.starts_with("mask") && std::from_chars(text.begin() + 4, text.end(), lanes).ptr == text.end() &&
      lanes >= 1 && lanes <= kMaxLanes)
    return {Passing::Value, kBoolean.withLanes(lanes)};
  const Format format = parseFormat(text);
  const bool is_valid = isIntegerType(format) || isVectorType(format) || format == kFloat32 || format == kFloat64;
  return {is_valid ? Passing::Value : Passing::Invalid, format};
}

Term pointerAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if (argument.value.isNil()) return call.constant(kInt64, 0);
  if (argument.value.tag == Tag::LightUserdata) return call.payload(argument);
  constexpr Format kCount = kUint32.withBits(16);
  if (argument.value.tag == Tag::Userdata) {
    const Term object = call.payload(argument);
    const Term user_values = load(kCount, object + int64_t{offsetof(Userdata, user_value_count)}, Region::Immutable);
    if (call.branch(equals(load(kUint32, object + int64_t{offsetof(Userdata, library_kind)}, Region::Immutable), 0))) {
      return object + convert(kInt64, user_values) * int64_t{sizeof(Value)} + int64_t{sizeof(Userdata)};
    }
  }
  call.failType(argument, "the host's userdata, or nil,");
}

Term scalarAt(Call& call, int index, HostType type) {
  const Argument argument = call.argument(index);
  if (type.passing == Passing::Boolean) return call.constant(kInt64, argument.value.isFalsy() ? 0 : 1);
  if (type.passing == Passing::String) return stringAt(call, index, kInt8).data;
  if (type.passing == Passing::Pointer) return pointerAt(call, index);
  const Term value = toOperand(call, argument, type.format);
  return type.format.isFloat() || type.format.isVector() || type.format.bits >= 64 ? value : convert(kInt64, value);
}

}  // namespace

bool splitSignature(std::string_view text, SignatureText& parts) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return false;
  parts = {trimmed(text.substr(0, open)), trimmed(text.substr(open + 1, text.size() - open - 2))};
  return true;
}

int parseHostTypes(std::string_view list, std::span<HostType> types) {
  if (list.empty() || list == "void") return 0;
  for (size_t count = 0, start = 0; count < types.size(); ++count) {
    const size_t end = std::min(list.find(',', start), list.size());
    types[count] = parseType(trimmed(list.substr(start, end - start)));
    if (types[count].passing == Passing::Invalid) break;
    if (end == list.size()) return static_cast<int>(count) + 1;
    start = end + 1;
  }
  return -1;
}

Term* passArgument(Call& call, int index, HostType type, Term* terms) {
  if (!type.isArray()) {
    *terms = scalarAt(call, index, type);
    return terms + 1;
  }
  const Elements elements = type.passing == Passing::Array ? writableArrayAt(call, index) : arrayAt(call, index);
  if (elements.element != type.format)
    call.fail("%s array expected, got %s array", nameOf(type.format).text, nameOf(elements.element).text);
  terms[0] = elements.data;
  terms[1] = elements.length;
  return terms + 2;
}

void giveHostValue(Call& call, Passing passing, const Term& result) {
  if (passing == Passing::Void) return;
  if (passing == Passing::Boolean) return call.giveBoolean(differs(result, 0));
  if (passing == Passing::Pointer) return call.givePointer(result);
  if (passing == Passing::Value) return result.format.isVector() ? call.giveBox(result) : giveElement(call, result);
  lua_pushstring(call.interpreter(), reinterpret_cast<const char*>(result.words[0]));
  call.gavePushed();
}

}  // namespace limb::vm::numeric
