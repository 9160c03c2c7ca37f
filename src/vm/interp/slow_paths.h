// What the interpreter's handlers do between their fastest case and the runtime's general one.
#pragma once

#include "lua.h"
#include "vm/cache/field_cache.h"
#include "vm/exec/call.h"
#include "vm/interp/handler.h"

namespace limb::vm {

template <typename... Tags>
constexpr uint32_t tagSet(Tags... tags) {
  return ((1U << static_cast<int>(tags)) | ...);
}
constexpr bool hasTag(uint32_t set, Tag tag) { return (set >> static_cast<int>(tag) & 1) != 0; }

constexpr uint32_t kEqualByPayload = tagSet(Tag::Integer, Tag::LightUserdata, Tag::LightFunction, Tag::Builtin,
                                            Tag::ShortString, Tag::LuaClosure, Tag::CClosure, Tag::Thread);
// Values of two different tags can be equal only if both are among these.
constexpr uint32_t kNumeric = tagSet(Tag::Integer, Tag::Float, Tag::WideInteger, Tag::Vector);

inline bool isJumpOfTest(const Instruction* pc) {
  const auto handler = static_cast<Handler>(pc->plain);
  return handler == Handler::JumpOfTest || handler == Handler::JumpBackOfTest;
}

inline bool hasOpenUpvalue(const lua_State* state, const Value* level) {
  return state->open_upvalues != nullptr && state->open_upvalues->location >= level;
}

// True only if the table surely has no such metamethod.
inline bool lacksMetamethod(const Table* table, Metamethod event) {
  return __builtin_expect(table->shape->metatable == nullptr, 1) || !mayHaveMetamethod(metatableOf(table), event);
}

// Whether what was read from a table is the result, with no __index to ask.
inline bool isFinal(const Table* table, const Value* value) {
  return __builtin_expect(!value->isNil(), 1) || table->shape->metatable == nullptr;
}

inline const Value* finalOrNull(const Table* table, const Value* slot) {
  return __builtin_expect(!slot->isNilOrExclusive(), 1) || isFinal(table, share(slot)) ? slot : nullptr;
}

// These give the field that the instruction names. The first two give null when their cache does not know it.
inline const Value* fieldByInlineCache(const Value& object, const Instruction* pc) {
  if (!object.isTable() || object.table->shape_id != pc->shape_id) [[unlikely]]
    return nullptr;
  const Value* slot = offsetBy(object.table->slots, pc->c);
  if (slot == nullptr) __builtin_unreachable();
  return finalOrNull(object.table, slot);
}
inline const Value* fieldByStateCache(const Global* global, const Table* table, Instruction* pc) {
  const String* key = constantOf(pc)->string;
  const FieldCacheEntry* entry = placeInFieldCache(global, table->shape_id, key);
  if (entry->shape_id != table->shape_id || entry->epoch != global->heap.lookup_epoch) return nullptr;
  if (entry->key == reinterpret_cast<uintptr_t>(key)) return &entry->value;
  if (entry->key != reinterpret_cast<uintptr_t>(key) + kOwnSlot) return nullptr;
  pc->shape_id = entry->shape_id;
  pc->c = static_cast<uint16_t>(entry->value.bits);
  const Value* slot = offsetBy(table->slots, entry->value.integer);
  return finalOrNull(table, slot);
}
inline const Value* stringMethodByStateCache(const Global* global, const String* key) {
  const Table* metatable = global->type_metatables[LUA_TSTRING];
  if (metatable == nullptr) return nullptr;
  const Value* method = probeFieldCache(global, metatable->shape_id, key, kThroughMetatable);
  return method != nullptr && !method->isNil() && method->tag != FieldCacheEntry::kUncached ? method : nullptr;
}
// Null when it takes a call or is an error. Fills the caches.
const Value* findField(Global* global, const Value& object, Instruction* pc);

// These are false, having changed nothing, when the access may need a metamethod, an invalidation or an error.
bool tryGet(const Global* global, const Table* table, const Value& key, Value* result);
bool tryStore(Global* global, Table* table, const Value& key, const Value& value);
bool tryStoreField(Global* global, Table* table, const Value& value, Instruction* pc);

// These take a table or a userdata whose metamethod is a Lua function or a host's, and else give null or false. The
// first two lay out its frame above the registers, as called by `pc`, and give its slot. The third puts it before the
// arguments in first..end.
Value* tryPushMetamethod(const Global* global, Value* base, const Instruction* pc, Metamethod event, const Value& left,
                         const Value& right);
Value* tryPushNewIndex(const Global* global, Value* base, const Instruction* pc, const Value& object, const Value& key,
                       const Value& value);
bool tryInsertCallHandler(const Global* global, Value* first, Value* end);

// What VARARG does. False when the stack has to grow.
inline bool tryCopyVarargs(lua_State* state, Value* base, const Instruction* pc) {
  const ptrdiff_t given = varargCount(base, pc->b);
  const ptrdiff_t count = pc->c == 0 ? given : pc->c - 1;
  Value* to = offsetBy(base, pc->a);
  if (to + count > state->stack_limit) [[unlikely]]
    return false;
  state->top = to + count;
  adjustValues(to, count, base - 1 - given, given);
  return true;
}

// Whether a counter has run out and Compiler::enter is to be called. Otherwise it is positive afterwards.
bool isDueForCompiler(const lua_State* state, int32_t* counter, bool is_recording);
// All that entering the frame of a Transfer::Call can take. Gives whether its heat is due for the compiler.
bool enterFunction(lua_State* state, bool is_recording);

}  // namespace limb::vm
