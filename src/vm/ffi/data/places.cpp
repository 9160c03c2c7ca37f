// See places.h.
//
// Cdata has its header, then its size if that is variable, then any padding, and then its data.
#include "vm/ffi/data/places.h"

#include <algorithm>
#include <cstring>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/object/allocation.h"

namespace limb::vm::ffi {
namespace {

using numeric::kUint32;
using support::Word;

constexpr int64_t kSizeOffset = sizeof(Cdata);

// A recording stores nothing, so its new cdata reads as this.
alignas(16) constexpr Word kZeros[kMaxCellSize / sizeof(Word)] = {};

Format unsignedFormat(uint32_t bytes) { return kUint64.withBits(static_cast<int>(bytes) * 8); }

// Nothing can take the address of any other, so only an array or a struct has to be aligned.
uint32_t alignmentInCdata(const Type* type) { return type->isAggregate() ? std::max(type->alignment, 8U) : 8; }

// Zero where it depends on the cdata's address.
uint32_t fixedOffsetOf(const Registry& registry, const Type* type) {
  const uint32_t alignment = alignmentInCdata(type);
  if (alignment > (registry.aligns_to_16 ? 16 : 8)) return 0;
  return type->extent == Extent::Variable || alignment == 16 ? 16 : 8;
}

size_t objectSize(const Registry& registry, const Type* type, uint32_t size) {
  const size_t alignment = alignmentInCdata(type);
  const size_t offset = fixedOffsetOf(registry, type);
  const size_t unit = std::min<size_t>(alignment, 16);
  return ((offset != 0 ? offset : 8 + alignment) + std::max(size, 1U) + unit - 1) / unit * unit;
}

Place ownPlace(Type* type, const Term& address) { return {type, address, type->qualifiers, !type->isAggregate()}; }

Format storageOf(const Type* scalar) {
  if (scalar->kind == Kind::Float) return scalar->format;
  if (scalar->kind == Kind::Pointer && scalar->size == 4) return kUint32;
  return scalar->isInteger() ? scalar->format.withBits(static_cast<int>(scalar->size) * 8) : kInt64;
}

// A value's bytes as the scalars that they are made of. A trace moves a small value by these, so that a later load
// finds the store that it follows from, and cdata that is only a temporary is never made.
class Parts {
 public:
  struct Part {
    uint32_t offset;
    Format format;
  };

  Parts(const Type* type, uint32_t size) {
    if (type->extent != Extent::Variable) add(type, 0);
    coverUpTo(size);
  }
  bool areFew() const { return count_ <= kMostParts; }
  std::span<const Part> all() const { return {parts_, count_}; }

  static constexpr size_t kMostParts = 32;

 private:
  static constexpr uint32_t kMostElements = 16;

  void push(Format format) {
    if (count_ < kMostParts) parts_[count_] = {end_, format};
    ++count_;
    end_ += format.byteCount();
  }
  void coverUpTo(uint32_t offset) {
    while (end_ < offset && areFew()) push(unsignedFormat(std::min(offset - end_, 8U)));
  }
  void addAt(uint32_t offset, Format format) {
    coverUpTo(offset);
    if (end_ == offset) push(format);
  }
  void add(const Type* type, uint32_t offset) {
    if (!areFew() || !type->hasFixedSize() || type->size == 0 || offset < end_) return;
    if (type->kind == Kind::Record) {
      for (const Member& member : type->members) {
        if (member.role == Member::Role::Field) add(member.type, offset + member.offset);
        if (member.unit_size != 0) addAt(offset + member.offset, unsignedFormat(member.unit_size));
      }
    } else if (type->kind == Kind::Vector && type->format != numeric::kNothing) {
      addAt(offset, type->format);
    } else if (type->kind >= Kind::Complex && type->kind <= Kind::Array) {
      for (uint32_t index = 0; type->count <= kMostElements && index < type->count; ++index)
        add(type->element, offset + index * type->element->size);
    } else if (type->kind != Kind::Float || type->size <= 8) {
      addAt(offset, storageOf(type));
    }
  }

  Part parts_[kMostParts];
  size_t count_ = 0;
  uint32_t end_ = 0;
};

void clear(Call& call, const Place& place, uint32_t size) {
  if (!call.isRecorded()) return void(std::memset(reinterpret_cast<char*>(place.address.words[0]), 0, size));
  const Parts parts(place.type, size);
  if (!parts.areFew()) {
    call.apply(Primitive::Fill, numeric::kNothing,
               {place.address, call.constant(numeric::kUint8, 0), call.constant(kInt64, int64_t{size})},
               static_cast<int64_t>(Region::Foreign));
    return;
  }
  for (const auto& [offset, format] : parts.all())
    store(place.address + int64_t{offset}, call.constant(format, 0), place.region());
}

NewCdata recordNewCdata(Call& call, Type* type, uint32_t size) {
  const Registry& registry = registryOf(call.global());
  const size_t total = objectSize(registry, type, size);
  if (total > kMaxCellSize) call.interpreter();
  const Term object = call.input(kInt64, reinterpret_cast<Word>(kZeros), call.tracer()->allocate(total));
  const int64_t alignment = alignmentInCdata(type);
  const uint32_t fixed = fixedOffsetOf(registry, type);
  const Term offset = fixed != 0 ? like(object, int64_t{fixed}) : ((object + (15 + alignment)) & -alignment) - object;
  store(object, offset << 16 | (int64_t{type->id} << 32 | static_cast<int64_t>(Tag::Cdata)), Region::Immutable);
  if (type->extent == Extent::Variable) store(object + kSizeOffset, like(object, int64_t{size}), Region::Immutable);
  return {object, ownPlace(type, object + offset)};
}

NewCdata newCdataOfSize(Call& call, Type* type, uint32_t size) {
  if (call.isRecorded()) return recordNewCdata(call, type, size);
  lua_State* state = call.interpreter();
  ensureStack(state, 1);
  const Cdata* cdata = allocateCdata(state, type, size);
  pushWithBarrier(state, Value::ofObject(cdata));
  return {call.word(kInt64, reinterpret_cast<Word>(cdata)),
          ownPlace(type, call.word(kInt64, reinterpret_cast<Word>(cdata->data())))};
}

char* addressForLongDouble(Call& call, const Place& place) {
  call.interpreter();
  if (place.type->format != kLongDouble) call.fail("cannot convert '%s'", nameOf(place.type).text);
  return reinterpret_cast<char*>(place.address.words[0]);
}

}  // namespace

Type* typeNamedBy(const Global* global, const Cdata* cdata) {
  Type* type = typeOf(global, cdata);
  return type->kind == Kind::Type ? registryOf(global).types[*reinterpret_cast<const uint32_t*>(cdata->data())] : type;
}

void assume(Type* type) {
  for (; type != nullptr; type = type->kind == Kind::Function ? nullptr : type->element) type->bare->is_assumed = true;
}

Type* guardType(Call& call, const Argument& cdata) {
  Type* type = typeOf(call.global(), cdata.value.cdata);
  if (!call.isRecorded()) return type;
  const Term id = load(kUint32, call.payload(cdata) + int64_t{offsetof(Cdata, type_id)}, Region::Immutable);
  call.branch(equals(id, int64_t{type->id}));
  assume(type);
  return type;
}

Type* guardNamedType(Call& call, const Argument& cdata) {
  Type* named = typeNamedBy(call.global(), cdata.value.cdata);
  if (!call.isRecorded() || guardType(call, cdata)->kind != Kind::Type) return named;
  call.branch(equals(load(kUint32, placeOf(call, cdata).address, Region::Immutable), int64_t{named->id}));
  assume(named);
  return named;
}

Place placeOf(Call& call, const Argument& cdata) {
  Type* type = guardType(call, cdata);
  const Term object = call.payload(cdata);
  const bool is_fixed = !call.isRecorded() || fixedOffsetOf(registryOf(call.global()), type) != 0;
  const Term offset =
      is_fixed ? like(object, int64_t{cdata.value.cdata->offset})
               : convert(kInt64, load(unsignedFormat(2), object + int64_t{offsetof(Cdata, offset)}, Region::Immutable));
  if (type->kind != Kind::Reference) return ownPlace(type, object + offset);
  return Place::at(type->element, load(kInt64, object + offset, Region::Immutable));
}

Term sizeOfVariable(Call& call, const Argument& cdata) {
  return load(kInt64, call.payload(cdata) + kSizeOffset, Region::Immutable);
}

Format formatOf(const Type* scalar) {
  if (!scalar->isNumber()) return kInt64;
  return scalar->kind == Kind::Float && scalar->size > 8 ? numeric::kFloat64 : scalar->format;
}

Term loadScalar(Call& call, const Place& place) {
  const Type* type = place.type;
  if (type->kind == Kind::Float && type->size > 8) {
    long double value = 0;
    std::memcpy(&value, addressForLongDouble(call, place), sizeof value);
    return call.constant(numeric::kFloat64, static_cast<double>(value));
  }
  const Term stored = load(storageOf(type), place.address, place.region());
  return type->kind == Kind::Boolean ? differs(stored, 0) : convert(formatOf(type), stored);
}

void storeScalar(Call& call, const Place& place, const Term& value) {
  const Type* type = place.type;
  if (type->kind != Kind::Float || type->size <= 8)
    return store(place.address, convert(storageOf(type), value), place.region());
  const long double wide = numeric::decodeFloat(value.format, value.words[0]);
  std::memcpy(addressForLongDouble(call, place), &wide, kLongDouble.byteCount());
}

Term loadBitField(const Place& unit, const Member& member) {
  const Format format = member.type->format;
  const Term bits = load(unsignedFormat(member.unit_size), unit.address, unit.region());
  const Term word =
      convert(kUint64, convert(unsignedFormat(std::max<uint32_t>(member.unit_size, 8)), bits) >> member.bit_offset);
  const int unused = 64 - member.bit_count;
  const Term value = format.isSigned() ? bitcast(kInt64, word << unused) >> unused
                                       : word & static_cast<int64_t>(support::lowMask(member.bit_count));
  return convert(format, value);
}

void storeBitField(const Place& unit, const Member& member, const Term& value) {
  const Format stored = unsignedFormat(member.unit_size);
  const Format working = unsignedFormat(std::max<uint32_t>(member.unit_size, 8));
  const Term mask =
      convert(working, value.machine->constant(kUint64, static_cast<int64_t>(support::lowMask(member.bit_count))))
      << member.bit_offset;
  const Term kept = convert(working, load(stored, unit.address, unit.region())) & ~mask;
  store(unit.address, convert(stored, kept | (convert(working, value) << member.bit_offset & mask)), unit.region());
}

// All is loaded before anything is stored, since the two may overlap.
void copyValue(Call& call, const Place& to, const Place& from) {
  const uint32_t size = to.type->size;
  if (!call.isRecorded())
    return void(std::memmove(reinterpret_cast<char*>(to.address.words[0]),
                             reinterpret_cast<char*>(from.address.words[0]), size));
  const Parts parts(to.type, size);
  if (!parts.areFew()) {
    if (to.is_immutable) call.interpreter();
    call.apply(Primitive::Copy, numeric::kNothing, {to.address, from.address, call.constant(kInt64, int64_t{size})},
               static_cast<int64_t>(Region::Foreign));
    return;
  }
  Term values[Parts::kMostParts];
  Term* value = values;
  for (const auto& [offset, format] : parts.all())
    *value++ = load(format, from.address + int64_t{offset}, from.region());
  value = values;
  for (const Parts::Part& part : parts.all()) store(to.address + int64_t{part.offset}, *value++, to.region());
}

Term loadEightbyte(Call& call, const Place& place, uint32_t index) {
  const uint32_t start = index * 8;
  const uint32_t end = std::min(start + 8, place.type->size);
  const auto load_range = [&](uint32_t first, Format format) {
    return convert(kInt64, bitcast(unsignedFormat(format.byteCount()),
                                   load(format, place.address + int64_t{first}, place.region())));
  };
  if (!call.isRecorded()) return load_range(start, unsignedFormat(end - start));
  const Parts parts(place.type, place.type->size);
  if (!parts.areFew()) return load_range(start, unsignedFormat(end - start));
  Term word = call.constant(kInt64, 0);
  for (const auto& [offset, format] : parts.all()) {
    const uint32_t first = std::max(offset, start);
    const uint32_t last = std::min(offset + format.byteCount(), end);
    if (first >= last) continue;
    const bool is_whole = last - first == static_cast<uint32_t>(format.byteCount());
    word = word | load_range(first, is_whole ? format : unsignedFormat(last - first))
                      << static_cast<int>(first - start) * 8;
  }
  return word;
}

Cdata* allocateCdata(lua_State* state, const Type* type, uint32_t size) {
  const Registry& registry = registryOf(state->global);
  const size_t total = objectSize(registry, type, size);
  auto* cdata = allocateOrRaise(state, [=] { return tryNewObject<Cdata>(state->global, Tag::Cdata, total); });
  const auto address = reinterpret_cast<uintptr_t>(cdata);
  const uintptr_t alignment = alignmentInCdata(type);
  const uint32_t fixed = fixedOffsetOf(registry, type);
  cdata->offset = fixed != 0 ? fixed : ((address + 15 + alignment) & -alignment) - address;
  cdata->type_id = type->id;
  if (type->extent == Extent::Variable) *reinterpret_cast<uint64_t*>(address + kSizeOffset) = size;
  return cdata;
}

NewCdata newCdata(Call& call, Type* type) {
  return newCdataOfSize(call, type, type->kind == Kind::Function ? sizeof(void*) : type->size);
}

NewCdata newZeroedCdata(Call& call, Type* type, uint32_t size) {
  const NewCdata made = newCdataOfSize(call, type, size);
  clear(call, made.place, size);
  return made;
}

void giveNew(Call& call, const NewCdata& made) { call.isRecorded() ? call.giveCdata(made.object) : call.gavePushed(); }

void dropNew(Call& call) {
  if (!call.isRecorded()) --call.interpreter()->top;
}

void giveInCdata(Call& call, Type* scalar, const Term& value) {
  const NewCdata made = newCdata(call, scalar);
  storeScalar(call, made.place, value);
  giveNew(call, made);
}

void giveScalar(Call& call, Type* type, const Term& value) {
  if (type->kind == Kind::Boolean) return call.giveBoolean(value);
  if (type->is_boxed) return call.giveBox(value);
  const bool is_lua_integer = type->kind == Kind::Integer && (type->size < 8 || !call.global()->foreign.is_like_luajit);
  if (is_lua_integer || type->kind == Kind::Float) return call.giveNumber(value);
  giveInCdata(call, type->bare, value);
}

void giveValue(Call& call, const Place& place) {
  if (!place.type->isAggregate()) return giveCopy(call, place);
  const auto make = [&](TypeTable& types, lua_State* state) {
    return types.referenceTo(state, types.qualified(state, place.type, place.qualifiers));
  };
  giveInCdata(call, derive(call, make), place.address);
}

void giveCopy(Call& call, const Place& place) {
  Type* type = place.type;
  if (type->kind == Kind::Reference) return giveValue(call, Place::at(type->element, loadScalar(call, place)));
  if (type->kind == Kind::Function) return giveScalar(call, type, place.address);
  if (type->isScalar()) return giveScalar(call, type, loadScalar(call, place));
  if (type->is_boxed) return call.giveBox(load(type->format, place.address, place.region()));
  if (!type->hasFixedSize()) call.fail("the size of '%s' is unknown", nameOf(type).text);
  const NewCdata made = newCdata(call, type->bare);
  copyValue(call, made.place, place);
  giveNew(call, made);
}

}  // namespace limb::vm::ffi
