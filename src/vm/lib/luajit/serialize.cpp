// The format in which `string.buffer` encodes values, as LuaJIT documents it.
//
// A value is a code and what follows from it. Numbers are little-endian, and a count takes one, two or five bytes.
#include <cmath>
#include <cstring>

#include "vm/ffi/data/places.h"
#include "vm/lib/luajit/luajit.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

using ffi::ByteBuffer;

// clang-format off
enum Code : uint32_t {
  kNil, kFalse, kTrue, kNull, kShortPointer, kPointer, kInteger, kDouble,
  kTable,  // plus kHasEntries, and kHasItemsFromZero or kHasItemsFromOne
  kWithMetatable = 0x0e, kKnownString, kInt64, kUint64, kComplex,
  kString = 0x20,  // plus its length
};
// clang-format on
constexpr uint32_t kHasEntries = 1;
constexpr uint32_t kHasItemsFromZero = 2;
constexpr uint32_t kHasItemsFromOne = 4;

constexpr uint32_t kFirstTwoByteCount = 0xe0;
constexpr uint32_t kFirstFiveByteCount = 0x1fe0;
constexpr uint8_t kFiveByteMark = 0xff;
constexpr int kDeepest = 100;
constexpr int kSlotsPerLevel = 6;

// The format's integers have 32 bits. Larger ones go as doubles while those are exact, so such doubles come back as
// integers.
bool standsForInteger(double number) {
  return std::fabs(number) <= 0x1p53 && (number < INT32_MIN || number > INT32_MAX) && number == std::floor(number);
}

// A dictionary maps each member to its number, and that to the member. Nil if there is none, or it lacks the key.
Value lookUp(Userdata* buffer, ByteBuffer::UserValue which, const Value& key) {
  const Value& dictionary = buffer->userValues()[which];
  return dictionary.isTable() ? rawGet(dictionary.table, key) : Value::nil();
}

// It runs neither Lua nor a finalizer, so no table changes under it.
class Encoder {
 public:
  Encoder(lua_State* state, Userdata* buffer) : state_(state), buffer_(buffer) {}

  void value(const Value& any, int depth) {
    switch (any.tag) {
      case Tag::Nil: return count(kNil);
      case Tag::False: return count(kFalse);
      case Tag::True: return count(kTrue);
      case Tag::Integer: return integer(any.integer);
      case Tag::Float: return coded(kDouble, &any.number, sizeof any.number);
      case Tag::LightUserdata: return any.bits == 0 ? count(kNull) : coded(kPointer, &any.bits, sizeof any.bits);
      case Tag::ShortString:
      case Tag::LongString: return coded(kString + any.string->length, any.string->data(), any.string->length);
      case Tag::Table: return table(any.table, depth);
      case Tag::Cdata: return cdata(any.cdata);
      default: luaL_error(state_, "cannot serialize a %s value", typeName(typeOf(any.tag)));
    }
  }

 private:
  void bytes(const void* data, size_t size) {
    if (size != 0) std::memcpy(reserveBytes(state_, buffer_, size), data, size);
    bytesOf(buffer_).end += size;
  }

  void count(uint64_t number) {
    if (number > UINT32_MAX) luaL_error(state_, "too large to serialize");
    const uint64_t past = number - kFirstTwoByteCount;
    const uint64_t word = number < kFirstTwoByteCount    ? number
                          : number < kFirstFiveByteCount ? (kFirstTwoByteCount | past >> 8 | (past & 0xff) << 8)
                                                         : (kFiveByteMark | number << 8);
    bytes(&word, number < kFirstTwoByteCount ? 1 : number < kFirstFiveByteCount ? 2 : 5);
  }

  void coded(uint64_t code, const void* data, size_t size) {
    count(code);
    bytes(data, size);
  }

  void integer(int64_t number) {
    if (number == static_cast<int32_t>(number)) return coded(kInteger, &number, sizeof(int32_t));
    const auto rounded = static_cast<double>(number);
    const bool is_exact = standsForInteger(rounded) && static_cast<int64_t>(rounded) == number;
    is_exact ? coded(kDouble, &rounded, sizeof rounded) : coded(kInt64, &number, sizeof number);
  }

  void cdata(const Cdata* object) {
    const ffi::Registry& registry = ffi::registryOf(state_->global);
    const ffi::Type* type = ffi::typeOf(state_->global, object)->bare;
    if (type != registry.int64_type && type != registry.uint64_type && type != registry.complex_type)
      luaL_error(state_, "cannot serialize a '%s'", nameOf(type).text);
    coded(type == registry.complex_type ? kComplex
          : type == registry.int64_type ? kInt64
                                        : kUint64,
          object->data(), type->size);
  }

  bool tryKnown(Code code, ByteBuffer::UserValue which, const Value& member) {
    const Value number = lookUp(buffer_, which, member);
    if (!number.isInteger()) return false;
    count(code);
    count(number.bits - 1);
    return true;
  }

  void table(const Table* source, int depth) {
    if (depth == kDeepest) luaL_error(state_, "too deep to serialize");
    raiseIfStopped(state_);  // tables that are shared can take exponential time
    if (const Table* metatable = metatableOf(source))
      tryKnown(kWithMetatable, ByteBuffer::kMetatables, Value::ofObject(metatable));
    Value pair[2];
    uint64_t entries = 0;
    for (uint64_t position = kFieldPositions; (position = nextEntry(source, position, pair)) != 0;) ++entries;
    count(kTable + (entries != 0 ? kHasEntries : 0) + (source->length != 0 ? kHasItemsFromOne : 0));
    if (source->length != 0) count(uint64_t{source->length} + 1);
    if (entries != 0) count(entries);
    for (uint32_t index = 0; index < source->length; ++index) value(elementAt(source, index), depth + 1);
    for (uint64_t position = kFieldPositions; (position = nextEntry(source, position, pair)) != 0;) {
      if (!pair[0].isString() || !tryKnown(kKnownString, ByteBuffer::kStrings, pair[0])) value(pair[0], depth + 1);
      value(pair[1], depth + 1);
    }
  }

  lua_State* state_;
  Userdata* buffer_;
};

// It runs no finalizer either, so the bytes stay where they are. They are consumed only once all is well.
class Decoder {
 public:
  Decoder(lua_State* state, Userdata* buffer)
      : state_(state), buffer_(buffer), rest_(bytesOf(buffer).first, bytesOf(buffer).size()) {}

  void run() {
    pushValue(0);
    bytesOf(buffer_).first = bytesOf(buffer_).end - rest_.size();
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) luaL_error(state_, "unexpected end of buffer");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename Number>
  Number read() {
    Number number;
    std::memcpy(&number, take(sizeof number).data(), sizeof number);
    return number;
  }

  uint32_t count() {
    const uint32_t first = read<uint8_t>();
    if (first == kFiveByteMark) return read<uint32_t>();
    return first < kFirstTwoByteCount ? first
                                      : kFirstTwoByteCount + ((first - kFirstTwoByteCount) << 8 | read<uint8_t>());
  }

  Value known(ByteBuffer::UserValue which) {
    const int64_t number = int64_t{count()} + 1;
    const Value member = lookUp(buffer_, which, Value::ofInteger(number));
    if (member.isFalsy()) luaL_error(state_, "cannot deserialize dictionary index %I", lua_Integer{number});
    return member;
  }

  Value cdata(const ffi::Type* type) {
    const std::string_view bytes = take(type->size);
    const Cdata* object = ffi::allocateCdata(state_, type, type->size);
    bytes.copy(object->data(), bytes.size());
    return Value::ofObject(object);
  }

  Value scalar(uint32_t code) {
    const ffi::Registry& registry = ffi::registryOf(state_->global);
    if (code >= kString) return Value::ofObject(newString(state_, take(code - kString)));
    switch (code) {
      case kNil: return Value::nil();
      case kFalse:
      case kTrue: return Value::ofBoolean(code == kTrue);
      case kNull: return {Tag::LightUserdata, uint64_t{0}};
      case kShortPointer: return {Tag::LightUserdata, uint64_t{read<uint32_t>()}};
      case kPointer: return {Tag::LightUserdata, read<uint64_t>()};
      case kInteger: return Value::ofInteger(read<int32_t>());
      case kKnownString: return known(ByteBuffer::kStrings);
      case kInt64: return cdata(registry.int64_type);
      case kUint64: return cdata(registry.uint64_type);
      case kComplex: return cdata(registry.complex_type);
      default: break;
    }
    if (code != kDouble) luaL_error(state_, "cannot deserialize tag %d", static_cast<int>(code));
    const auto number = read<double>();
    return standsForInteger(number) ? Value::ofInteger(static_cast<int64_t>(number)) : Value::ofFloat(number);
  }

  void pushValue(int depth) {
    uint32_t code = count();
    const Value metatable = code == kWithMetatable ? known(ByteBuffer::kMetatables) : Value::nil();
    if (code == kWithMetatable) code = count();
    if (code < kTable || code >= kWithMetatable) {
      if (!metatable.isNil()) luaL_error(state_, "cannot deserialize tag %d with a metatable", static_cast<int>(code));
      return pushWithBarrier(state_, scalar(code));
    }
    pushTable(code - kTable, depth);
    if (metatable.isTable()) setMetatable(state_, state_->top[-1].table, metatable.table);
  }

  // It grows as values are read, so a false count takes no memory.
  void pushTable(uint32_t parts, int depth) {
    if (depth == kDeepest) luaL_error(state_, "too deep to serialize");
    ensureStack(state_, kSlotsPerLevel);
    const uint32_t item_end = parts >= kHasItemsFromZero ? count() : 0;
    const uint32_t entries = (parts & kHasEntries) != 0 ? count() : 0;
    Table* table = newTable(state_);
    pushWithBarrier(state_, Value::ofObject(table));
    for (uint32_t key = parts >= kHasItemsFromOne ? 1 : 0; key < item_end; ++key) {
      pushValue(depth + 1);
      setInteger(state_, table, key, state_->top[-1]);
      --state_->top;
    }
    for (uint32_t index = 0; index < entries; ++index) {
      pushValue(depth + 1);
      if (!rawGet(table, state_->top[-1]).isNil()) luaL_error(state_, "duplicate table key");
      pushValue(depth + 1);
      rawSet(state_, table, state_->top[-2], state_->top[-1]);
      state_->top -= 2;
    }
  }

  lua_State* state_;
  Userdata* buffer_;
  std::string_view rest_;
};

// A member that is false keeps a place free.
void setDictionary(lua_State* state, int options, const char* name, int member_type, ByteBuffer::UserValue which) {
  const int buffer = lua_gettop(state);
  if (lua_getfield(state, options, name) == LUA_TNIL) return lua_settop(state, buffer);
  luaL_argcheck(state, lua_istable(state, -1), options, "its dictionaries must be tables");
  lua_newtable(state);
  for (lua_Integer number = 1; lua_rawgeti(state, buffer + 1, number) != LUA_TNIL;
       ++number, lua_settop(state, buffer + 2)) {
    if (lua_toboolean(state, -1) == 0) continue;
    if (lua_type(state, -1) != member_type)
      luaL_error(state, "member %I of '%s' is not a %s", number, name, lua_typename(state, member_type));
    lua_pushvalue(state, -1);
    lua_rawseti(state, buffer + 2, number);
    lua_pushinteger(state, number);
    lua_rawset(state, buffer + 2);
  }
  lua_pop(state, 1);
  lua_setiuservalue(state, buffer, which + 1);
  lua_settop(state, buffer);
}

}  // namespace

void setDictionaries(lua_State* state, int options) {
  luaL_checktype(state, options, LUA_TTABLE);
  setDictionary(state, options, "dict", LUA_TSTRING, ByteBuffer::kStrings);
  setDictionary(state, options, "metatable", LUA_TTABLE, ByteBuffer::kMetatables);
}

void encodeValue(lua_State* state, Userdata* buffer, int index) {
  Encoder(state, buffer).value(*slotAt(state, index), 0);
}

void decodeValue(lua_State* state, Userdata* buffer) { Decoder(state, buffer).run(); }

}  // namespace limb::vm
