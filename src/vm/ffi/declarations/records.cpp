// Structs, unions and enumerations.
#include <algorithm>

#include "vm/ffi/declarations/parser.h"
#include "vm/object/string.h"
#include "vm/table/table.h"

namespace limb::vm::ffi {
namespace {

using Role = Member::Role;
using Sort = Token::Sort;

const char* spellingOf(const Member& member) { return member.name != nullptr ? member.name->data() : "?"; }

// The narrowest type, from `least_bits` up, that holds all the values.
Format formatFor(std::span<const DeclaredMember> constants, int least_bits) {
  const auto is_negative = [](const DeclaredMember& each) {
    return each.member.value < 0 && each.member.type->format.isSigned();
  };
  const bool is_signed = std::ranges::any_of(constants, is_negative);
  Format format = (is_signed ? numeric::kInt64 : numeric::kUint64).withBits(least_bits);
  for (const auto& [member, packing] : constants) {
    const auto magnitude = static_cast<uint64_t>(is_signed && member.value < 0 ? ~member.value : member.value);
    while (format.bits < 64 && magnitude >> format.magnitudeBits() != 0) format.bits *= 2;
  }
  return format;
}

}  // namespace

Type* Parser::findTag(Kind kind, bool is_union, String* tag) {
  const Value found = rawGet(registry_.tags, Value::ofObject(tag));
  Type* type = found.isNil() ? types_.declare(state_, kind, is_union, tag) : static_cast<Type*>(found.pointer);
  if (found.isNil()) Registry::put(state_, registry_.tags, Value::ofObject(tag), pointerValue(type));
  if (type->kind != kind || type->is_union != is_union)
    scanner_.fail("attempt to redefine '%.60s', which is '%s'", tag->data(), nameOf(type).text);
  return type;
}

Type* Parser::taggedType() {
  const Kind kind = isAt(Keyword::Enum) ? Kind::Enumeration : Kind::Record;
  const bool is_union = isAt(Keyword::Union);
  scanner_.advance();
  Attributes attributes;
  acceptAttributes(attributes);
  String* tag = scanner_.isAt("{") ? nullptr : takeName();
  Type* type = tag != nullptr ? findTag(kind, is_union, tag) : types_.declare(state_, kind, is_union, nullptr);
  acceptAttributes(attributes);
  if (!scanner_.isAt("{")) return type;
  if (type->is_defined) scanner_.fail("attempt to redefine '%.60s'", tag->data());
  scanner_.advance();
  enterLevel();
  kind == Kind::Record ? recordBody(type, attributes) : enumerationBody(type, attributes);
  --depth_;
  return type;
}

// Moves the members from `first_member` on off their stack, and into the type.
void Parser::define(Type* type, Type& model, uint32_t first_member) {
  if (type->is_defined) scanner_.fail("attempt to redefine '%s' inside itself", nameOf(type).text);
  const std::span<DeclaredMember> declared(stacks_.members.data + first_member, stacks_.members.size - first_member);
  auto* members = static_cast<Member*>(types_.allocate(state_, declared.size() * sizeof(Member)));
  std::ranges::transform(declared, members, &DeclaredMember::member);
  model.members = {members, declared.size()};
  stacks_.members.size = first_member;
  TypeTable::define(type, model);
  revise(state_->global, type);
}

void Parser::recordBody(Type* record, Attributes& attributes) {
  const uint32_t first = stacks_.members.size;
  while (!scanner_.isAt("}")) {
    if (!acceptAside()) memberDeclaration();
    if (stacks_.members.size - first > kMaxMembers) scanner_.fail("a struct has more than %u members", kMaxMembers);
  }
  const uint32_t pragma_limit = pack_limits_[pack_depth_];
  scanner_.advance();
  acceptAttributes(attributes);
  const std::span<DeclaredMember> members(stacks_.members.data + first, stacks_.members.size - first);
  Type model{.kind = Kind::Record, .is_union = record->is_union};
  checkMembers(model, members);
  if (!layOut(model, members, attributes.packing, pragma_limit))
    scanner_.fail("a struct is larger than %lld bytes", static_cast<long long>(kMaxSize));
  define(record, model, first);
}

// Also sums up in `model` what the members are.
void Parser::checkMembers(Type& model, std::span<const DeclaredMember> members) const {
  const Member* open_array = nullptr;
  uint64_t count = 0;
  for (const auto& [member, packing] : members) {
    count += 1 + (member.isAnonymous() ? member.type->nested_member_count : 0);
    if (member.role == Role::Constant) continue;
    const Type* type = member.type;
    if (open_array != nullptr && !model.is_union)
      scanner_.fail("the array '%.60s' has no size, and is not the last member", spellingOf(*open_array));
    const bool is_open_array = type->kind == Kind::Array && !(model.is_union && type->extent == Extent::Variable);
    if (!type->hasFixedSize() && !is_open_array)
      scanner_.fail("the size of member '%.60s', a '%s', is unknown", spellingOf(member), nameOf(type).text);
    if (!type->hasFixedSize()) open_array = &member;
    model.has_const_member |= !type->isWritable();
    if (type->isAggregate()) model.depth = std::max<uint8_t>(model.depth, type->depth + 1);
  }
  if (model.depth > kMaxDepth) scanner_.fail("a type is nested more than %d deep", kMaxDepth);
  if (count > kMaxMembers) scanner_.fail("a struct has more than %u members", kMaxMembers);
  model.nested_member_count = static_cast<uint32_t>(count);
}

// With no declarator, a struct is an anonymous member, and an enumeration's constants become the struct's too.
void Parser::memberDeclaration() {
  const Specifiers common = specifiers();
  if (scanner_.isAt(";") && common.type->kind == Kind::Record) {
    append(state_, &stacks_.members, {{nullptr, common.type}, common.attributes.packing});
  } else if (scanner_.isAt(";") && common.type->kind == Kind::Enumeration) {
    addConstants(common.type);
  } else {
    do {
      member(common);
    } while (scanner_.accept(","));
  }
  scanner_.expect(";");
}

void Parser::addConstants(const Type* enumeration) {
  for (const Member& constant : enumeration->members) append(state_, &stacks_.members, {constant});
}

void Parser::member(const Specifiers& specifiers) {
  Declarator named = declarator(specifiers, scanner_.isAt(":") ? Naming::Forbidden : Naming::Required);
  Member member{named.name, named.type};
  if (specifiers.storage == Keyword::Static && member.name != nullptr) {
    member.role = Role::Constant;
    member.value = staticValue(named);
  } else if (scanner_.accept(":")) {
    bitWidth(member);
    acceptAttributes(named.attributes);
  }
  append(state_, &stacks_.members, {member, named.attributes.packing});
}

void Parser::bitWidth(Member& member) {
  const Type* type = member.type;
  if (!type->isInteger() || type->size > 8) scanner_.fail("a bit-field cannot be of '%s'", nameOf(type).text);
  const int64_t width = integerExpression();
  if (width < (member.name != nullptr ? 1 : 0) || width > type->format.bits)
    scanner_.fail("a bit-field of '%s' cannot have %lld bits", nameOf(type).text, static_cast<long long>(width));
  member.role = Role::BitField;
  member.bit_count = static_cast<uint8_t>(width);
}

void Parser::enumerationBody(Type* enumeration, Attributes& attributes) {
  const uint32_t first = stacks_.members.size;
  Constant next = integerConstant(0);
  while (!scanner_.isAt("}")) {
    String* name = takeName();
    if (registry_.findSymbol(name) != nullptr) scanner_.fail("attempt to redefine '%.60s'", name->data());
    Attributes ignored;
    acceptAttributes(ignored);
    if (scanner_.accept("=")) next = promoted(conditional());
    const bool is_huge = next.value < 0 && !next.type->format.isSigned();
    if (!is_huge) next = integerConstant(next.value);
    addSymbol(name, {Symbol::Role::Constant, next.type, next.value});
    append(state_, &stacks_.members, {{.name = name, .type = next.type, .role = Role::Constant, .value = next.value}});
    next.value = static_cast<int64_t>(static_cast<uint64_t>(next.value) + 1);
    if (!scanner_.accept(",")) break;
  }
  scanner_.expect("}");
  acceptAttributes(attributes);
  const Format format =
      formatFor({stacks_.members.data + first, stacks_.members.size - first}, attributes.packing.is_packed ? 8 : 32);
  const auto size = static_cast<uint32_t>(format.byteCount());
  Type model{Kind::Enumeration, format, size, size};
  define(enumeration, model, first);
}

}  // namespace limb::vm::ffi
