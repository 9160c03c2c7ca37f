// Spells a type as C does. A declarator is read from the inside out, so the text grows at both ends.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "vm/ffi/types/type.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

constexpr const char* kQualifiers[] = {"", "const", "volatile", "const volatile"};

template <typename... Values>
TypeName print(const char* format, Values... values) {
  TypeName name;
  if (std::snprintf(name.text, sizeof name.text, format, values...) >= static_cast<int>(sizeof name.text))
    std::memcpy(std::end(name.text) - 4, "...", 4);
  return name;
}

TypeName joined(const char* first, const char* second) {
  return print("%s%s%s", first, *first != '\0' && *second != '\0' ? " " : "", second);
}

TypeName nameOfInteger(const Type* type) {
  const bool is_signed = type->format.isSigned();
  const int bits = type->format.bits;
  if (type->is_boxed && type->alignment != 16) return print("%s_BitInt(%d)", is_signed ? "" : "unsigned ", bits);
  if (bits >= 64) return print("%sint%d_t", is_signed ? "" : "u", bits);
  return joined(is_signed ? "" : "unsigned", bits == 8 ? "char" : bits == 16 ? "short" : "int");
}

TypeName nameOfFloat(int bits) {
  if (bits == 16 || bits == 128) return print("_Float%d", bits);
  return print("%s", bits == 32 ? "float" : bits == 64 ? "double" : "long double");
}

TypeName nameOfBase(const Type* type) {
  const char* keyword = type->kind == Kind::Enumeration ? "enum" : type->is_union ? "union" : "struct";
  switch (type->kind) {
    case Kind::Void: return {"void"};
    case Kind::Boolean: return {"bool"};
    case Kind::Type: return {"ctype"};
    case Kind::Integer: return nameOfInteger(type);
    case Kind::Float: return nameOfFloat(type->format.bits);
    case Kind::Complex: return joined("complex", type->element->size == 8 ? "" : nameOfBase(type->element).text);
    case Kind::Vector: return print("%s __attribute__((vector_size(%u)))", nameOfBase(type->element).text, type->size);
    default: return type->tag != nullptr ? joined(keyword, type->tag->data()) : print("%s %u", keyword, type->bare->id);
  }
}

TypeName suffixOf(const Type* type) {
  if (type->kind == Kind::Function) return {"()"};
  if (type->extent == Extent::Fixed) return print("[%u]", type->count);
  return print("[%s]", type->extent == Extent::Variable ? "?" : "");
}

}  // namespace

TypeName nameOf(const Type* type) {
  TypeName declarator = {""};
  for (bool is_after_pointer = false;; type = type->element) {
    if (type->kind == Kind::Pointer || type->kind == Kind::Reference) {
      declarator = print("%c%s", type->kind == Kind::Pointer ? '*' : '&',
                         joined(kQualifiers[type->qualifiers], declarator.text).text);
      is_after_pointer = true;
    } else if (type->kind == Kind::Array || type->kind == Kind::Function) {
      declarator = print(is_after_pointer ? "(%s)%s" : "%s%s", declarator.text, suffixOf(type).text);
      is_after_pointer = false;
    } else {
      return joined(joined(kQualifiers[type->qualifiers], nameOfBase(type).text).text, declarator.text);
    }
  }
}

}  // namespace limb::vm::ffi
