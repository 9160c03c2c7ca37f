// What the interpreter's handlers do between their fastest case and the runtime's general one.
#pragma once

#include "vm/interp/handler.h"
#include "vm/runtime/field_cache.h"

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
  const Table* metatable = metatableOf(table);
  return __builtin_expect(metatable == nullptr, 1) || !mayHaveMetamethod(metatable, event);
}

// The field that the instruction names, or null when that takes a call or is an error. Fills the inline cache.
const Value* findFieldSlowly(Global* global, const Value& object, Instruction* pc);
inline const Value* findField(Global* global, const Value& object, Instruction* pc) {
  const Value* cached =
      object.isTable() ? probeFieldCache(global, object.table->shape_id, constantOf(pc)->string) : nullptr;
  return cached != nullptr ? cached : findFieldSlowly(global, object, pc);
}

// These two are false, having changed nothing, when the access may need a metamethod, an invalidation or an error.
bool tryGet(const Global* global, const Table* table, const Value& key, Value* result);
bool tryStoreField(Global* global, Table* table, const Value& value, Instruction* pc);

// These take a table whose metamethod is a Lua function, and else give null or false. The first two lay out its frame
// above the registers, linked to `pc`, and give its slot. The third puts it before the arguments in first..end.
Value* tryLinkMetamethod(const Global* global, Value* base, const Instruction* pc, Metamethod event, const Value& left,
                         const Value& right);
Value* tryLinkNewIndex(const Global* global, Value* base, const Instruction* pc, const Value& object, const Value& key,
                       const Value& value);
bool tryInsertCallHandler(const Global* global, Value* first, Value* end);

// Whether a counter has run out and Compiler::enter is to be called. Otherwise it is positive afterwards.
bool isDueForCompiler(const lua_State* state, int32_t* counter, bool is_recording);
// All that entering the frame of a Transfer::Call can take. Gives whether its heat is due for the compiler.
bool enterFunction(lua_State* state, bool is_recording);

}  // namespace limb::vm
