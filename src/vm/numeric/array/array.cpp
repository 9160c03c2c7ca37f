// limb.array: making arrays, and reading and writing their elements.
#include "vm/numeric/array/array.h"

#include <cstring>
#include <lua.hpp>

#include "vm/exec/operations.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/numeric.h"
#include "vm/numeric/operations.h"
#include "vm/numeric/types.h"
#include "vm/object/function.h"
#include "vm/object/state.h"
#include "vm/object/string.h"
#include "vm/object/userdata.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

// An array's Userdata::library_kind is these bits and its element's code, so that one guard checks them all.
constexpr uint32_t kArrayKind = uint32_t{1} << 31;
constexpr uint32_t kLentKind = uint32_t{1} << 30;
constexpr uint32_t kReadOnlyKind = uint32_t{1} << 29;

Term field(Format format, const Term& object, size_t offset) {
  return load(format, object + static_cast<int64_t>(offset), Region::Immutable);
}

Array* pushArray(lua_State* state, const Array& contents, size_t extra_bytes) {
  auto* array = static_cast<Array*>(lua_newuserdatauv(state, sizeof(Array) + extra_bytes, 1));
  *array = contents;
  state->top[-1].userdata->library_kind = libraryKindOf(contents);
  pushArrayMetatable(state);
  lua_setmetatable(state, -2);
  return array;
}

const Array* giveNewArray(Call& call, Format element, int64_t length) {
  if (length < 0) call.fail("negative length");
  if (length > maxLength(element)) call.fail("the array is too large");
  call.gavePushed();
  return pushNewArray(call.interpreter(), element, length);
}

void newArray(Call& call) {
  call.interpreter();
  const Format element = elementTypeAt(call, 0);
  giveNewArray(call, element, call.fix(indexAt(call, 1)));
}

void arrayFrom(Call& call) {
  lua_State* state = call.interpreter();
  const Format element = elementTypeAt(call, 0);
  const Argument source = call.argument(1);
  if (source.value.isString()) {
    const std::string_view bytes = source.value.string->view();
    const Array* array = giveNewArray(call, element, wholeElements(call, static_cast<int64_t>(bytes.size()), element));
    std::memcpy(array->data, bytes.data(), bytes.size());
    return;
  }
  if (!source.value.isTable()) call.failType(source, "table or string");
  const Array* array = giveNewArray(call, element, luaL_len(state, 2));
  for (int64_t index = 0; index < array->length; ++index) {
    lua_geti(state, 2, index + 1);
    const Term value = toElement(call, {state->top[-1], 0}, element);
    std::memcpy(array->data + index * element.byteCount(), value.words, element.byteCount());
    lua_pop(state, 1);
    call.release(0);
  }
}

void index(Call& call) {
  if (call.argument(1).value.isString()) return giveMethod(call);
  const Elements elements = arrayAt(call, 0);
  giveElement(call, load(elements.element, elementAt(call, elements, 1), elements.region));
}

void assign(Call& call) {
  const Elements elements = writableArrayAt(call, 0);
  const Term address = elementAt(call, elements, 1);
  store(address, toElement(call, call.argument(2), elements.element), elements.region);
}

void length(Call& call) { call.giveNumber(arrayAt(call, 0).length); }

void nextElement(Call& call) {
  const Elements elements = arrayAt(call, 0);
  const Term offset = indexAt(call, 1);
  if (!call.branch(elements.holds(offset, 1))) return call.giveConstant(Value::nil());
  call.giveNumber(offset + 1);
  giveElement(call, load(elements.element, elements.address(offset), elements.region));
}

void pairs(Call& call) {
  const bool is_vector = call.argument(0).value.tag == Tag::Vector;
  if (!is_vector) arrayAt(call, 0);
  call.giveConstant({Tag::Builtin, static_cast<const Builtin*>(is_vector ? &kNextLane : &kNextElement)});
  call.giveArgument(0);
  call.giveConstant(Value::ofInteger(0));
}

void prefetch(Call& call) { call.apply(Prefetch, kNothing, {elementAt(call, arrayAt(call, 0), 1)}); }

// An array that the host has revoked can still be printed.
void describe(Call& call) {
  lua_State* state = call.interpreter();
  const Array* array = arrayOf(call.argument(0).value);
  if (array == nullptr) call.failType(call.argument(0), "array");
  lua_pushfstring(state, "limb.array of %I %s: %p", lua_Integer{array->length}, nameOf(array->element).text, array);
  call.gavePushed();
}

void toTable(Call& call) {
  lua_State* state = call.interpreter();
  arrayAt(call, 0);
  const Array* array = arrayOf(call.argument(0).value);
  lua_createtable(state, array->length <= INT32_MAX ? static_cast<int>(array->length) : 0, 0);
  for (int64_t index = 0; index < array->length; ++index) {
    call.release(0);
    const Term address =
        call.constant(kInt64, reinterpret_cast<int64_t>(array->data) + index * array->element.byteCount());
    giveElement(call, load(array->element, address, Region::Elements));
    lua_rawseti(state, -2, index + 1);
    call.tookResult();
  }
  call.gavePushed();
}

// The address of the element, if the handler has this recipe and would neither fail nor meet a wide integer.
char* findPlainElement(const Value& handler, void (*recipe)(Call&), const Array* array, const Value& key) {
  const Builtin* builtin = handler.tag == Tag::CClosure ? handler.c_closure->builtin : nullptr;
  const Operation* operation = operationOf(handler.tag == Tag::Builtin ? handler.builtin : builtin);
  if (array == nullptr || operation == nullptr || operation->recipe != recipe || !key.isInteger()) return nullptr;
  const bool is_plain = array->element.bits <= 64 && (array->loan == nullptr || !array->loan->is_revoked);
  return is_plain && key.bits - 1 < static_cast<uint64_t>(array->length)
             ? array->data + (key.bits - 1) * array->element.byteCount()
             : nullptr;
}

constexpr Operation kOperations[] = {
    {"array.new", kArrays, newArray, Role::Function},
    {"array.from", kArrays, arrayFrom, Role::Function},
    {"array.__index", kArrays, index},
    {"array.__newindex", kArrays, assign},
    {"array.__len", kArrays, length},
    {"limb.__pairs", kArrays | kVectors | kMasks, pairs},
    {"array.__tostring", kArrays, describe},
    {"array.prefetch", kArrays, prefetch},
    {"array.totable", kArrays, toTable},
};

}  // namespace

constinit const Operations kArrayOperations = kOperations;
constinit const Operation kNextElement{"array.next", kArrays, nextElement, Role::Hidden};

const Array* arrayOf(const Value& value) {
  if (value.tag != Tag::Userdata || (value.userdata->library_kind & kArrayKind) == 0) return nullptr;
  return static_cast<const Array*>(value.userdata->memory());
}

Format elementTypeAt(Call& call, int index) {
  const Argument name = call.argument(index);
  if (!name.value.isString()) call.failType(name, "element type name");
  const Format element = parseFormat(call.pinnedArgument(index).string->view());
  if (!isElementType(element)) {
    call.fail("unknown element type '%.40s': it is f16, f32, f64, or uN or iN with N a power of two from 8 to %d",
              name.value.string->data(), kMaxIntegerBits);
  }
  return element;
}

int64_t wholeElements(Call& call, int64_t bytes, Format element) {
  if (bytes % element.byteCount() != 0) {
    call.fail("%lld bytes are not a multiple of the size of %s", static_cast<long long>(bytes), nameOf(element).text);
  }
  return bytes / element.byteCount();
}

uint32_t libraryKindOf(const Array& array) {
  const uint32_t kind = kArrayKind | array.element.code();
  if (array.loan == nullptr) return kind;
  return kind | kLentKind | (array.loan->is_read_only ? kReadOnlyKind : 0);
}

void pushView(lua_State* state, const Array& contents) { pushArray(state, contents, 0); }

// The elements start on a cache line, or in a small array where any atomic can reach them.
const Array* pushNewArray(lua_State* state, Format element, int64_t length) {
  const size_t size = length * element.byteCount();
  const size_t alignment = size >= 256 ? 64 : 16;
  Array* array = pushArray(state, {nullptr, length, element, nullptr}, size + alignment - 1);
  array->data = reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(array + 1) + alignment - 1) & -alignment);
  std::memset(array->data, 0, size);
  return array;
}

// The limit does not depend on the offset, so in a loop this is one comparison.
Term Elements::holds(const Term& offset, int count) const {
  const int units = count * element.byteCount() / stride;
  return isBelow(offset, units == 1 ? length : compute(Max, length - (units - 1), like(length, 0)));
}

Elements arrayAt(Call& call, int index) { return elementsOf(call, call.argument(index)); }

Elements elementsOf(Call& call, const Argument& argument) {
  const Array* array = arrayOf(argument.value);
  if (array == nullptr) call.failType(argument, "array");
  const Term object = call.payload(argument);
  call.branch(
      equals(field(kUint32, object, offsetof(Userdata, library_kind)), int64_t{argument.value.userdata->library_kind}));
  if (array->loan != nullptr) {
    const Term loan = field(kInt64, object, kArrayOffset + offsetof(Array, loan));
    const Term is_revoked = load(kInt8, loan + int64_t{offsetof(Loan, is_revoked)}, Region::HostState);
    if (call.branch(differs(is_revoked, 0))) call.fail("the host has revoked this array");
  }
  return {array->element, field(kInt64, object, kArrayOffset + offsetof(Array, data)),
          field(kInt64, object, kArrayOffset + offsetof(Array, length)), array->element.byteCount(), Region::Elements};
}

Elements writableArrayAt(Call& call, int index) {
  const Elements elements = arrayAt(call, index);
  if ((call.argument(index).value.userdata->library_kind & kReadOnlyKind) != 0) call.fail("the array is read-only");
  return elements;
}

Elements stringAt(Call& call, int index, Format element) {
  const Argument argument = call.argument(index);
  if (!argument.value.isString()) call.failType(argument, "string");
  const Term object = call.payload(argument);
  return {element, object + int64_t{sizeof(String)}, field(kInt64, object, offsetof(String, length)), 1,
          Region::Immutable};
}

Term elementAt(Call& call, const Elements& elements, int index) {
  const Term offset = indexAt(call, index) - 1;
  if (!call.branch(elements.holds(offset, 1), Check::Bounds)) failRange(call, elements, offset, 1);
  return elements.address(offset);
}

void failRange(Call& call, const Elements& elements, const Term& offset, int64_t count) {
  const auto first = static_cast<long long>(offset.words[0] + 1);
  const auto length = static_cast<long long>(elements.length.words[0]);
  if (count == 1) call.fail("index %lld is out of range (1 to %lld)", first, length);
  call.fail("%lld elements from index %lld are out of range (1 to %lld)", static_cast<long long>(count), first, length);
}

Term toElement(Call& call, const Argument& argument, Format element) {
  return argument.value.isInteger() ? construct(call, argument, element) : toOperand(call, argument, element);
}

void giveElement(Call& call, const Term& element) {
  if (element.format.bits <= 64) return call.giveNumber(element);
  call.giveBox(element);
}

}  // namespace limb::vm::numeric

bool limb::vm::tryReadElement(const Value& handler, const Value& object, const Value& key, Value* result) {
  using namespace numeric;
  const Array* array = arrayOf(object);
  const char* address = findPlainElement(handler, numeric::index, array, key);
  if (address == nullptr) return false;
  Word lane = 0;
  std::memcpy(&lane, address, array->element.byteCount());
  const bool is_float = array->element.isFloat();
  *result = {is_float ? Tag::Float : Tag::Integer, convertLane(array->element, lane, is_float ? kFloat64 : kInt64)};
  return true;
}

bool limb::vm::tryWriteElement(const Value& handler, const Value& object, const Value& key, const Value& value) {
  using namespace numeric;
  const Array* array = arrayOf(object);
  char* address = findPlainElement(handler, assign, array, key);
  if (address == nullptr || (object.userdata->library_kind & kReadOnlyKind) != 0) return false;
  if (!value.isInteger() && !(value.isFloat() && array->element.isFloat())) return false;
  const Word lane = convertLane(value.isFloat() ? kFloat64 : kInt64, value.bits, array->element);
  std::memcpy(address, &lane, array->element.byteCount());
  return true;
}

const limb::vm::Builtin* limb::vm::nativeIterator(const Value& value) {
  if (value.tag == Tag::Vector) return &numeric::kNextLane;
  return numeric::arrayOf(value) != nullptr ? &numeric::kNextElement : nullptr;
}
