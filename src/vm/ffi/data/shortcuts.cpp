// The commonest reads and writes of C data, for code that is outside any trace. They need neither a frame nor the
// machine of terms, and take a fifth of the time. Each must do what access.cpp does, or decline.
#include <cstring>

#include "vm/ffi/registry.h"
#include "vm/object/allocation.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

struct Location {
  const Type* type;  // null where there is no shortcut
  char* address;
};

template <typename Scalar>
Scalar read(const char* address) {
  Scalar value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename Scalar>
bool write(char* address, Scalar value) {
  std::memcpy(address, &value, sizeof value);
  return true;
}

Location memberAt(const Type* record, char* address, const String* name) {
  for (const Member& member : record->members) {
    if (member.name != name) continue;
    const bool is_plain = member.role == Member::Role::Field && (record->qualifiers & ~member.type->qualifiers) == 0;
    return {is_plain ? member.type : nullptr, address + member.offset};
  }
  return {};
}

Location locate(const Global* global, const Cdata* object, const Value& key) {
  const Type* type = typeOf(global, object);
  char* address = object->data();
  if (type->kind == Kind::Reference) {
    address = read<char*>(address);
    type = type->element;
  }
  const bool is_pointer = type->kind == Kind::Pointer && type->size == sizeof(char*);
  if (is_pointer && address != nullptr) address = read<char*>(address);
  if (address == nullptr) return {};
  if (key.tag == Tag::ShortString) {
    const Type* holder = is_pointer ? type->element : type;
    return holder->kind == Kind::Record ? memberAt(holder, address, key.string) : Location{};
  }
  if (!key.isInteger() || !(is_pointer || type->kind == Kind::Array) || !type->element->hasFixedSize()) return {};
  return {type->element, reinterpret_cast<char*>(reinterpret_cast<uint64_t>(address) + key.bits * type->element->size)};
}

bool isPlainInteger(const Type* type) { return type->kind == Kind::Integer && !type->is_boxed; }

int64_t readInteger(const Type* type, const char* address) {
  const bool is_signed = type->format.isSigned();
  if (type->size == 1) return is_signed ? int64_t{read<int8_t>(address)} : read<uint8_t>(address);
  if (type->size == 2) return is_signed ? int64_t{read<int16_t>(address)} : read<uint16_t>(address);
  if (type->size == 4) return is_signed ? int64_t{read<int32_t>(address)} : read<uint32_t>(address);
  return read<int64_t>(address);
}

bool writeInteger(const Type* type, char* address, int64_t value) {
  if (type->size == 1) return write<uint8_t>(address, value);
  if (type->size == 2) return write<uint16_t>(address, value);
  return type->size == 4 ? write<uint32_t>(address, value) : write(address, value);
}

// Nil when memory is short.
Value wordInCdata(Global* global, const Type* type, uint64_t word) {
  auto* cdata = tryNewObject<Cdata>(global, Tag::Cdata, sizeof(Cdata) + sizeof word);
  if (cdata == nullptr) return Value::nil();
  cdata->offset = sizeof(Cdata);
  cdata->type_id = type->id;
  write(cdata->data(), word);
  return Value::ofObject(cdata);
}

}  // namespace
}  // namespace limb::vm::ffi

limb::vm::Value limb::vm::tryReadCdata(Global* global, const Cdata* object, const Value& key) {
  using namespace ffi;
  const auto [type, address] = locate(global, object, key);
  if (type == nullptr) return Value::nil();
  if (isPlainInteger(type) && (type->size < 8 || !global->foreign.is_like_luajit))
    return Value::ofInteger(readInteger(type, address));
  if (type->kind == Kind::Float && type->size == sizeof(double)) return Value::ofFloat(read<double>(address));
  if (type->kind == Kind::Float && type->size == sizeof(float)) return Value::ofFloat(read<float>(address));
  if ((isPlainInteger(type) || type->kind == Kind::Pointer) && type->size == sizeof(uint64_t))
    return wordInCdata(global, type->bare, read<uint64_t>(address));
  if (!type->isAggregate() || type->reference == nullptr) return Value::nil();
  return wordInCdata(global, type->reference, reinterpret_cast<uint64_t>(address));
}

bool limb::vm::tryWriteCdata(const Global* global, const Cdata* object, const Value& key, const Value& value) {
  using namespace ffi;
  if (!value.isNumber()) return false;
  const auto [type, address] = locate(global, object, key);
  if (type == nullptr || !type->isWritable()) return false;
  if (isPlainInteger(type)) return value.isInteger() && writeInteger(type, address, value.integer);
  if (type->kind != Kind::Float) return false;
  if (type->size == sizeof(double))
    return write(address, value.isFloat() ? value.number : static_cast<double>(value.integer));
  return type->size == sizeof(float) &&
         write(address, value.isFloat() ? static_cast<float>(value.number) : static_cast<float>(value.integer));
}
