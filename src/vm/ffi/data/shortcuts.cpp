// See shortcuts.h.
#include "vm/ffi/data/shortcuts.h"

#include <bit>
#include <cstring>

#include "vm/object/allocation.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

using support::Word;

struct Location {
  const Type* type;  // null where there is no shortcut
  char* address;
};

template <typename Scalar>
Scalar read(const void* address) {
  Scalar value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <typename Scalar>
void write(char* address, Scalar value) {
  std::memcpy(address, &value, sizeof value);
}

bool isPlainInteger(const Type* type) { return type->kind == Kind::Integer && !type->is_boxed; }
bool isPlainPointer(const Type* type) { return type->kind == Kind::Pointer && type->size == sizeof(void*); }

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
  const bool is_pointer = isPlainPointer(type);
  if (is_pointer && address != nullptr) address = read<char*>(address);
  if (address == nullptr) return {};
  if (key.tag == Tag::ShortString) {
    const Type* holder = is_pointer ? type->element : type;
    return holder->kind == Kind::Record ? memberAt(holder, address, key.string) : Location{};
  }
  if (!key.isInteger() || !(is_pointer || type->kind == Kind::Array) || !type->element->hasFixedSize()) return {};
  return {type->element, reinterpret_cast<char*>(reinterpret_cast<uint64_t>(address) + key.bits * type->element->size)};
}

int64_t readInteger(const Type* type, const void* address) {
  const bool is_signed = type->format.isSigned();
  if (type->size == 1) return is_signed ? int64_t{read<int8_t>(address)} : read<uint8_t>(address);
  if (type->size == 2) return is_signed ? int64_t{read<int16_t>(address)} : read<uint16_t>(address);
  if (type->size == 4) return is_signed ? int64_t{read<int32_t>(address)} : read<uint32_t>(address);
  return read<int64_t>(address);
}

void writeLowBytes(char* address, uint32_t size, Word word) {
  if (size == 1) return write<uint8_t>(address, word);
  if (size == 2) return write<uint16_t>(address, word);
  size == 4 ? write<uint32_t>(address, word) : write(address, word);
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

bool tryMakePointer(const Global* global, const Type* target, const Value& value, Word* word) {
  *word = value.isString() ? reinterpret_cast<Word>(value.string->data()) : 0;
  if (value.isString()) return (target->qualifiers & kConst) != 0 && (target->isByte() || target->kind == Kind::Void);
  if (!value.isCdata()) return value.isNil();
  const Type* type = typeOf(global, value.cdata);
  if (!type->isAggregate() && !isPlainPointer(type)) return false;
  *word = type->isAggregate() ? reinterpret_cast<Word>(value.cdata->data()) : read<Word>(value.cdata->data());
  const Type* pointee = type->kind == Kind::Record ? type : type->element;
  return (pointee->qualifiers & ~target->qualifiers) == 0 && areCompatible(target, pointee);
}

}  // namespace

Value tryRead(Global* global, const Type* type, const void* address) {
  if (isPlainInteger(type) && (type->size < 8 || !global->foreign.is_like_luajit))
    return Value::ofInteger(readInteger(type, address));
  if (type->kind == Kind::Float && type->size == sizeof(double)) return Value::ofFloat(read<double>(address));
  if (type->kind == Kind::Float && type->size == sizeof(float)) return Value::ofFloat(read<float>(address));
  const bool is_cdata = isPlainInteger(type) || isPlainPointer(type);
  return is_cdata ? wordInCdata(global, type->bare, read<Word>(address)) : Value::nil();
}

bool tryMakeWord(const Global* global, const Type* type, const Value& value, Word* word) {
  if (isPlainPointer(type)) return tryMakePointer(global, type->element, value, word);
  if (isPlainInteger(type)) {
    *word = readInteger(type, &value.bits);
    return value.isInteger();
  }
  if (type->kind != Kind::Float || !value.isNumber()) return false;
  if (type->size == sizeof(double)) {
    *word = std::bit_cast<Word>(value.isFloat() ? value.number : static_cast<double>(value.integer));
    return true;
  }
  if (type->size != sizeof(float)) return false;
  *word =
      std::bit_cast<uint32_t>(value.isFloat() ? static_cast<float>(value.number) : static_cast<float>(value.integer));
  return true;
}

}  // namespace limb::vm::ffi

limb::vm::Value limb::vm::tryReadCdata(Global* global, const Cdata* object, const Value& key) {
  using namespace ffi;
  const auto [type, address] = locate(global, object, key);
  if (type == nullptr) return Value::nil();
  if (!type->isAggregate()) return tryRead(global, type, address);
  return type->reference != nullptr ? wordInCdata(global, type->reference, reinterpret_cast<Word>(address))
                                    : Value::nil();
}

bool limb::vm::tryWriteCdata(const Global* global, const Cdata* object, const Value& key, const Value& value) {
  using namespace ffi;
  const auto [type, address] = locate(global, object, key);
  Word word = 0;
  if (type == nullptr || !type->isWritable() || !tryMakeWord(global, type, value, &word)) return false;
  writeLowBytes(address, type->size, word);
  return true;
}
