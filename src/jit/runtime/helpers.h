// The C++ functions that traces call.
#pragma once

#include "jit/record/state/trace_value.h"
#include "jit/runtime/trace_data.h"

namespace limb::vm {
struct Global;
}  // namespace limb::vm

namespace limb::jit {

enum class CallManner : uint8_t { Plain, TriesFastForm, ThroughHandler };

constexpr dag::CallEffects kAnyEffects{dag::kAllMemory, dag::kAllMemory};
constexpr dag::CallEffects kReadsScratch{memory::setOf(memory::kPrivate), 0};
constexpr dag::AliasSet kIndexable = memory::kTables | memory::setOf(memory::kUserdata);
// Caching an inherited field gives the tables on the way shapes of their own.
constexpr dag::CallEffects kFillsCache{kIndexable, memory::setOf(memory::kShape)};
constexpr dag::CallEffects kChangesTables{memory::kTables, memory::kTables};

// These need the frames written and the thread's base and pc set. They can run Lua, collect and raise, and are called
// through isel::callOut. If that leaves the trace unable to go on, they do not return to it: the interpreter takes over
// at the next instruction.
const vm::Instruction* executeInstruction(lua_State* state);  // gives the next one
void finishVarargPrep(lua_State* state);                      // makes the table, for a frame that has been moved
void executeByCFunction(lua_State* state, vm::Value* function);
// The arguments end at `top`. Gives the number of results.
int64_t callCFunction(lua_State* state, vm::Value* function, CallManner manner);
void callForeign(lua_State* state, PendingCall* call, PendingCall::Shape shape);
// Starts the call or return at `pc`. Returns only with the Params of a Return.
void transferControl(lua_State* state, uint64_t params[4]);

// These switch threads, leaving a frame at `base`, and give the base of the frame that returns in the other thread.
// They give null, having done nothing, in all but the plainest case.
vm::Value* resumeSuspended(lua_State* state, vm::Value* base, lua_State* coroutine);
vm::Value* yieldToResumer(lua_State* state, vm::Value* base, Tag resumer_tag);
// The same where lua_resume is waiting, for the values in base..top.
bool yieldToHost(lua_State* state, vm::Value* base, vm::Value* top);

// A result that comes back in two registers.
struct ValueInRegisters {
  uint64_t bits;
  uint64_t tag;
};
constexpr Tag kDeclinedTag = Tag::Prototype;
constexpr ValueInRegisters kDeclinedValue{0, static_cast<uint64_t>(kDeclinedTag)};
inline ValueInRegisters inRegisters(const vm::Value& value) { return {value.bits, static_cast<uint64_t>(value.tag)}; }

// The rest do none of that. Those named try… give false or kDeclinedTag, having changed nothing, where it would be
// needed.
bool tryAddEntry(vm::Global* global, vm::Table* table, uint64_t key_bits, Tag key_tag, uint64_t bits, Tag tag);
ValueInRegisters getByString(const vm::Table* table, const vm::String* key);
ValueInRegisters getByAnyKey(const vm::Table* table, uint64_t key_bits, Tag key_tag);
ValueInRegisters tryIndex(vm::Global* global, uint64_t object_bits, Tag object_tag, uint64_t key_bits, Tag key_tag);
ValueInRegisters tryIndexByString(const vm::Global* global, const vm::Table* table, const vm::String* key);
// The same through the field cache, for a key that is constant.
ValueInRegisters tryIndexField(vm::Global* global, const vm::Table* table, vm::String* key);
bool tryStore(vm::Global* global, vm::Table* table, uint64_t key_bits, Tag key_tag, uint64_t bits, Tag tag);
bool tryStoreByString(vm::Global* global, vm::Table* table, vm::String* key, uint64_t bits, Tag tag);
// The same for a key that the program spells out.
bool tryStoreField(vm::Global* global, vm::Table* table, vm::String* key, uint64_t bits, Tag tag);
void fillSlotCache(SlotCache::Entry* entry, const vm::Table* table, const vm::String* key);
bool hasMetamethod(const vm::Global* global, const vm::Object* object, int event);
int equalWithoutCall(const vm::Global* global, const vm::Value* left, const vm::Value* right);  // -1 if __eq decides
int64_t positionAfterKey(const vm::Table* table, uint64_t key_bits, Tag key_tag);
uint64_t nextEntryOrNil(const vm::Table* table, uint64_t position, vm::Value* pair);
void payForAllocations(vm::Global* global, int64_t* unpaid);

// For --max-work. Code that has hung may never poll, so there is no gentler way to end it.
[[noreturn]] void abortAtWorkLimit();

}  // namespace limb::jit
