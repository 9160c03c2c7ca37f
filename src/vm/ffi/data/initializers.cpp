// Conversions to arrays, structs, complex numbers and vectors. See conversions.h.
#include <algorithm>

#include "vm/ffi/data/conversions.h"
#include "vm/numeric/array/array.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

// A trace has a few nodes for each value of an initializer, so a longer one is left to the library.
constexpr int kMostRecordedValues = 64;

bool isSameAggregate(const Type* to, const Type* from) {
  if (to->kind != from->kind || !to->hasFixedSize() || to->size != from->size) return false;
  if (to->kind == Kind::Array && (from->qualifiers & ~to->qualifiers) != 0) return false;  // as for pointers
  return to->kind == Kind::Vector ||
         (to->kind == Kind::Array ? areCompatible(to->element, from->element) : to->bare == from->bare);
}

bool isByteArray(const Type* type) { return type->kind == Kind::Array && type->element->isByte(); }

// The values of a list in order, from a table or from the call's arguments.
class Values {
 public:
  Values(Call& call, int first_argument) : call_(call), next_(first_argument) {}
  // A table's list may start at 0.
  Values(Call& call, const Argument& table)
      : call_(call), table_(table), next_(call.field(table, Value::ofInteger(0)).value.isNil() ? 1 : 0) {}

  bool isTable() const { return table_.value.isTable(); }
  bool hasNext() { return isTable() ? !peek().value.isNil() : next_ < call_.argumentCount(); }
  Argument take() {
    const Argument value = peek();
    ++next_;
    return value;
  }
  Argument named(String* name) { return call_.field(table_, Value::ofObject(name)); }

 private:
  Argument peek() {
    return isTable() ? call_.field(table_, Value::ofInteger(next_)) : call_.argument(static_cast<int>(next_));
  }

  Call& call_;
  Argument table_ = {Value::nil(), 0};
  int64_t next_;
};

class Initializer {
 public:
  Initializer(Call& call, const Place& whole, int64_t limit) : call_(call), end_(whole.address.words[0] + limit) {}

  void write(const Place& place, const Argument& value) {
    Type* type = place.type;
    countValue();
    if (type->isScalar() || type->kind == Kind::Reference)
      return storeScalar(call_, place, toScalar(call_, type, value));
    if (value.value.isTable()) {
      Values values(call_, value);
      return writeList(place, values);
    }
    if (value.value.isString() && isByteArray(type)) return writeString(place, value);
    if (value.value.isCdata() && isSameAggregate(type, placeOf(call_, value).type))
      return copyValue(call_, place, placeOf(call_, value));
    if (type->kind == Kind::Complex) return writeComplex(place, value);
    if (type->kind == Kind::Vector) return writeVector(place, value);
    failConversion(call_, type, value);
  }

  void writeList(const Place& place, Values& values) {
    if (place.type->kind != Kind::Record) return writeElements(place, values);
    writeMembers(place, values, values.isTable() && !values.hasNext());
    if (!values.isTable() && values.hasNext()) failCount(place);
  }

 private:
  [[noreturn]] void failCount(const Place& place) {
    call_.fail("too many initializers for '%s'", nameOf(place.type).text);
  }

  void countValue() {
    if (++value_count_ > kMostRecordedValues) call_.interpreter();
  }

  int64_t sizeAt(const Place& place) const {
    return place.type->hasFixedSize() ? place.type->size : static_cast<int64_t>(end_ - place.address.words[0]);
  }

  // With its ending zero, if there is room.
  void writeString(const Place& place, const Argument& value) {
    const Term text = call_.payload(value);
    const Term length = load(kInt64, text + int64_t{offsetof(String, length)}, Region::Immutable);
    const Term size =
        place.type->size == 0 ? length + 1 : compute(Primitive::Min, length + 1, like(length, sizeAt(place)));
    call_.apply(Primitive::Copy, numeric::kNothing, {place.address, text + int64_t{sizeof(String)}, size},
                static_cast<int64_t>(Region::Foreign));
  }

  void writeComplex(const Place& place, const Argument& value) {
    Type* part = place.type->element;
    const bool is_complex = value.value.isCdata() && placeOf(call_, value).type->kind == Kind::Complex;
    const Term real = convertNumber(part, numberOrFail(place, value));
    Term imaginary = like(real, 0);
    if (is_complex) {
      const Place source = placeOf(call_, value);
      imaginary = convertNumber(part, loadScalar(call_, source.part(source.type->element, source.type->element->size)));
    }
    storeScalar(call_, place.part(part, 0), real);
    storeScalar(call_, place.part(part, part->size), imaginary);
  }

  // A vector of limb.simd gives its bits, and a number goes in every lane.
  void writeVector(const Place& place, const Argument& value) {
    const Format given = value.boxFormat();
    if (given.isVector() && !given.isMask() && static_cast<uint32_t>(given.byteCount()) == place.type->size)
      return store(place.address, call_.payload(value), place.region());
    const Term lane = convertNumber(place.type->element, numberOrFail(place, value));
    if (place.type->format != numeric::kNothing)
      return store(place.address, splat(place.type->format.lanes, lane), place.region());
    storeScalar(call_, place.part(place.type->element, 0), lane);
    repeatFirst(place, place.type->count);
  }

  Term numberOrFail(const Place& place, const Argument& value) {
    const std::optional<Term> number = value.value.tag > Tag::True ? numberIn(call_, value) : std::nullopt;
    if (!number) failConversion(call_, place.type, value);
    return *number;
  }

  void repeatFirst(const Place& place, int64_t count) {
    Type* element = place.type->element;
    const Place first = place.part(element, 0);
    for (int64_t index = 1; index < count && element->size != 0; ++index) {
      const size_t mark = call_.mark();
      countValue();
      copyValue(call_, place.part(element, index * element->size), first);
      call_.release(mark);
    }
  }

  // One value alone fills the array, unless it is in a table and the array has no fixed size.
  void writeElements(const Place& place, Values& values) {
    const Type* type = place.type;
    if (type->element == nullptr) call_.fail("the size of '%s' is unknown", nameOf(type).text);
    const int64_t room = type->hasFixedSize() ? type->count : sizeAt(place) / std::max(type->element->size, 1U);
    int64_t count = 0;
    for (; values.hasNext(); ++count) {
      if (count == room) failCount(place);
      const size_t mark = call_.mark();
      write(place.part(type->element, count * type->element->size), values.take());
      call_.release(mark);
    }
    if (count == 1 && type->kind != Kind::Complex && (type->hasFixedSize() || !values.isTable()))
      repeatFirst(place, room);
  }

  // Gives whether it has written any. A union takes only one.
  bool writeMembers(const Place& place, Values& values, bool is_by_name) {
    bool has_written = false;
    for (const Member& member : place.type->members) {
      if (has_written && place.type->is_union) break;
      if (member.role == Member::Role::Constant || (member.name == nullptr && !member.isAnonymous())) continue;
      if (!is_by_name && !values.hasNext()) break;
      const size_t mark = call_.mark();
      const Place part = place.part(member.type, member.offset);
      has_written |=
          member.isAnonymous() ? writeMembers(part, values, is_by_name) : writeMember(part, member, values, is_by_name);
      call_.release(mark);
    }
    return has_written;
  }

  bool writeMember(const Place& place, const Member& member, Values& values, bool is_by_name) {
    const Argument value = is_by_name ? values.named(member.name) : values.take();
    if (is_by_name && value.value.isNil()) return false;
    if (member.role == Member::Role::Field) {
      write(place, value);
    } else {
      countValue();
      storeBitField(place, member, toScalar(call_, member.type, value));
    }
    return true;
  }

  Call& call_;
  uint64_t end_;  // as an address in this run
  int value_count_ = 0;
};

// Whether one argument is the whole value, and not its first element or member.
bool isWhole(Call& call, const Type* type, const Argument& value) {
  if (!type->isAggregate() || value.value.isTable()) return true;
  if (value.value.isString()) return isByteArray(type);
  return value.value.isCdata() && isSameAggregate(type, placeOf(call, value).type);
}

}  // namespace

void initialize(Call& call, const Place& place, int64_t limit, const Argument& value) {
  Initializer(call, place, limit).write(place, value);
}

void initializeFromArguments(Call& call, const Place& place, int64_t limit, int first) {
  const int count = call.argumentCount() - first;
  if (count <= 0) return;
  if (count == 1 && isWhole(call, place.type, call.argument(first)))
    return initialize(call, place, limit, call.argument(first));
  if (place.type->kind < Kind::Complex) call.fail("too many initializers for '%s'", nameOf(place.type).text);
  Values values(call, first);
  Initializer(call, place, limit).writeList(place, values);
}

Place materialize(Call& call, Type* type, const Argument& value) {
  if (value.value.isCdata() && placeOf(call, value).type->bare == type->bare) return placeOf(call, value);
  const Place place = newZeroedCdata(call, type->bare, type->size).place;
  initialize(call, place, type->size, value);
  return place;
}

// A table is converted elsewhere first. Every check then comes before the first store, as a trace needs, and the table
// may hold parts of the old value.
void assign(Call& call, const Place& place, const Argument& value) {
  Type* type = place.type;
  if (type->kind == Kind::Reference) return assign(call, Place::at(type->element, loadScalar(call, place)), value);
  if (!type->isWritable() || (place.qualifiers & kConst) != 0 || place.is_immutable || type->kind == Kind::Function)
    call.fail("attempt to write to constant location");
  if (type->isScalar()) return storeScalar(call, place, toScalar(call, type, value));
  if (value.value.isTable() && type->hasFixedSize()) return copyValue(call, place, materialize(call, type, value));
  if (value.value.isTable()) call.interpreter();
  initialize(call, place, kMaxSize, value);
}

}  // namespace limb::vm::ffi
