// A C type. There is one object for each, so types are equal exactly when their addresses are. They last as long as the
// state, and change only when a struct, union or enum that was merely named gets its definition or its metatable.
#pragma once

#include <optional>
#include <span>

#include "support/calling_convention.h"
#include "vm/numeric/machine/format.h"
#include "vm/object/cdata.h"

namespace limb::vm::ffi {

using numeric::Format;

constexpr uint32_t kMaxTypes = 65536;
constexpr uint32_t kMaxMembers = 65536;  // of a struct, with those of its anonymous members
constexpr int kMaxDepth = 100;           // of types within types, and of brackets in a declaration
constexpr int64_t kMaxSize = INT32_MAX;
constexpr uint32_t kMaxAlignment = 32768;
constexpr uint32_t kUnknownSize = UINT32_MAX;

// The order carries two facts: numbers go from Boolean to Float, and scalars from Boolean to Function.
enum class Kind : uint8_t {
  Void,
  Boolean,
  Integer,
  Enumeration,
  Float,
  Pointer,
  Function,  // cdata of this type holds the function's address
  Reference,
  Complex,
  Vector,
  Array,
  Record,  // a struct or a union
  Type,    // of what ffi.typeof gives, which holds the id of another
};

enum Qualifier : uint8_t { kConst = 1, kVolatile = 2 };

// Of an array: `[3]`, `[]` or `[?]`. A struct that ends in the last kind is Variable too.
enum class Extent : uint8_t { Fixed, Unsized, Variable };

constexpr Format kLongDouble{80, numeric::NumberKind::Float};

struct Type;

struct Member {
  enum class Role : uint8_t { Field, BitField, Constant };

  String* name;  // null for an anonymous struct or union, and for a bit-field that only pads
  Type* type;
  Role role = Role::Field;
  // Adjacent bit-fields share a unit, which starts at `offset` and is read and written whole.
  uint8_t unit_size = 0;
  uint8_t bit_offset = 0;
  uint8_t bit_count = 0;
  uint32_t offset = 0;
  int64_t value = 0;  // of a constant

  bool isAnonymous() const { return name == nullptr && role == Role::Field; }
};

// What the calling convention needs to know of a type of up to 16 bytes. Each mask has a bit for each byte.
struct ByteClasses {
  uint16_t integer = 0;
  uint16_t vector = 0;        // floats too
  uint16_t upper_vector = 0;  // the second half of a register
  uint16_t x87 = 0;
  uint16_t good_offsets = UINT16_MAX;  // where the value can start and still go in registers
};

struct Type {
  Kind kind;
  Format format = {};  // of a number, or of the value that a vector reads as
  uint32_t size = kUnknownSize;
  uint32_t alignment = 1;
  Type* element = nullptr;  // what it points to, holds or returns
  uint32_t count = 0;       // of elements
  Extent extent = Extent::Fixed;
  bool is_boxed = false;  // it reads as a value of limb.int or limb.simd
  bool is_variadic = false;
  std::span<Type* const> parameters = {};

  // A *variant* is a copy of its bare type with qualifiers, or with an alignment of its own.
  uint32_t id = 0;
  uint8_t qualifiers = 0;  // an array has its elements'
  uint32_t own_alignment = 0;
  Type* bare = nullptr;
  Type* next_variant = nullptr;

  String* tag = nullptr;
  std::span<const Member> members = {};
  uint32_t nested_member_count = 0;
  bool is_union = false;
  bool is_defined = false;
  bool has_const_member = false;
  uint8_t depth = 0;
  ByteClasses bytes = {};

  Type* reference = nullptr;  // the type of a reference to it, once there is one
  Cdata* object = nullptr;    // what ffi.typeof gives, once it has
  // Only those of the bare type count.
  Table* metatable = nullptr;
  bool is_assumed = false;  // compiled code may rely on what it lacks
  Type* next_in_bucket = nullptr;

  bool isNumber() const { return kind >= Kind::Boolean && kind <= Kind::Float; }
  bool isInteger() const { return kind >= Kind::Boolean && kind <= Kind::Enumeration; }
  bool isScalar() const { return kind >= Kind::Boolean && kind <= Kind::Function; }
  bool isAggregate() const { return kind == Kind::Array || kind == Kind::Record; }
  bool isByte() const { return kind == Kind::Integer && size == 1; }
  bool isFunctionPointer() const { return kind == Kind::Pointer && element->kind == Kind::Function; }
  bool hasFixedSize() const { return size != kUnknownSize && extent == Extent::Fixed; }
  bool isWritable() const { return (qualifiers & kConst) == 0 && !has_const_member; }
};

// A member that may be inside anonymous ones. Its offset is from the start of the whole.
struct FoundMember : Member {
  uint8_t qualifiers;  // of those anonymous members
};
std::optional<FoundMember> findMember(const Type* type, const String* name);

// For a type whose extent is Variable: the element of its array, and its size with so many, if that is within the
// limit.
const Type* variableElementOf(const Type* type);
std::optional<uint32_t> sizeWith(const Type* type, int64_t count);

// Whether a pointer to `from` converts to a pointer to `to`, qualifiers aside.
bool areCompatible(const Type* to, const Type* from);

// As C spells it. A long one is cut short.
struct TypeName {
  char text[200];
};
TypeName nameOf(const Type* type);

ByteClasses classifyBytes(const Type* type);  // from those of its parts
support::Passing passingOf(const Type* type);
bool returnsInX87(const Type* type);

}  // namespace limb::vm::ffi
