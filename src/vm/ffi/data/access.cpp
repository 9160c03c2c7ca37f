// Indexing cdata, and making it.
#include "vm/ffi/calls/callbacks.h"
#include "vm/ffi/calls/calls.h"
#include "vm/ffi/data/operations.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

// What a key selects.
struct Selection {
  Place place;
  Member member = {};  // for a bit-field or a constant
};

bool hasElements(const Type* type) {
  return type->kind == Kind::Pointer || (type->kind >= Kind::Complex && type->kind <= Kind::Array);
}

bool isIndex(const Global* global, const Value& key) {
  if (!key.isCdata()) return key.isNumber() || key.tag == Tag::WideInteger;
  return withoutReference(typeOf(global, key.cdata))->isInteger();
}

// As `p->x` does, a name looks through a pointer.
Type* holderOfMembers(Type* type) { return type->kind == Kind::Pointer ? type->element : type; }

std::optional<FoundMember> memberOf(const Type* holder, const String* name) {
  if (holder->kind == Kind::Record) return findMember(holder, name);
  if (holder->kind != Kind::Complex || (name->view() != "re" && name->view() != "im")) return std::nullopt;
  return FoundMember{{.type = holder->element, .offset = name->view() == "im" ? holder->element->size : 0}, kConst};
}

// A ctype has only its constants.
std::optional<FoundMember> constantOf(const Type* named, const String* name) {
  const std::optional<FoundMember> member = findMember(named, name);
  return member && member->role == Member::Role::Constant ? member : std::nullopt;
}

// Only a read or a write fails for a null pointer. Naming a part of what it points to does not, as in C.
Place follow(Call& call, const Place& pointer, const Type* accessed) {
  const Term address = loadScalar(call, pointer);
  if (!accessed->isAggregate() && call.branch(equals(address, 0)))
    call.fail("attempt to index a null '%s'", nameOf(pointer.type).text);
  return Place::at(pointer.type->element, address);
}

// The lanes of a vector and the parts of a complex number wrap round, and cannot be assigned.
Place selectElement(Call& call, const Place& whole, const Argument& key) {
  Type* element = whole.type->element;
  if (!element->hasFixedSize()) call.fail("the size of '%s' is unknown", nameOf(element).text);
  const Term index = toIndex(call, key);
  if (whole.type->kind == Kind::Array) return whole.part(element, index * int64_t{element->size});
  if (whole.type->kind == Kind::Pointer)
    return follow(call, whole, element).part(element, index * int64_t{element->size});
  Place lane = whole.part(element, (index & int64_t{whole.type->count - 1}) * int64_t{element->size});
  lane.qualifiers |= kConst;
  return lane;
}

Selection selectMember(Call& call, const Argument& object, const Place& whole, const String* name) {
  const bool is_ctype = whole.type->kind == Kind::Type;
  const Type* holder = is_ctype ? guardNamedType(call, object) : holderOfMembers(whole.type);
  const std::optional<FoundMember> member = is_ctype ? constantOf(holder, name) : memberOf(holder, name);
  if (!member) call.fail("'%s' has no member named '%.60s'", nameOf(holder).text, name->data());
  if (member->role == Member::Role::Constant) return {whole, *member};
  Place place = (whole.type->kind == Kind::Pointer ? follow(call, whole, member->type) : whole)
                    .part(member->type, member->offset);
  place.qualifiers |= member->qualifiers;
  return {place, *member};
}

Selection select(Call& call) {
  const Argument object = cdataAt(call, 0);
  const Argument key = call.argument(1);
  const Place whole = placeOf(call, object);
  if (key.value.isString()) return selectMember(call, object, whole, call.pinnedArgument(1).string);
  if (hasElements(whole.type) && isIndex(call.global(), key.value)) return {selectElement(call, whole, key)};
  call.fail("'%s' cannot be indexed with '%s'", nameOf(whole.type).text, nameOfValue(call, key).text);
}

void index(Call& call) {
  const Argument key = call.argument(1);
  if (key.value.isString() && withoutReference(guardType(call, cdataAt(call, 0)))->isFunctionPointer()) {
    if (const Builtin* method = findCallbackMethod(call.pinnedArgument(1).string))
      return call.giveConstant({Tag::Builtin, method});
  }
  const auto [place, member] = select(call);
  if (member.role == Member::Role::Constant) return call.giveConstant(Value::ofInteger(member.value));
  if (member.role == Member::Role::BitField) return giveScalar(call, member.type, loadBitField(place, member));
  giveValue(call, place);
}

void newIndex(Call& call) {
  const auto [place, member] = select(call);
  if (member.role == Member::Role::Field) return assign(call, place, call.argument(2));
  if (member.role == Member::Role::Constant || (place.qualifiers & kConst) != 0)
    call.fail("attempt to write to constant location");
  storeBitField(place, member, toScalar(call, member.type, call.argument(2)));
}

void callCdata(Call& call) {
  const Argument callee = cdataAt(call, 0);
  if (!call.isRecorded() && tryCallPlainly(call)) return;
  const Place place = placeOf(call, callee);
  if (place.type->kind == Kind::Type) return construct(call, guardNamedType(call, callee), 1);
  const std::optional<Address> address = addressIn(call, callee);
  if (!address || address->target->kind != Kind::Function) call.fail("'%s' is not callable", nameOf(place.type).text);
  callFunction(call, address->target, address->value);
}

bool hasFinalizer(Call& call, const Type* type) {
  Table* metatable = type->kind == Kind::Record ? type->bare->metatable : nullptr;
  return metatable != nullptr && !call.watchedField(metatable, registryOf(call.global()).gc_name).isNil();
}

constexpr Operation kOperations[] = {
    operation("cdata.__index", index),
    operation("cdata.__newindex", newIndex),
    operation("cdata.__call", callCdata),
};

}  // namespace

constinit const Operations kAccessMetamethods = kOperations;

Argument cdataAt(Call& call, int index) {
  const Argument argument = call.argument(index);
  if (!argument.value.isCdata()) call.failType(argument, "cdata");
  return argument;
}

// A store to a const struct is an error whatever the key.
bool hasPredefinedAccess(const Global* global, Metamethod event, const Cdata* object, const Value& key) {
  Type* type = withoutReference(typeOf(global, object));
  if (type->kind == Kind::Type) return key.isString() && constantOf(typeNamedBy(global, object), key.string);
  const Type* holder = holderOfMembers(type);
  if (event == Metamethod::NewIndex && (holder->qualifiers & kConst) != 0) return true;
  return key.isString() ? memberOf(holder, key.string).has_value() : hasElements(type) && isIndex(global, key);
}

void construct(Call& call, Type* type, int first) {
  std::optional<uint32_t> size = type->hasFixedSize() ? std::optional(type->size) : std::nullopt;
  if (type->extent == Extent::Variable) {
    const Term count = toIndex(call, call.argument(first++));
    if (!call.isConstant(count)) call.interpreter();
    size = sizeWith(type, static_cast<int64_t>(count.words[0]));
  }
  if (!size || type->kind == Kind::Type)
    call.fail("the size of '%s' is unknown, negative or too large", nameOf(type).text);
  const bool is_finalized = hasFinalizer(call, type);
  if (is_finalized) call.interpreter();
  const NewCdata made = newZeroedCdata(call, type, *size);
  initializeFromArguments(call, made.place, *size, first);
  if (is_finalized) finalizeByMetatype(call.interpreter());
  giveNew(call, made);
}

}  // namespace limb::vm::ffi
