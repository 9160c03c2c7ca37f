// The methods of an array that work on a range of its elements.
#include <lua.hpp>

#include "vm/numeric/array/array.h"
#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

struct Range {
  Term offset;
  Term count;
};

void requireRange(Call& call, const Elements& elements, const Range& range) {
  const Term is_inside = (asUnsigned(range.offset) <= asUnsigned(elements.length)) &
                         (asUnsigned(range.count) <= asUnsigned(elements.length - range.offset));
  if (!call.branch(is_inside)) failRange(call, elements, range.offset, static_cast<int64_t>(range.count.words[0]));
}

// From the optional arguments `first` and `count`.
Range rangeAt(Call& call, const Elements& elements, int index) {
  const Term offset = call.hasArgument(index) ? indexAt(call, index) - 1 : call.constant(kInt64, 0);
  const Range range{offset, call.hasArgument(index + 1) ? indexAt(call, index + 1) : elements.length - offset};
  requireRange(call, elements, range);
  return range;
}

// How many elements of this type the bytes make.
Term countOf(Call& call, const Term& bytes, Format element) {
  const int size = element.byteCount();
  if (!call.branch(equals(bytes & (size - 1), 0))) wholeElements(call, static_cast<int64_t>(bytes.words[0]), element);
  return bytes >> __builtin_ctz(size);
}

void view(Call& call) {
  const Elements elements = arrayAt(call, 0);
  const Format element = elementTypeAt(call, 1);
  const Range range = rangeAt(call, elements, 2);
  const Term length = countOf(call, range.count * elements.stride, element);
  const Term data = elements.address(range.offset);
  const Array contents{reinterpret_cast<char*>(data.words[0]), static_cast<int64_t>(length.words[0]), element,
                       arrayOf(call.argument(0).value)->loan};
  if (call.tracer() != nullptr) return call.tracer()->giveView(contents, data, length);
  lua_State* state = call.interpreter();
  pushView(state, contents);
  // A view of a view keeps the owner alive, not a chain.
  if (lua_getiuservalue(state, 1, 1) == LUA_TNIL) lua_copy(state, 1, -1);
  lua_setiuservalue(state, -2, 1);
  call.gavePushed();
}

void fill(Call& call) {
  const Elements elements = writableArrayAt(call, 0);
  const Term value = toElement(call, call.argument(1), elements.element);
  const Range range = rangeAt(call, elements, 2);
  call.apply(Fill, kNothing, {elements.address(range.offset), value, range.count});
  call.giveArgument(0);
}

// A string is read as array.from reads it.
Elements sourceAt(Call& call, int index, Format element) {
  if (!call.argument(index).value.isString()) return arrayAt(call, index);
  Elements text = stringAt(call, index, element);
  text.length = countOf(call, text.length, element);
  text.stride = element.byteCount();
  return text;
}

void copy(Call& call) {
  const Elements target = writableArrayAt(call, 0);
  const Term offset = indexAt(call, 1) - 1;
  const Elements source = sourceAt(call, 2, target.element);
  if (source.element != target.element) {
    call.fail("the element types %s and %s differ", nameOf(target.element).text, nameOf(source.element).text);
  }
  const Range range = rangeAt(call, source, 3);
  requireRange(call, target, {offset, range.count});
  call.apply(Copy, kNothing, {target.address(offset), source.address(range.offset), range.count * source.stride});
  call.giveArgument(0);
}

void toString(Call& call) {
  lua_State* state = call.interpreter();
  const Elements elements = arrayAt(call, 0);
  const Range range = rangeAt(call, elements, 1);
  lua_pushlstring(state, reinterpret_cast<const char*>(elements.address(range.offset).words[0]),
                  range.count.words[0] * elements.stride);
  call.gavePushed();
}

constexpr Operation kOperations[] = {
    {"array.view", kArrays, view},
    {"array.fill", kArrays, fill},
    {"array.copy", kArrays, copy},
    {"array.tostring", kArrays, toString},
};

}  // namespace

constinit const Operations kRangeOperations = kOperations;

}  // namespace limb::vm::numeric
