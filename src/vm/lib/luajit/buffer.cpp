// LuaJIT's `string.buffer`: a queue of bytes, which is written at its end and read from its start.
//
// What works on strings is a fast form, which compiled code calls with no frame. What works on pointers is an operation
// of the FFI, which it does inline.
#include <algorithm>
#include <cstring>
#include <utility>

#include "vm/ffi/data/operations.h"
#include "vm/lib/luajit/luajit.h"
#include "vm/lib/output.h"
#include "vm/lib/string/string_library.h"

namespace limb::vm {
namespace {

using ffi::ByteBuffer;
using numeric::Call;
using numeric::kInt64;
using numeric::Region;
using numeric::Term;

constexpr const char* kTypeName = "buffer";
constexpr size_t kHeaderSize = 16;  // of the storage, so that the bytes are aligned
constexpr size_t kLeastCapacity = 48;
constexpr size_t kLargestSize = PTRDIFF_MAX / 4;

Userdata* asBuffer(const Value& value) {
  return value.tag == Tag::Userdata && value.userdata->library_kind == ByteBuffer::kLibraryKind ? value.userdata
                                                                                                : nullptr;
}

Userdata* selfOf(const Value* arguments, int count) { return count != 0 ? asBuffer(arguments[0]) : nullptr; }

Userdata* checkSelf(lua_State* state) {
  Userdata* buffer = asBuffer(*slotAt(state, 1));
  luaL_argexpected(state, buffer != nullptr, 1, kTypeName);
  return buffer;
}

char* startOfStorage(Userdata* buffer) {
  return buffer->storage != nullptr ? reinterpret_cast<char*>(buffer->storage) + kHeaderSize : nullptr;
}

// Its data is then the first `size` bytes of its own storage.
void pointAtStorage(Userdata* buffer, size_t size) {
  ByteBuffer& bytes = bytesOf(buffer);
  bytes.first = startOfStorage(buffer);
  bytes.end = bytes.first + size;
  bytes.limit = bytes.first + bytes.capacity;
  buffer->userValues()[ByteBuffer::kLender] = Value::nil();
}

// Data moves to the front only if that frees half of the room, so each byte moves a bounded number of times.
[[gnu::noinline]] bool tryMakeRoom(Global* global, Userdata* buffer, size_t extra) {
  ByteBuffer& bytes = bytesOf(buffer);
  const size_t size = bytes.size();
  if (extra > kLargestSize - size) return false;
  if (size + extra <= bytes.capacity && size <= bytes.capacity / 2) {
    if (size != 0) std::memmove(startOfStorage(buffer), bytes.first, size);
  } else {
    const size_t capacity = std::max({size + extra, 2 * std::min(bytes.capacity, size + extra), kLeastCapacity});
    Storage* storage = tryNewStorage(global, buffer, kHeaderSize + capacity);
    if (storage == nullptr) return false;
    if (size != 0) std::memcpy(reinterpret_cast<char*>(storage) + kHeaderSize, bytes.first, size);
    if (Storage* old = std::exchange(buffer->storage, storage)) dropStorage(global, old);
    bytes.capacity = capacity;
  }
  pointAtStorage(buffer, size);
  return true;
}

bool tryReserve(Global* global, Userdata* buffer, size_t extra) {
  const ByteBuffer& bytes = bytesOf(buffer);
  return static_cast<size_t>(bytes.limit - bytes.end) >= extra || tryMakeRoom(global, buffer, extra);
}

void append(ByteBuffer& bytes, const char* data, size_t size) {
  Output::copyBytes(bytes.end, data, size);
  bytes.end += size;
}

void consume(Userdata* buffer, size_t size) {
  ByteBuffer& bytes = bytesOf(buffer);
  bytes.first += size;
  if (bytes.first == bytes.end) pointAtStorage(buffer, 0);
}

int fastPut(lua_State* state, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr) return kDeclined;
  size_t most = 0;
  for (const Value& value : std::span(arguments + 1, count - 1)) {
    Userdata* other = asBuffer(value);
    if (other == buffer || (other == nullptr && !value.isString() && !value.isNumber())) return kDeclined;
    most += value.isString() ? value.string->length : other != nullptr ? bytesOf(other).size() : kMaxNumberText;
  }
  if (!tryReserve(state->global, buffer, most)) return kDeclined;
  ByteBuffer& bytes = bytesOf(buffer);
  for (const Value& value : std::span(arguments + 1, count - 1)) {
    if (value.isString()) {
      append(bytes, value.string->data(), value.string->length);
    } else if (value.isNumber()) {
      bytes.end += formatNumber(value, bytes.end);
    } else {
      append(bytes, bytesOf(value.userdata).first, bytesOf(value.userdata).size());
    }
  }
  return giveObject(results, buffer);
}

int put(lua_State* state) {
  const Userdata* buffer = checkSelf(state);
  for (int argument = 2; argument <= lua_gettop(state); ++argument) {
    const Userdata* other = asBuffer(*slotAt(state, argument));
    if (lua_isstring(state, argument) != 0 || (other != nullptr && other != buffer)) continue;
    const bool has_text = luaL_callmeta(state, argument, "__tostring") != 0 && lua_isstring(state, -1) != 0;
    luaL_argexpected(state, has_text, argument, "string, number or value with __tostring");
    lua_replace(state, argument);
  }
  return runFast(state, fastPut);
}

int fastPutFormatted(lua_State* state, const Value* arguments, int count, Value* results) {
  Value pieces[1 + kMaxFastResults];
  if (selfOf(arguments, count) == nullptr ||
      kStringFormat.fast(state, arguments + 1, count - 1, pieces + 1) == kDeclined)
    return kDeclined;
  pieces[0] = arguments[0];
  return fastPut(state, pieces, 2, results);
}

int putFormatted(lua_State* state) {
  checkSelf(state);
  pushBuiltin(state, &kStringFormat);
  lua_insert(state, 2);
  lua_call(state, lua_gettop(state) - 2, 1);
  return runFast(state, fastPut);
}

// What a length takes of what there is. Nil takes it all.
size_t lengthWithin(const Value& length, size_t available) {
  int64_t wanted = 0;
  return asInteger(length, &wanted) ? std::min<size_t>(wanted, available) : available;
}

bool isLength(const Value& value) {
  int64_t length = 0;
  return value.isNil() || (asInteger(value, &length) && length >= 0);
}

// A length may be cdata, such as what `read` returned.
void checkLength(lua_State* state, int argument) {
  if (lua_isnoneornil(state, argument)) return;
  if (slotAt(state, argument)->isCdata()) {
    pushBitsOfCdata(state, argument);
    lua_replace(state, argument);
  }
  const lua_Integer length = luaL_checkinteger(state, argument);
  luaL_argcheck(state, length >= 0, argument, "number out of range");
  state->base[argument - 1] = Value::ofInteger(length);
}

int fastGet(lua_State* state, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr || count > 2 || (count == 2 && !isLength(arguments[1]))) return kDeclined;
  const ByteBuffer& bytes = bytesOf(buffer);
  const size_t size = count == 2 ? lengthWithin(arguments[1], bytes.size()) : bytes.size();
  const String* text = tryMakeString(state->global, size != 0 ? bytes.first : "", size);
  if (text != nullptr) consume(buffer, size);
  return giveObject(results, text);
}

int get(lua_State* state) {
  Userdata* buffer = checkSelf(state);
  lua_settop(state, std::max(lua_gettop(state), 2));
  for (int argument = 2; argument <= lua_gettop(state); ++argument) {
    checkLength(state, argument);
    const Value request[] = {Value::ofObject(buffer), state->base[argument - 1]};
    allocateOrRaise(state, [&] { return fastGet(state, request, 2, state->base + argument - 1) != kDeclined; });
    objectBarrier(state->global, state);
  }
  return lua_gettop(state) - 1;
}

int fastSkip(lua_State*, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr || count < 2 || arguments[1].isNil() || !isLength(arguments[1])) return kDeclined;
  consume(buffer, lengthWithin(arguments[1], bytesOf(buffer).size()));
  return giveObject(results, buffer);
}

int skip(lua_State* state) {
  checkSelf(state);
  luaL_argexpected(state, !lua_isnoneornil(state, 2), 2, "number");
  checkLength(state, 2);
  return runFast(state, fastSkip);
}

int fastReset(lua_State*, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer != nullptr) pointAtStorage(buffer, 0);
  return giveObject(results, buffer);
}

int fastFree(lua_State* state, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr) return kDeclined;
  if (Storage* old = std::exchange(buffer->storage, nullptr)) dropStorage(state->global, old);
  bytesOf(buffer).capacity = 0;
  return fastReset(state, arguments, count, results);
}

int fastToString(lua_State* state, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr) return kDeclined;
  const ByteBuffer& bytes = bytesOf(buffer);
  return giveObject(results, tryMakeString(state->global, bytes.size() != 0 ? bytes.first : "", bytes.size()));
}

void borrow(Global* global, Userdata* buffer, const Value& lender, const char* data, size_t size) {
  ByteBuffer& bytes = bytesOf(buffer);
  bytes.first = const_cast<char*>(data);
  bytes.end = bytes.limit = bytes.first + size;
  buffer->userValues()[ByteBuffer::kLender] = lender;
  writeBarrier(global, buffer, buffer->userValues() + ByteBuffer::kLender);
}

int fastSet(lua_State* state, const Value* arguments, int count, Value* results) {
  Userdata* buffer = selfOf(arguments, count);
  if (buffer == nullptr || count < 2 || !arguments[1].isString()) return kDeclined;
  borrow(state->global, buffer, arguments[1], arguments[1].string->data(), arguments[1].string->length);
  return giveObject(results, buffer);
}

template <FastFunction kFast>
int checkedMethod(lua_State* state) {
  checkSelf(state);
  return runFast(state, kFast);
}

int concatenate(lua_State* state) {
  lua_settop(state, 2);
  for (const int operand : {1, 2}) {
    if (lua_isstring(state, operand) == 0 && asBuffer(*slotAt(state, operand)) == nullptr)
      return luaL_error(state, "attempt to concatenate a %s value", luaL_typename(state, operand));
    luaL_tolstring(state, operand, nullptr);
  }
  lua_concat(state, 2);
  return 1;
}

// The operations.

// Gives the address of the ByteBuffer.
Term bufferAt(Call& call) {
  const numeric::Argument self = call.argument(0);
  if (asBuffer(self.value) == nullptr) call.failType(self, kTypeName);
  const Term kind =
      load(numeric::kUint32, call.payload(self) + int64_t{offsetof(Userdata, library_kind)}, Region::Immutable);
  call.branch(equals(kind, int64_t{ByteBuffer::kLibraryKind}));
  return call.payload(self) + int64_t{ByteBuffer::kOffset};
}

Term pointerIn(const Term& buffer, size_t offset) {
  return load(kInt64, buffer + static_cast<int64_t>(offset), Region::Foreign);
}
Term firstOf(const Term& buffer) { return pointerIn(buffer, offsetof(ByteBuffer, first)); }
Term endOf(const Term& buffer) { return pointerIn(buffer, offsetof(ByteBuffer, end)); }
Term roomOf(const Term& buffer) { return pointerIn(buffer, offsetof(ByteBuffer, limit)) - endOf(buffer); }
void advance(const Term& buffer, const Term& size) {
  store(buffer + int64_t{offsetof(ByteBuffer, end)}, endOf(buffer) + size, Region::Foreign);
}

Term sizeAt(Call& call, int index) {
  const Term size = ffi::toIndex(call, call.argument(index));
  if (call.branch(size < 0)) call.fail("number out of range");
  return size;
}

Term pointerAt(Call& call, const Term& size) {
  const Term pointer = ffi::toScalar(call, ffi::registryOf(call.global()).const_void_pointer, call.argument(1));
  if (call.branch(equals(pointer, 0)) && call.branch(size > 0)) call.fail("the pointer is null");
  return pointer;
}

void requireRoom(Call& call, const Term& buffer, const Term& size) {
  if (!call.branch(size <= roomOf(buffer)))
    reserveBytes(call.interpreter(), call.argument(0).value.userdata, size.words[0]);
}

void giveSpan(Call& call, const Term& pointer, const Term& size) {
  ffi::giveInCdata(call, ffi::registryOf(call.global()).byte_pointer, pointer);
  call.giveNumber(size);
}

void length(Call& call) {
  const Term buffer = bufferAt(call);
  call.giveNumber(endOf(buffer) - firstOf(buffer));
}

void reference(Call& call) {
  const Term buffer = bufferAt(call);
  giveSpan(call, firstOf(buffer), endOf(buffer) - firstOf(buffer));
}

void reserve(Call& call) {
  const Term buffer = bufferAt(call);
  requireRoom(call, buffer, sizeAt(call, 1));
  giveSpan(call, endOf(buffer), roomOf(buffer));
}

void commit(Call& call) {
  const Term buffer = bufferAt(call);
  const Term size = sizeAt(call, 1);
  if (!call.branch(size <= roomOf(buffer))) call.fail("number out of range");
  advance(buffer, size);
  call.giveArgument(0);
}

// The bytes may be the buffer's own, which making room would move. So they then go through a string.
void putCdata(Call& call) {
  const Term buffer = bufferAt(call);
  const Term size = sizeAt(call, 2);
  Term source = pointerAt(call, size);
  if (!call.branch(size <= roomOf(buffer)))
    source =
        call.constant(kInt64, reinterpret_cast<int64_t>(lua_pushlstring(
                                  call.interpreter(), reinterpret_cast<const char*>(source.words[0]), size.words[0])));
  requireRoom(call, buffer, size);
  if (call.branch(size > 0))
    call.apply(numeric::Primitive::Copy, numeric::kNothing, {endOf(buffer), source, size},
               static_cast<int64_t>(Region::Foreign));
  advance(buffer, size);
  call.giveArgument(0);
}

void set(Call& call) {
  lua_State* state = call.interpreter();
  Userdata* buffer = checkSelf(state);
  if (call.argument(1).value.isCdata()) {
    const Term size = sizeAt(call, 2);
    borrow(state->global, buffer, call.argument(1).value, reinterpret_cast<const char*>(pointerAt(call, size).words[0]),
           size.words[0]);
  } else {
    const String* text = checkString(state, 2);
    borrow(state->global, buffer, Value::ofObject(text), text->data(), text->length);
  }
  call.giveArgument(0);
}

int encodeInto(lua_State* state) {
  luaL_checkany(state, 2);
  encodeValue(state, checkSelf(state), 2);
  lua_settop(state, 1);
  return 1;
}

int decodeFrom(lua_State* state) {
  decodeValue(state, checkSelf(state));
  return 1;
}

template <FastFunction kFast>
constexpr Builtin method(const char* name, CFunction full = checkedMethod<kFast>) {
  return {name, full, kFast, FastEffects::WritesBytes};
}

constexpr Builtin kMethods[] = {
    method<fastPut>("buffer.put", put),      method<fastPutFormatted>("buffer.putf", putFormatted),
    method<fastGet>("buffer.get", get),      method<fastSkip>("buffer.skip", skip),
    method<fastReset>("buffer.reset"),       method<fastFree>("buffer.free"),
    method<fastToString>("buffer.tostring"), {"buffer.encode", encodeInto},
    {"buffer.decode", decodeFrom},
};
constexpr Builtin kMetamethods[] = {method<fastToString>("buffer.__tostring"), {"buffer.__concat", concatenate}};

constexpr numeric::Operation kOperations[] = {
    ffi::operation("buffer.ref", reference),
    ffi::operation("buffer.reserve", reserve),
    ffi::operation("buffer.commit", commit),
    ffi::operation("buffer.putcdata", putCdata),
    ffi::operation("buffer.set", set).withFastForm(fastSet, FastEffects::WritesBytes),
};
constexpr numeric::Operation kLength[] = {ffi::operation("buffer.__len", length)};

Userdata* pushBuffer(lua_State* state) {
  *static_cast<ByteBuffer*>(lua_newuserdatauv(state, sizeof(ByteBuffer), ByteBuffer::kUserValueCount)) = {};
  Userdata* buffer = state->top[-1].userdata;
  buffer->library_kind = ByteBuffer::kLibraryKind;
  luaL_setmetatable(state, kTypeName);
  return buffer;
}

int newBuffer(lua_State* state) {
  const int options = lua_istable(state, 1) ? 1 : 2;
  lua_settop(state, 2);
  if (options == 2) checkLength(state, 1);
  Userdata* buffer = pushBuffer(state);
  if (state->base->isInteger()) reserveBytes(state, buffer, state->base->bits);
  if (!lua_isnil(state, options)) setDictionaries(state, options);
  return 1;
}

int encode(lua_State* state) {
  luaL_checkany(state, 1);
  Userdata* buffer = pushBuffer(state);
  encodeValue(state, buffer, 1);
  lua_pushlstring(state, bytesOf(buffer).first, bytesOf(buffer).size());
  return 1;
}

int decode(lua_State* state) {
  const String* text = checkString(state, 1);
  Userdata* buffer = pushBuffer(state);
  borrow(state->global, buffer, Value::ofObject(text), text->data(), text->length);
  decodeValue(state, buffer);
  return bytesOf(buffer).size() == 0 ? 1 : luaL_error(state, "left-over data in buffer");
}

constexpr Builtin kFunctions[] = {{"buffer.new", newBuffer}, {"buffer.encode", encode}, {"buffer.decode", decode}};

}  // namespace

char* reserveBytes(lua_State* state, Userdata* buffer, size_t size) {
  allocateOrRaise(state, [=] { return tryReserve(state->global, buffer, size); });
  return bytesOf(buffer).end;
}

int openBufferModule(lua_State* state) {
  luaL_newmetatable(state, kTypeName);
  addBuiltins(state, kMetamethods);
  ffi::setOperations(state, kLength);
  pushLibrary(state, kMethods);
  ffi::setOperations(state, kOperations);
  lua_setfield(state, -2, "__index");
  lua_pushstring(state, kTypeName);
  lua_setfield(state, -2, "__metatable");
  pushLibrary(state, kFunctions);
  return 1;
}

}  // namespace limb::vm
