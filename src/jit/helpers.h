// The C++ functions that traces call.
#pragma once

#include "jit/record/operand.h"
#include "vm/runtime/frame.h"

namespace limb::vm {
struct Global;
}

namespace limb::jit {

constexpr dag::CallEffects kAnyEffects{dag::kAllMemory, dag::kAllMemory};
constexpr dag::CallEffects kReadsScratch{memory::setOf(memory::kPrivate), 0};
constexpr dag::CallEffects kLooksUp{memory::kTables | memory::setOf(memory::kPrivate, memory::kUserdata),
                                    memory::setOf(memory::kPrivate)};
// Caching an inherited field gives the tables on the way shapes of their own.
constexpr dag::CallEffects kFillsCache{kLooksUp.reads, kLooksUp.writes | memory::setOf(memory::kShape)};
constexpr dag::CallEffects kChangesTables{memory::kTables | memory::setOf(memory::kPrivate), memory::kTables};

// These need the frames written and the thread's base and pc set. They can run Lua, collect and raise. If that leaves
// the trace unable to go on, they do not return to it: the interpreter takes over at the next instruction.
const vm::Instruction* executeInstruction(lua_State* state);   // gives the next one
int64_t callCFunction(lua_State* state, vm::Value* function);  // with arguments up to `top`; gives the result count
// Starts the call or return at `pc`. Returns only with the Params of a Return in TraceData::transfer.
void transferControl(lua_State* state);

// These switch threads, leaving a frame at `base`, and give the base of the frame that returns in the other thread.
// They give null, having done nothing, in all but the plainest case.
vm::Value* resumeSuspended(lua_State* state, vm::Value* base, lua_State* coroutine);
vm::Value* yieldToResumer(lua_State* state, vm::Value* base, Tag resumer_tag);

// The rest do none of that. Those named try… give false, having changed nothing, where it would be needed.
void getShortString(const vm::Table* table, const vm::String* key, vm::Value* result);
void getByInteger(const vm::Table* table, int64_t key, vm::Value* result);
void getAny(const vm::Table* table, vm::Value* key_and_result);
bool tryIndex(vm::Global* global, vm::Value* object_and_key);  // the result replaces the object
bool tryIndexField(vm::Global* global, const vm::Table* table, vm::String* key, vm::Value* result);
bool tryStore(vm::Global* global, vm::Table* table, const vm::Value* key, const vm::Value* value);
bool tryStoreField(vm::Global* global, vm::Table* table, vm::String* key, const vm::Value* value);
bool hasMetamethod(const vm::Global* global, const vm::Table* metatable, int event);
int equalWithoutCall(const vm::Global* global, const vm::Value* left, const vm::Value* right);  // -1 if __eq decides
uint64_t nextEntryOrNil(const vm::Table* table, uint64_t position, vm::Value* pair);
void payForAllocations(vm::Global* global, int64_t* unpaid);

}  // namespace limb::jit
