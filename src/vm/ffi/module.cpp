// The functions of limb.ffi.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/calls/libraries.h"
#include "vm/ffi/data/operations.h"
#include "vm/ffi/declarations/parser.h"
#include "vm/ffi/ffi.h"

namespace limb::vm::ffi {
namespace {

using numeric::kNothing;
using numeric::Purity;

// Texts that are built as a program runs would otherwise stay for ever.
constexpr uint32_t kMostSpellings = 4096;
// What the C compiler reports for a wider vector, although it aligns one fully.
constexpr uint32_t kLargestReportedAlignment = 16;

void rememberSpelling(lua_State* state, const Value& text, Type* type) {
  Registry& registry = registryOf(state->global);
  if (++registry.spelling_count > kMostSpellings) {
    registry.spelling_count = 1;
    Value pair[2];
    for (uint64_t position = 0; (position = nextEntry(registry.spellings, position, pair)) != 0;)
      rawSet(state, registry.spellings, pair[0], Value::nil());
  }
  rawSet(state, registry.spellings, text, pointerValue(type));
}

// A text with braces defines a new type each time. Any other always means the same.
Type* typeAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if (argument.value.isCdata()) return guardNamedType(call, argument);
  if (!argument.value.isString()) call.failType(argument, "C type");
  const Value text = call.pinnedArgument(index);
  if (const Value known = rawGet(registryOf(call.global()).spellings, text); !known.isNil()) {
    if (call.isRecorded()) assume(static_cast<Type*>(known.pointer));
    return static_cast<Type*>(known.pointer);
  }
  const bool defines = text.string->view().find('{') != std::string_view::npos;
  lua_State* state = defines ? call.interpreter() : call.interpreterOnce();
  Type* type = parseTypeName(state, text.string->view(), {});
  if (!defines) rememberSpelling(state, text, type);
  return type;
}

void giveType(Call& call, Type* type) {
  if (type->object == nullptr) {
    lua_State* state = call.interpreterOnce();
    const Registry& registry = registryOf(state->global);
    Cdata* object = allocateCdata(state, registry.type_of_types, sizeof type->id);
    std::memcpy(object->data(), &type->id, sizeof type->id);
    registry.anchor(state, object);
    type->object = object;
  }
  call.giveConstant(Value::ofObject(type->object));
}

void giveSize(Call& call, std::optional<uint32_t> size) {
  call.giveConstant(size ? Value::ofInteger(*size) : Value::nil());
}

Term callHelper(Call& call, Format result, const void* function, const Term& argument, Purity purity) {
  return call.apply(Primitive::CallHost, result, {call.constant(kInt64, reinterpret_cast<int64_t>(function)), argument},
                    static_cast<int64_t>(purity));
}

struct Bytes {
  Term address;
  Term size;
};

// A null pointer can be given only with a size of zero.
Bytes checkedBytes(Call& call, const Term& address, const Term& size) {
  if (call.branch(size < 0)) call.fail("the length is negative");
  if (call.branch(equals(address, 0)) && call.branch(size > 0)) call.fail("the pointer is null");
  return {address, size};
}

Term sourceAt(Call& call, int index) {
  return toScalar(call, registryOf(call.global()).const_void_pointer, call.argument(index));
}
Term destinationAt(Call& call, int index) {
  return toScalar(call, registryOf(call.global()).void_pointer, call.argument(index));
}

void defineNames(Call& call) {
  lua_State* state = call.interpreter();
  size_t length = 0;
  const char* text = luaL_checklstring(state, 1, &length);
  declare(state, {text, length}, {1, call.argumentCount()});
}

void loadLibrary(Call& call) {
  lua_State* state = call.interpreter();
  pushLoadedNamespace(state, luaL_checkstring(state, 1), lua_toboolean(state, 2) != 0);
  call.gavePushed();
}

void make(Call& call) { construct(call, typeAt(call, 0), 1); }

void cast(Call& call) {
  Type* type = typeAt(call, 0);
  if (call.argumentCount() < 2) call.fail("value expected");
  if ((!type->isScalar() || type->kind == Kind::Function) && type->kind != Kind::Reference)
    call.fail("cannot cast to '%s'", nameOf(type).text);
  giveInCdata(call, type, toScalar(call, type, call.argument(1), Conversion::Cast));
}

void findType(Call& call) {
  const Value text = call.argument(0).value;
  if (!text.isString() || call.argumentCount() == 1) return giveType(call, typeAt(call, 0));
  giveType(call, parseTypeName(call.interpreter(), text.string->view(), {1, call.argumentCount()}));
}

void setMetatype(Call& call) {
  lua_State* state = call.interpreter();
  Type* type = typeAt(call, 0);
  luaL_checktype(state, 2, LUA_TTABLE);
  if (type->kind != Kind::Record && type->kind != Kind::Complex && type->kind != Kind::Vector)
    call.fail("a struct, a union, a complex or a vector type is expected, got '%s'", nameOf(type).text);
  if (type->bare->metatable != nullptr)
    call.fail("cannot change a protected metatable: '%s' has one", nameOf(type).text);
  registryOf(state->global).anchor(state, state->base[1].object);
  type->bare->metatable = state->base[1].table;
  revise(state->global, type);
  giveType(call, type);
}

// Qualifiers are ignored, and a pointer to a struct counts as the struct.
bool isOfType(const Type* wanted, const Type* actual) {
  if (wanted->kind == Kind::Record && actual->kind == Kind::Pointer) actual = actual->element;
  if (wanted->bare == actual->bare) return true;
  const bool is_indirect = wanted->kind == Kind::Pointer || wanted->kind == Kind::Array;
  if (!is_indirect || wanted->kind != actual->kind || wanted->size != actual->size) return false;
  return (wanted->element->kind == Kind::Void) == (actual->element->kind == Kind::Void) &&
         areCompatible(wanted->element, actual->element);
}

void isType(Call& call) {
  const Type* wanted = withoutReference(typeAt(call, 0));
  if (call.argumentCount() < 2) call.fail("value expected");
  const Argument value = call.argument(1);
  call.giveConstant(
      Value::ofBoolean(value.value.isCdata() && isOfType(wanted, withoutReference(guardNamedType(call, value)))));
}

void sizeOf(Call& call) {
  Type* named = typeAt(call, 0);
  const Type* type = withoutReference(named);
  if (type->extent != Extent::Variable)
    return giveSize(call, type->hasFixedSize() ? std::optional(type->size) : std::nullopt);
  const Argument subject = call.argument(0);
  if (subject.value.isCdata() && guardType(call, subject) == type)
    return call.giveNumber(sizeOfVariable(call, subject));
  if (named != type && !call.hasArgument(1)) return giveSize(call, std::nullopt);
  giveSize(call, sizeWith(type, call.fix(toIndex(call, call.argument(1)))));
}

void alignOf(Call& call) {
  const Type* type = withoutReference(typeAt(call, 0));
  const bool is_natural_vector = type->kind == Kind::Vector && type->own_alignment == 0;
  giveSize(call, is_natural_vector ? std::min(type->alignment, kLargestReportedAlignment) : type->alignment);
}

// A bit-field also gives its position and width, within an aligned value of its type.
void offsetOf(Call& call) {
  const Type* type = withoutReference(typeAt(call, 0));
  if (!call.argument(1).value.isString()) call.failType(call.argument(1), "member name");
  const std::optional<FoundMember> member = findMember(type, call.pinnedArgument(1).string);
  if (!member || member->role == Member::Role::Constant) return giveSize(call, std::nullopt);
  if (member->role == Member::Role::Field) return giveSize(call, member->offset);
  const uint64_t bit = uint64_t{member->offset} * 8 + member->bit_offset;
  const uint64_t unit_bits = uint64_t{member->type->size} * 8;
  for (const uint64_t result : {bit / unit_bits * member->type->size, bit % unit_bits, uint64_t{member->bit_count}})
    giveSize(call, result);
}

void toString(Call& call) {
  const Term address = sourceAt(call, 0);
  if (call.hasArgument(1)) {
    const Bytes bytes = checkedBytes(call, address, toIndex(call, call.argument(1)));
    return call.giveString(bytes.address, bytes.size);
  }
  checkedBytes(call, address, like(address, 1));
  call.giveString(address,
                  callHelper(call, kInt64, reinterpret_cast<const void*>(std::strlen), address, Purity::ReadsElements));
}

// With no length, a string is copied with its ending zero.
void copy(Call& call) {
  const Term to = destinationAt(call, 0);
  const Term from = sourceAt(call, 1);
  const bool is_whole = call.argument(1).value.isString() && !call.hasArgument(2);
  const Term size =
      is_whole ? load(kInt64, call.payload(call.argument(1)) + int64_t{offsetof(String, length)}, Region::Immutable) + 1
               : toIndex(call, call.argument(2));
  checkedBytes(call, to, size);
  checkedBytes(call, from, size);
  if (call.branch(size > 0))
    call.apply(Primitive::Copy, kNothing, {to, from, size}, static_cast<int64_t>(Region::Foreign));
}

void fill(Call& call) {
  const Term to = destinationAt(call, 0);
  const Bytes bytes = checkedBytes(call, to, toIndex(call, call.argument(1)));
  const Term byte = convert(numeric::kUint8, call.hasArgument(2) ? toIndex(call, call.argument(2)) : like(to, 0));
  call.apply(Primitive::Fill, kNothing, {bytes.address, byte, bytes.size}, static_cast<int64_t>(Region::Foreign));
}

int64_t readErrorNumber(int64_t /*unused*/) { return errno; }
int64_t exchangeErrorNumber(int64_t number) { return std::exchange(errno, static_cast<int>(number)); }

void errorNumber(Call& call) {
  const bool sets = call.hasArgument(0);
  const auto* helper = reinterpret_cast<const void*>(sets ? exchangeErrorNumber : readErrorNumber);
  call.giveNumber(callHelper(call, kInt64, helper, sets ? toIndex(call, call.argument(0)) : call.constant(kInt64, 0),
                             Purity::Impure));
}

void hasAbiFeature(Call& call) {
  constexpr std::string_view kFeatures[] = {"64bit", "le", "fpu", "hardfp", "gc64"};
  if (!call.argument(0).value.isString()) call.failType(call.argument(0), "string");
  call.giveConstant(Value::ofBoolean(std::ranges::count(kFeatures, call.pinnedArgument(0).string->view()) != 0));
}

constexpr Operation kFunctions[] = {
    operation("ffi.cdef", defineNames),  operation("ffi.load", loadLibrary),  operation("ffi.new", make),
    operation("ffi.cast", cast),         operation("ffi.typeof", findType),   operation("ffi.metatype", setMetatype),
    operation("ffi.gc", setFinalizer),   operation("ffi.istype", isType),     operation("ffi.sizeof", sizeOf),
    operation("ffi.alignof", alignOf),   operation("ffi.offsetof", offsetOf), operation("ffi.string", toString),
    operation("ffi.copy", copy),         operation("ffi.fill", fill),         operation("ffi.errno", errorNumber),
    operation("ffi.abi", hasAbiFeature),
};

}  // namespace

int openModule(lua_State* state) {
  if (!support::kIsX64) return luaL_error(state, "the FFI runs only on x86-64");
  openRegistry(state);
  push(state, Value::ofObject(newOwnedTable(state, std::size(kFunctions) + 3)));
  setOperations(state, kFunctions);
  pushDefaultNamespace(state);
  lua_setfield(state, -2, "C");
  lua_pushstring(state, kSystemName);
  lua_setfield(state, -2, "os");
  lua_pushstring(state, kMachineName);
  lua_setfield(state, -2, "arch");
  return 1;
}

}  // namespace limb::vm::ffi
