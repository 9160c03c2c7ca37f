// A Lua value: eight bytes of payload and a one-byte tag, in a 16-byte slot.
//
// That leaves seven spare bytes, which belong to whoever owns the slot: a call frame keeps its call word there, and a
// dictionary its hash chain. So assignment copies the payload and the tag, and nothing else.
#pragma once

#include <cstddef>
#include <cstdint>

struct lua_State;

namespace limb::vm {

struct Object;
struct String;
struct Table;
struct LuaClosure;
struct CClosure;
struct Userdata;
struct Box;
struct Cdata;
struct Builtin;

using CFunction = int (*)(lua_State*);

// The order carries three facts: false values come first, heap objects start at ShortString, and tags that are equal
// by contents, not by payload, are Float, LongString, WideInteger and Vector.
enum class Tag : uint8_t {
  Nil,
  False,
  True,
  Integer,
  Float,
  LightUserdata,
  LightFunction,  // a bare lua_CFunction
  Builtin,        // a library function, described by a static Builtin
  ShortString,
  LongString,
  Table,
  LuaClosure,
  CClosure,
  Userdata,
  Thread,
  Cdata,
  WideInteger,  // a Box
  Vector,       // a Box; masks too
  // Heap objects that scripts never see.
  Prototype,
  Upvalue,
  Shape,
  Storage,
};

// Set in the tag of a field, an element, an entry or a closed upvalue whose box is *exclusive*: nothing else points to
// it, so compiled code may overwrite it. Whatever else copies the value out calls `share` first. As a signed byte such
// a tag is below Nil, so a fast path's test for nil catches it at no cost.
constexpr uint8_t kExclusiveBit = 0x80;

constexpr bool isCollectable(Tag tag) { return tag >= Tag::ShortString; }

struct Value {
  union {
    uint64_t bits;  // unspecified for nil and the booleans
    int64_t integer;
    double number;
    void* pointer;
    CFunction function;
    const Builtin* builtin;
    Object* object;
    String* string;
    Table* table;
    LuaClosure* closure;
    CClosure* c_closure;
    Userdata* userdata;
    lua_State* thread;
    Box* box;
    Cdata* cdata;
  };
  union {
    struct {
      Tag tag;
      uint8_t spare[7];
    };
    uint64_t tag_word;  // a new value is returned as two words, and reading one that was written as a byte stalls
  };

  Value() = default;
  Value(const Value&) = default;
  Value(Tag value_tag, uint64_t payload) : bits(payload), tag_word(static_cast<uint64_t>(value_tag)) {}
  Value(Tag value_tag, const void* address) : Value(value_tag, reinterpret_cast<uint64_t>(address)) {}

  Value& operator=(const Value& other) {  // NOLINT(bugprone-unhandled-self-assignment): copies two scalars
    bits = other.bits;
    tag = other.tag;
    return *this;
  }

  static Value nil() { return {Tag::Nil, uint64_t{0}}; }
  static Value ofBoolean(bool truth) { return {truth ? Tag::True : Tag::False, uint64_t{0}}; }
  static Value ofInteger(int64_t value) { return {Tag::Integer, static_cast<uint64_t>(value)}; }
  static Value ofFloat(double value) { return {Tag::Float, __builtin_bit_cast(uint64_t, value)}; }
  static inline Value ofObject(const Object* object);

  bool isNil() const { return tag == Tag::Nil; }
  bool isExclusive() const { return static_cast<int8_t>(tag) < 0; }
  bool isNilOrExclusive() const { return static_cast<int8_t>(tag) <= 0; }
  Tag sharedTag() const { return static_cast<Tag>(static_cast<uint8_t>(tag) & ~kExclusiveBit); }
  bool isFalsy() const { return tag <= Tag::False; }
  bool isInteger() const { return tag == Tag::Integer; }
  bool isFloat() const { return tag == Tag::Float; }
  bool isNumber() const { return isInteger() || isFloat(); }
  bool isString() const { return tag == Tag::ShortString || tag == Tag::LongString; }
  bool isTable() const { return tag == Tag::Table; }
  bool isCdata() const { return tag == Tag::Cdata; }
  bool isBox() const { return tag == Tag::WideInteger || tag == Tag::Vector; }
  bool isCollectable() const { return vm::isCollectable(tag); }
  bool isFunction() const {
    return tag == Tag::LuaClosure || tag == Tag::Builtin || tag == Tag::CClosure || tag == Tag::LightFunction;
  }
};
static_assert(sizeof(Value) == 16);

// Makes the value at a place safe to copy, and gives the place. No script can see the change, so readers may make it.
template <typename MaybeConstValue>
inline MaybeConstValue* share(MaybeConstValue* place) {
  if (place->isExclusive()) [[unlikely]]
    const_cast<Value*>(place)->tag = place->sharedTag();
  return place;
}

// The start of every heap object. Each kind packs its own fields into the rest of the first eight bytes.
struct Object {
  Tag kind;
  uint8_t mark;  // the collector's; zero in a new object
};

inline Value Value::ofObject(const Object* object) { return {object->kind, object}; }

}  // namespace limb::vm
