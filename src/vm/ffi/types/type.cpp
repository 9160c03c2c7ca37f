// Questions about types. See type.h.
#include "vm/ffi/types/type.h"

#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

bool isSameName(const String* name, const String* wanted) {
  return name == wanted || (name != nullptr && wanted->kind == Tag::LongString && equalStrings(name, wanted));
}

// As in LuaJIT, the sign of an integer does not matter, nor the parameters of a function.
bool areAlike(const Type* to, const Type* from) {
  if (to->bare == from->bare) return true;
  if (to->isInteger() && from->isInteger())
    return to->size == from->size && (to->kind == Kind::Boolean) == (from->kind == Kind::Boolean);
  if (to->kind != from->kind || to->size != from->size || to->kind == Kind::Record) return false;
  if (to->kind == Kind::Function) return true;
  return to->element != nullptr && to->element->qualifiers == from->element->qualifiers &&
         areAlike(to->element, from->element);
}

}  // namespace

std::optional<FoundMember> findMember(const Type* type, const String* name) {
  for (const Member& member : type->members) {
    if (isSameName(member.name, name)) return FoundMember{member, 0};
    std::optional<FoundMember> inner = member.isAnonymous() ? findMember(member.type, name) : std::nullopt;
    if (!inner) continue;
    inner->offset += member.offset;
    inner->qualifiers |= member.type->qualifiers;
    return inner;
  }
  return std::nullopt;
}

const Type* variableElementOf(const Type* type) {
  if (type->kind == Kind::Array) return type->element;
  const Member* last = &type->members.back();
  while (last->role == Member::Role::Constant) --last;
  return last->type->element;
}

std::optional<uint32_t> sizeWith(const Type* type, int64_t count) {
  if (count < 0 || count > kMaxSize) return std::nullopt;
  const int64_t size = (type->kind == Kind::Array ? 0 : type->size) + count * variableElementOf(type)->size;
  return size <= kMaxSize ? std::optional<uint32_t>(size) : std::nullopt;
}

bool areCompatible(const Type* to, const Type* from) {
  return to->kind == Kind::Void || from->kind == Kind::Void || areAlike(to, from);
}

}  // namespace limb::vm::ffi
