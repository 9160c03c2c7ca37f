#include "jit/runtime/helpers.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "jit/engine.h"
#include "jit/runtime/exits.h"
#include "jit/runtime/suspension.h"
#include "lua.h"
#include "vm/cache/field_cache.h"
#include "vm/cache/instruction.h"
#include "vm/debug/hook_mask.h"
#include "vm/exec/call.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/operations.h"
#include "vm/exec/step.h"
#include "vm/exec/varargs.h"
#include "vm/ffi/ffi.h"
#include "vm/interp/slow_paths.h"
#include "vm/table/metamethod.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using vm::Metamethod;
using vm::Transfer;
using vm::Value;

namespace {

void resumeOrAbandon(vm::Global* global, const Suspension& suspension) {
  if (suspension.resume()) [[likely]]
    return;
  Engine::of(global).dispatcher().abandonAtDeoptimization(Transfer::Resume);
}

bool needsNewIndex(const vm::Global* global, const vm::Table* table, const Value& key) {
  const vm::Table* metatable = vm::metatableOf(table);
  if (metatable == nullptr || !vm::mayHaveMetamethod(metatable, Metamethod::NewIndex)) return false;
  return !vm::findMetamethod(global, metatable, Metamethod::NewIndex)->isNil() && vm::rawGet(table, key).isNil();
}

vm::CFunction cFunctionOf(const Value& function) {
  if (function.tag == Tag::LightFunction) return function.function;
  return function.tag == Tag::Builtin ? function.builtin->function : function.c_closure->function;
}

inline const Value* findByString(const vm::Table* table, const vm::String* key) {
  const Value* place = vm::placeOf(table, key);
  return place != nullptr ? place : &vm::kAbsent;
}

inline bool tryReplaceField(vm::Global* global, vm::Table* table, const vm::String* key, const Value& value) {
  const int slot = table->shape->shape_kind == vm::ShapeKind::Shared ? table->shape->find(key) : -1;
  if (slot < 0 || table->slots[slot].isNil()) return false;
  table->slots[slot] = value;
  vm::writeBarrier(global, table, table->slots + slot);
  return true;
}

}  // namespace

const vm::Instruction* executeInstruction(lua_State* state) {
  const Suspension suspension(state->global);
  vm::executeSlow(state);
  resumeOrAbandon(state->global, suspension);
  return state->pc;
}

void finishVarargPrep(lua_State* state) {
  const Suspension suspension(state->global);
  state->top = state->base + state->base[-1].closure->prototype->parameter_count + 1;
  vm::makeVarargTable(state);
  ++state->pc;
  resumeOrAbandon(state->global, suspension);
}

void executeByCFunction(lua_State* state, Value* function) {
  const Suspension suspension(state->global);
  vm::executeByCFunction(state, function);
  resumeOrAbandon(state->global, suspension);
}

int64_t callCFunction(lua_State* state, Value* function, CallManner manner) {
  const Suspension suspension(state->global);
  vm::Instruction* call = state->pc;
  const vm::CallWord call_word = vm::CallWord::make(function->tag, vm::CallKind::Lua, call)
                                     .with(manner == CallManner::ThroughHandler ? vm::CallWord::kThroughHandler : 0);
  int64_t count = 0;
  if (manner == CallManner::TriesFastForm || state->stack_limit - state->top < LUA_MINSTACK) {
    vm::startCall(state, function, call_word);
    count = state->top - state->base;
  } else {
    call_word.storeIn(function);
    state->base = function + 1;
    count = cFunctionOf(*function)(state);
    if (!vm::returnsPlainly(state)) vm::returnFromC(state, static_cast<int>(count));
  }
  vm::returnToLua(state, call, state->top - count);
  resumeOrAbandon(state->global, suspension);
  return count;
}

// Where the trace cannot go on, a C function in the callee's place converts the result and so ends the instruction.
void callForeign(lua_State* state, PendingCall* call, PendingCall::Shape shape) {
  const Suspension suspension(state->global);
  support::callDirectly(call->function, call->image,
                        {.stack_words = shape.stack_words, .fills_vector = shape.fills_vector}, shape.result,
                        call->image);
  vm::keepRunning(state);
  if (suspension.resume()) [[likely]]
    return;
  const uint64_t result[] = {call->image[0], call->image[1]};  // a finalizer may make another call
  Value* function = state->base + shape.callee;
  function[1] = function[0];
  function[2] = {Tag::LightUserdata, result};
  function[0] = {Tag::LightFunction, reinterpret_cast<const void*>(vm::ffi::finishForeignCall)};
  state->top = function + 3;
  callCFunction(state, function, CallManner::Plain);
  Engine::of(state->global).dispatcher().abandonAtDeoptimization(Transfer::Resume);
}

void transferControl(lua_State* state, uint64_t params[4]) {
  vm::Global* global = state->global;
  const Suspension suspension(global);
  Transfer transfer = vm::startInstruction(state);
  if (transfer == Transfer::Return && vm::CallWord::of(global->running->base - 1).kind() == vm::CallKind::Protected)
    transfer = vm::finishReturn(global->running);
  const bool may_go_on = suspension.resume();
  lua_State* running = global->running;
  const bool returns_to_lua =
      transfer == Transfer::Return && vm::CallWord::of(running->base - 1).kind() == vm::CallKind::Lua;
  if (!may_go_on || !returns_to_lua || !vm::allowsCompiledCode(running))
    Engine::of(global).dispatcher().abandon(transfer);
  limitStack(running);
  takeResults(running, params);
}

Value* resumeSuspended(lua_State* state, Value* base, lua_State* coroutine) {
  if (!vm::canResumeInPlace(state, coroutine)) return nullptr;
  vm::resumeInPlace(state, base, coroutine);
  limitStack(coroutine);
  return coroutine->base;
}

Value* yieldToResumer(lua_State* state, Value* base, Tag resumer_tag) {
  if (!vm::canYieldInPlace(state) || state->resumer->base[-1].tag != resumer_tag) return nullptr;
  lua_State* resumer = vm::yieldInPlace(state, base);
  limitStack(resumer);
  return resumer->base;
}

bool yieldToHost(lua_State* state, Value* base, Value* top) {
  if (!vm::canYieldToHost(state)) return false;
  state->base = base;
  state->top = top;
  state->status = LUA_YIELD;
  state->yielded_count = static_cast<uint32_t>(top - base);
  return true;
}

bool tryAddEntry(vm::Global* global, vm::Table* table, uint64_t key_bits, Tag key_tag, uint64_t bits, Tag tag) {
  if (key_tag == Tag::Integer) return vm::trySetInteger(global, table, static_cast<int64_t>(key_bits), {tag, bits});
  return tag == Tag::Nil || vm::addEntry({global, false}, table, {key_tag, key_bits}, {tag, bits});
}

ValueInRegisters getByString(const vm::Table* table, const vm::String* key) {
  return inRegisters(*findByString(table, key));
}

ValueInRegisters getByAnyKey(const vm::Table* table, uint64_t key_bits, Tag key_tag) {
  return inRegisters(vm::rawGet(table, {key_tag, key_bits}));
}

ValueInRegisters tryIndex(vm::Global* global, uint64_t object_bits, Tag object_tag, uint64_t key_bits, Tag key_tag) {
  Value object(object_tag, object_bits);
  if (!object.isTable()) object = *vm::findMetamethod(global, object, Metamethod::Index);
  Value result;
  return object.isTable() && vm::tryGet(global, object.table, {key_tag, key_bits}, &result) ? inRegisters(result)
                                                                                            : kDeclinedValue;
}

ValueInRegisters tryIndexByString(const vm::Global* global, const vm::Table* table, const vm::String* key) {
  const Value* found = vm::findThroughIndex(global, table, key);
  return inRegisters(found != nullptr ? *found : Value(kDeclinedTag, uint64_t{0}));
}

ValueInRegisters tryIndexField(vm::Global* global, const vm::Table* table, vm::String* key) {
  const Value* found = vm::probeFieldCache(global, table->shape_id, key);
  if (found != nullptr) return inRegisters(*found);
  found = findByString(table, key);
  if (found->isNil() && table->shape->metatable != nullptr)
    found = vm::lookUpField(global, Value::ofObject(table), key);
  return inRegisters(found != nullptr ? *found : Value(kDeclinedTag, uint64_t{0}));
}

bool tryStore(vm::Global* global, vm::Table* table, uint64_t key_bits, Tag key_tag, uint64_t bits, Tag tag) {
  const Value key(key_tag, key_bits);
  return !needsNewIndex(global, table, key) && vm::trySet(global, table, key, {tag, bits});
}

bool tryStoreByString(vm::Global* global, vm::Table* table, vm::String* key, uint64_t bits, Tag tag) {
  return tryReplaceField(global, table, key, {tag, bits}) ||
         tryStore(global, table, reinterpret_cast<uint64_t>(key), Tag::ShortString, bits, tag);
}

bool tryStoreField(vm::Global* global, vm::Table* table, vm::String* key, uint64_t bits, Tag tag) {
  if (tryReplaceField(global, table, key, {tag, bits})) return true;
  return !needsNewIndex(global, table, {Tag::ShortString, key}) && vm::trySetField(global, table, key, {tag, bits});
}

void fillSlotCache(SlotCache::Entry* entry, const vm::Table* table, const vm::String* key) {
  const vm::Shape* shape = table->shape;
  const int slot = shape->find(key);
  const bool is_final = shape->metatable == nullptr && shape->shape_kind == vm::ShapeKind::Shared;
  const int32_t offset = slot >= 0 ? slot * static_cast<int32_t>(sizeof(Value)) : SlotCache::kAbsent;
  *entry = {shape->id, offset | (is_final ? 0 : SlotCache::kNilIsNotFinal)};
}

bool hasMetamethod(const vm::Global* global, const vm::Object* object, int event) {
  return !vm::findMetamethod(global, Value::ofObject(object), static_cast<Metamethod>(event))->isNil();
}

int equalWithoutCall(const vm::Global* global, const Value* left, const Value* right) {
  if (left->isCdata() || right->isCdata()) return -1;
  if (vm::rawEqual(*left, *right)) return 1;
  if (left->isBox() || right->isBox()) return -1;
  if (left->tag != right->tag || (left->tag != Tag::Table && left->tag != Tag::Userdata)) return 0;
  const auto has_handler = [global](const Value* value) {
    return !vm::findMetamethod(global, *value, Metamethod::Eq)->isNil();
  };
  return has_handler(left) || has_handler(right) ? -1 : 0;
}

int64_t positionAfterKey(const vm::Table* table, uint64_t key_bits, Tag key_tag) {
  return vm::positionAfter(table, {key_tag, key_bits});
}

uint64_t nextEntryOrNil(const vm::Table* table, uint64_t position, Value* pair) {
  const uint64_t next = vm::nextEntry(table, position, pair);
  if (next == 0) pair[0] = pair[1] = Value::nil();
  return next;
}

void abortAtWorkLimit() {
  std::fputs("limb: passed the limit of work\n", stderr);
  std::abort();
}

void payForAllocations(vm::Global* global, int64_t* unpaid) {
  *unpaid = kPassesPerCharge;
  vm::addDebt(global, size_t{kPassesPerCharge} * kBytesPerSunkPass);
}

}  // namespace limb::jit
