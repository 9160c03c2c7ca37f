// See type_table.h.
#include "vm/ffi/types/type_table.h"

#include <algorithm>
#include <bit>
#include <new>

#include "lauxlib.h"
#include "vm/object/heap.h"

namespace limb::vm::ffi {
namespace {

using numeric::NumberKind;

constexpr size_t kChunkSize = 8192;

Format integerFormat(int bits, bool is_signed) {
  return {static_cast<uint16_t>(bits), is_signed ? NumberKind::Signed : NumberKind::Unsigned};
}

uint64_t hashOf(const Type& type) {
  uint64_t hash = 0;
  const auto mix = [&hash](uint64_t word) { hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 32); };
  mix(uint64_t{type.format.code()} << 32 | type.count << 4 | static_cast<uint8_t>(type.kind));
  mix(reinterpret_cast<uint64_t>(type.element));
  for (const Type* parameter : type.parameters) mix(parameter->id);
  return hash;
}

bool isSame(const Type& a, const Type& b) {
  return a.kind == b.kind && a.element == b.element && a.format == b.format && a.size == b.size &&
         a.alignment == b.alignment && a.count == b.count && a.extent == b.extent && a.is_boxed == b.is_boxed &&
         a.is_variadic == b.is_variadic && std::ranges::equal(a.parameters, b.parameters);
}

// Nothing that walks a type follows a pointer into a record, so a chain of those is not deep.
uint8_t depthOf(const Type& type) {
  if (type.element == nullptr) return 0;
  return 1 + (type.kind != Kind::Array && type.element->kind == Kind::Record ? 0 : type.element->depth);
}

void copyDefinition(Type& to, const Type& from) {
  to.format = from.format;
  to.size = from.size;
  to.alignment = to.own_alignment != 0 ? to.own_alignment : from.alignment;
  to.extent = from.extent;
  to.members = from.members;
  to.nested_member_count = from.nested_member_count;
  to.has_const_member = from.has_const_member;
  to.depth = from.depth;
  to.bytes = from.bytes;
  to.is_defined = true;
}

}  // namespace

void* TypeTable::allocate(lua_State* state, size_t size) {
  size = (size + 7) / 8 * 8;
  if (chunk_ == nullptr || size > chunk_->size - used_) {
    const size_t chunk_size = std::max(kChunkSize, sizeof(Chunk) + size);
    chunk_ = new (resizeBlock(state, nullptr, 0, chunk_size)) Chunk{chunk_, chunk_size};
    used_ = sizeof(Chunk);
  }
  used_ += size;
  return reinterpret_cast<char*>(chunk_) + used_ - size;
}

void TypeTable::release(Global* global) {
  while (Chunk* chunk = chunk_) {
    chunk_ = chunk->previous;
    freeBlock(global, chunk, chunk->size);
  }
}

Type* TypeTable::add(lua_State* state, const Type& model) {
  if (count_ == kMaxTypes)
    luaL_error(state, "too many C types (the limit is %d); use ffi.typeof once, and keep its result",
               static_cast<int>(kMaxTypes));
  Type**& page = pages_[count_ / kPageSize];
  if (page == nullptr) page = static_cast<Type**>(allocate(state, kPageSize * sizeof(Type*)));
  Type* type = new (allocate(state, sizeof(Type))) Type(model);
  type->id = count_++;
  type->bare = type;
  return page[type->id % kPageSize] = type;
}

Type* TypeTable::intern(lua_State* state, const Type& model) {
  Type*& bucket = buckets_[hashOf(model) % kBucketCount];
  for (Type* type = bucket; type != nullptr; type = type->next_in_bucket) {
    if (isSame(*type, model)) return type;
  }
  if (state == nullptr) return nullptr;
  auto* parameters = static_cast<Type**>(allocate(state, model.parameters.size_bytes()));
  std::ranges::copy(model.parameters, parameters);
  Type* type = add(state, model);
  type->parameters = {parameters, model.parameters.size()};
  type->depth = depthOf(model);
  type->bytes = classifyBytes(type);
  type->next_in_bucket = bucket;
  return bucket = type;
}

Type* TypeTable::integer(lua_State* state, int bits, bool is_signed) {
  const auto size = static_cast<uint32_t>(bits / 8);
  return intern(state, {.kind = Kind::Integer,
                        .format = integerFormat(bits, is_signed),
                        .size = size,
                        .alignment = std::min(size, 16U),
                        .is_boxed = bits > 64});
}

Type* TypeTable::bitPreciseInteger(lua_State* state, int bits, bool is_signed) {
  const uint32_t size = bits <= 64 ? std::bit_ceil(static_cast<uint32_t>(bits + 7) / 8) : support::wordsFor(bits) * 8;
  return intern(state, {.kind = Kind::Integer,
                        .format = integerFormat(bits, is_signed),
                        .size = size,
                        .alignment = std::min(size, 8U),
                        .is_boxed = true});
}

Type* TypeTable::floating(lua_State* state, int bits) {
  const uint32_t size = std::bit_ceil(static_cast<uint32_t>(bits) / 8);
  return intern(state, {Kind::Float, numeric::kFloat64.withBits(bits), size, size});
}

Type* TypeTable::complexOf(lua_State* state, Type* element) {
  return intern(state, {Kind::Complex, {}, 2 * element->size, element->alignment, element, 2});
}

Type* TypeTable::vectorOf(lua_State* state, Type* element, uint32_t size, bool reads_as_simd) {
  const uint32_t count = size / element->size;
  const bool has_format = count <= numeric::kMaxLanes && numeric::isVectorType(element->format.withLanes(count));
  const Format format = has_format ? element->format.withLanes(count) : numeric::kNothing;
  return intern(state, {Kind::Vector, format, size, size, element, count, Extent::Fixed, has_format && reads_as_simd});
}

Type* TypeTable::pointerTo(lua_State* state, Type* element, uint32_t size) {
  return element == nullptr ? nullptr : intern(state, {Kind::Pointer, {}, size, size, element});
}

Type* TypeTable::referenceTo(lua_State* state, Type* element) {
  if (element == nullptr) return nullptr;
  if (element->reference == nullptr)
    element->reference = intern(state, {Kind::Reference, {}, sizeof(void*), alignof(void*), element});
  return element->reference;
}

Type* TypeTable::arrayOf(lua_State* state, Type* element, Extent extent, uint32_t count) {
  if (element == nullptr) return nullptr;
  const uint32_t size = extent == Extent::Fixed ? count * element->size : kUnknownSize;
  Type model{Kind::Array, {}, size, element->alignment, element, count, extent};
  model.qualifiers = element->qualifiers;
  model.has_const_member = element->has_const_member;
  return intern(state, model);
}

Type* TypeTable::variant(lua_State* state, Type* bare, uint8_t qualifiers, uint32_t alignment) {
  for (Type* type = bare; type != nullptr; type = type->next_variant) {
    if (type->qualifiers == qualifiers && type->own_alignment == alignment) return type;
  }
  if (state == nullptr) return nullptr;
  Type* type = add(state, *bare);
  type->qualifiers = qualifiers;
  type->own_alignment = alignment;
  type->alignment = alignment != 0 ? alignment : bare->alignment;
  type->bare = bare;
  type->reference = nullptr;
  type->object = nullptr;
  return bare->next_variant = type;
}

Type* TypeTable::qualified(lua_State* state, Type* type, uint8_t more_qualifiers) {
  const uint8_t qualifiers = type->qualifiers | more_qualifiers;
  if (qualifiers == type->qualifiers || type->kind == Kind::Function || type->kind == Kind::Reference) return type;
  Type* bare = type->kind != Kind::Array
                   ? type->bare
                   : arrayOf(state, qualified(state, type->element, qualifiers), type->extent, type->count);
  return bare == nullptr ? nullptr : variant(state, bare, qualifiers, type->own_alignment);
}

Type* TypeTable::aligned(lua_State* state, Type* type, uint32_t alignment) {
  return variant(state, type->bare, type->qualifiers, alignment);
}

Type* TypeTable::declare(lua_State* state, Kind kind, bool is_union, String* tag) {
  Type model{kind};
  if (kind == Kind::Enumeration) model = {kind, numeric::kUint32, 4, 4};  // as one that is only named is used
  model.bytes = classifyBytes(&model);
  model.tag = tag;
  model.is_union = is_union;
  return add(state, model);
}

void TypeTable::define(Type* type, const Type& model) {
  Type complete = model;
  complete.bytes = classifyBytes(&model);
  for (; type != nullptr; type = type->next_variant) copyDefinition(*type, complete);
}

}  // namespace limb::vm::ffi
