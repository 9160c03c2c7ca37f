// Conversions to numbers and pointers. See conversions.h.
#include "vm/ffi/data/conversions.h"

#include <cstdio>

#include "lauxlib.h"
#include "vm/ffi/calls/callbacks.h"
#include "vm/ffi/data/byte_buffer.h"
#include "vm/numeric/array/array.h"
#include "vm/table/metamethod.h"

namespace limb::vm::ffi {
namespace {

using numeric::kFloat64;
using numeric::kUint32;

Term fieldOf(Format format, const Term& object, size_t offset, Region region) {
  return load(format, object + static_cast<int64_t>(offset), region);
}

// As C does it on x86-64, a float that is too large for a narrow integer wraps.
Term floatToInteger(Format format, const Term& number) {
  if (format.bits > 64) return convert(format, number);
  const Term whole = convert(kInt64, number);
  if (format != kUint64) return convert(format, whole);
  return select(number < 0.0, asUnsigned(whole), convert(kUint64, number));
}

Address addressOfArray(Call& call, const Argument& value) {
  const numeric::Elements elements = numeric::elementsOf(call, value);
  const Format format = elements.element;
  const auto make = [format](TypeTable& types, lua_State* state) {
    return format.isFloat() ? types.floating(state, format.bits) : types.integer(state, format.bits, format.isSigned());
  };
  const numeric::Loan* loan = numeric::arrayOf(value.value)->loan;
  return {elements.data, derive(call, make), loan != nullptr && loan->is_read_only};
}

// A file of the io library stands for its FILE*, or null once it is closed.
Address addressOfHostMemory(Call& call, const Term& object) {
  const Global* global = call.global();
  const Term user_values =
      fieldOf(kUint32.withBits(16), object, offsetof(Userdata, user_value_count), Region::Immutable);
  const Term memory = object + convert(kInt64, user_values) * int64_t{sizeof(Value)} + int64_t{sizeof(Userdata)};
  const Value files = call.watchedField(global->registry.table, registryOf(global).file_name);
  const Term metatable = fieldOf(kInt64, object, offsetof(Userdata, metatable), Region::HostState);
  if (!files.isTable() || !call.branch(equals(metatable, files.integer))) return {memory, nullptr};
  const Term is_open = differs(fieldOf(kInt64, memory, offsetof(luaL_Stream, closef), Region::HostState), 0);
  return {select(is_open, fieldOf(kInt64, memory, offsetof(luaL_Stream, f), Region::HostState), like(memory, 0)),
          nullptr};
}

std::optional<Address> addressOfUserdata(Call& call, const Argument& value) {
  if (numeric::arrayOf(value.value) != nullptr) return addressOfArray(call, value);
  const Term object = call.payload(value);
  const uint32_t kind = value.value.userdata->library_kind;
  call.branch(equals(fieldOf(kUint32, object, offsetof(Userdata, library_kind), Region::Immutable), int64_t{kind}));
  if (kind == ByteBuffer::kLibraryKind)
    return Address{fieldOf(kInt64, object, ByteBuffer::kOffset + offsetof(ByteBuffer, first), Region::Foreign), nullptr,
                   true};
  return kind == 0 ? std::optional(addressOfHostMemory(call, object)) : std::nullopt;
}

std::optional<Address> addressOfCdata(Call& call, const Argument& value) {
  const Place place = placeOf(call, value);
  Type* type = place.type;
  if (type->kind == Kind::Pointer) return Address{loadScalar(call, place), type->element};
  if (type->kind == Kind::Array) return Address{place.address, type->element};
  if (!place.is_immutable) return Address{place.address, type};
  return type->kind == Kind::Function ? std::optional(Address{loadScalar(call, place), type}) : std::nullopt;
}

bool accepts(const Type* target, const Address& address) {
  const uint8_t qualifiers =
      (address.is_const ? kConst : 0) | (address.target != nullptr ? address.target->qualifiers : 0);
  return (qualifiers & ~target->qualifiers) == 0 &&
         (address.target == nullptr || areCompatible(target, address.target));
}

std::optional<Term> toPointer(Call& call, Type* type, const Argument& value, Conversion conversion) {
  const bool is_cast = conversion == Conversion::Cast;
  if (value.value.isFunction() && type->element->kind == Kind::Function) {
    lua_State* state = call.interpreter();
    return call.constant(kInt64, (conversion == Conversion::OfArgument ? implicitCallback : newCallback)(
                                     state, type->element, value.value));
  }
  if (const std::optional<Address> address = addressIn(call, value))
    return is_cast || accepts(type->element, *address) ? std::optional(address->value) : std::nullopt;
  const bool may_be_number = is_cast && value.value.tag > Tag::True;
  const std::optional<Term> number = may_be_number ? numberIn(call, value) : std::nullopt;
  if (!number || (number->format.isFloat() && value.value.isCdata())) return std::nullopt;
  return bitcast(kInt64, convertNumber(registryOf(call.global()).uint64_type, *number));
}

std::optional<Term> toNumber(Call& call, const Type* type, const Argument& value, Conversion conversion) {
  const bool names_constant = type->kind == Kind::Enumeration && value.value.isString();
  std::optional<Term> number = names_constant ? constantIn(call, type, value) : numberIn(call, value);
  if (!number && !names_constant && type->isInteger() && conversion == Conversion::Cast) {
    if (const std::optional<Address> address = addressIn(call, value)) number = asUnsigned(address->value);
  }
  return number ? std::optional(convertNumber(type, *number)) : std::nullopt;
}

}  // namespace

std::optional<Term> numberIn(Call& call, const Argument& value) {
  if (value.value.isNumber() || value.value.tag == Tag::WideInteger) return call.payload(value);
  if (value.value.tag == Tag::False || value.value.tag == Tag::True)
    return call.constant(kInt64, value.value.isFalsy() ? 0 : 1);
  if (!value.value.isCdata()) return std::nullopt;
  const Place place = placeOf(call, value);
  if (place.type->kind == Kind::Complex) return loadScalar(call, place.part(place.type->element, 0));
  return place.type->isNumber() ? std::optional(loadScalar(call, place)) : std::nullopt;
}

// The machine converts a half only to and from other floats.
Term convertNumber(const Type* type, const Term& number) {
  const Format format = formatOf(type);
  const bool has_half = number.format == numeric::kFloat16 || format == numeric::kFloat16;
  const Term source = has_half ? convert(kFloat64, number) : number;
  if (type->kind == Kind::Boolean) return differs(source, 0);
  return source.format.isFloat() && !format.isFloat() ? floatToInteger(format, source) : convert(format, source);
}

Term toIndex(Call& call, const Argument& value) {
  if (value.value.isInteger()) return call.payload(value);
  const std::optional<Term> number = value.value.tag > Tag::True ? numberIn(call, value) : std::nullopt;
  if (!number) call.fail("number expected, got '%s'", nameOfValue(call, value).text);
  return convertNumber(registryOf(call.global()).int64_type, *number);
}

std::optional<Term> constantIn(Call& call, const Type* enumeration, const Argument& name) {
  const std::optional<FoundMember> constant = findMember(enumeration, call.pinned(name).string);
  return constant ? std::optional(call.constant(kInt64, constant->value)) : std::nullopt;
}

std::optional<Address> addressIn(Call& call, const Argument& value) {
  switch (value.value.tag) {
    case Tag::Nil: return Address{call.constant(kInt64, 0), nullptr};
    case Tag::LightUserdata: return Address{call.payload(value), nullptr};
    case Tag::ShortString:
    case Tag::LongString:
      return Address{call.payload(value) + int64_t{sizeof(String)}, registryOf(call.global()).byte_pointer->element,
                     true};
    case Tag::Userdata: return addressOfUserdata(call, value);
    case Tag::Cdata: return addressOfCdata(call, value);
    default: return std::nullopt;
  }
}

Term toScalar(Call& call, Type* type, const Argument& value, Conversion conversion) {
  const std::optional<Term> result =
      type->isNumber() ? toNumber(call, type, value, conversion) : toPointer(call, type, value, conversion);
  if (!result) failConversion(call, type, value);
  return *result;
}

TypeName nameOfValue(Call& call, const Argument& value) {
  call.interpreter();
  if (value.value.isCdata()) return nameOf(withoutReference(typeOf(call.global(), value.value.cdata)));
  TypeName name;
  std::snprintf(name.text, sizeof name.text, "%s", displayTypeName(call.global(), value.value));
  return name;
}

void failConversion(Call& call, const Type* type, const Argument& value) {
  if (type->kind == Kind::Enumeration && value.value.isString())
    call.fail("'%s' has no constant named '%.60s'", nameOf(type).text, value.value.string->data());
  call.fail("cannot convert '%s' to '%s'", nameOfValue(call, value).text, nameOf(type).text);
}

}  // namespace limb::vm::ffi
