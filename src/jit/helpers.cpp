#include "jit/helpers.h"

#include "jit/engine.h"
#include "vm/runtime/call.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/field_cache.h"
#include "vm/runtime/instruction.h"
#include "vm/runtime/metamethod.h"
#include "vm/runtime/operations.h"
#include "vm/runtime/shape.h"
#include "vm/runtime/step.h"

namespace limb::jit {

using vm::Metamethod;
using vm::Transfer;
using vm::Value;

namespace {

constexpr int kLongestIndexChain = 100;

// Compiled code that runs meanwhile overwrites these, and an error may keep it from putting them back.
class Suspension {
 public:
  explicit Suspension(vm::Global* global)
      : global_(global),
        stack_pointer_(global->compiled_stack_pointer),
        stack_limit_(global->compiled_stack_limit),
        disturbances_(global->disturbances) {}

  bool resume() const {
    global_->compiled_stack_pointer = stack_pointer_;
    global_->compiled_stack_limit = stack_limit_;
    return global_->disturbances == disturbances_;
  }

  void resumeOrInterpret() const {
    if (!resume()) [[unlikely]]
      Engine::of(global_).abandon(Transfer::Resume);
  }

 private:
  vm::Global* global_;
  void* stack_pointer_;
  Value* stack_limit_;
  uint32_t disturbances_;
};

bool needsNewIndex(const vm::Global* global, const vm::Table* table, const Value& key) {
  const vm::Table* metatable = vm::metatableOf(table);
  if (metatable == nullptr || !vm::mayHaveMetamethod(metatable, Metamethod::NewIndex)) return false;
  return !vm::findMetamethod(global, metatable, Metamethod::NewIndex)->isNil() && vm::rawGet(table, key).isNil();
}

}  // namespace

const vm::Instruction* executeInstruction(lua_State* state) {
  const Suspension suspension(state->global);
  vm::executeSlow(state);
  suspension.resumeOrInterpret();
  return state->pc;
}

int64_t callCFunction(lua_State* state, Value* function) {
  const Suspension suspension(state->global);
  vm::startCall(state, function, vm::Link::make(Tag::Nil, vm::LinkKind::Lua, state->pc));
  const int64_t count = state->top - state->base;
  vm::finishReturn(state);
  suspension.resumeOrInterpret();
  return count;
}

void transferControl(lua_State* state) {
  vm::Global* global = state->global;
  Engine& engine = Engine::of(global);
  const Suspension suspension(global);
  const Transfer transfer = vm::startInstruction(state);
  const bool is_undisturbed = suspension.resume();
  lua_State* running = global->running;
  const bool returns_to_lua =
      transfer == Transfer::Return && vm::Link::of(running->base - 1).kind() == vm::LinkKind::Lua;
  if (!is_undisturbed || !returns_to_lua || running->hook_mask != 0) engine.abandon(transfer);
  engine.limitStack(running);
  takeResults(running, engine.data().transfer);
}

Value* resumeSuspended(lua_State* state, Value* base, lua_State* coroutine) {
  if (!vm::canResumeInPlace(state, coroutine)) return nullptr;
  vm::resumeInPlace(state, base, coroutine);
  Engine::of(state->global).limitStack(coroutine);
  return coroutine->base;
}

Value* yieldToResumer(lua_State* state, Value* base, Tag resumer_tag) {
  if (!vm::canYieldInPlace(state) || state->resumer->base[-1].tag != resumer_tag) return nullptr;
  lua_State* resumer = vm::yieldInPlace(state, base);
  Engine::of(state->global).limitStack(resumer);
  return resumer->base;
}

void getShortString(const vm::Table* table, const vm::String* key, Value* result) {
  *result = *vm::findShortString(table, key);
}

void getByInteger(const vm::Table* table, int64_t key, Value* result) { *result = vm::getInteger(table, key); }

void getAny(const vm::Table* table, Value* key_and_result) { *key_and_result = vm::rawGet(table, *key_and_result); }

bool tryIndex(vm::Global* global, Value* object_and_key) {
  Value& object = object_and_key[0];
  for (int depth = 0; depth < kLongestIndexChain; ++depth) {
    const Value found = object.isTable() ? vm::rawGet(object.table, object_and_key[1]) : Value::nil();
    const Value* handler = found.isNil() ? vm::findMetamethod(global, object, Metamethod::Index) : &found;
    if (!found.isNil() || (handler->isNil() && object.isTable())) {
      object = found;
      return true;
    }
    if (!handler->isTable()) return false;
    object = *handler;
  }
  return false;
}

bool tryIndexField(vm::Global* global, const vm::Table* table, vm::String* key, Value* result) {
  const Value* found = vm::probeFieldCache(global, table->shape_id, key);
  if (found == nullptr) found = vm::lookUpField(global, Value::ofObject(table), key);
  if (found == nullptr) return false;
  *result = *found;
  return true;
}

bool tryStore(vm::Global* global, vm::Table* table, const Value* key, const Value* value) {
  return !needsNewIndex(global, table, *key) && vm::trySet(global, table, *key, *value);
}

bool tryStoreField(vm::Global* global, vm::Table* table, vm::String* key, const Value* value) {
  return !needsNewIndex(global, table, Value(Tag::ShortString, key)) && vm::trySetField(global, table, key, *value);
}

bool hasMetamethod(const vm::Global* global, const vm::Table* metatable, int event) {
  return !vm::findMetamethod(global, metatable, static_cast<Metamethod>(event))->isNil();
}

int equalWithoutCall(const vm::Global* global, const Value* left, const Value* right) {
  if (vm::rawEqual(*left, *right)) return 1;
  if (left->isBox() || right->isBox()) return -1;
  if (left->tag != right->tag || (left->tag != Tag::Table && left->tag != Tag::Userdata)) return 0;
  const auto has_handler = [global](const Value* value) {
    return !vm::findMetamethod(global, *value, Metamethod::Eq)->isNil();
  };
  return has_handler(left) || has_handler(right) ? -1 : 0;
}

uint64_t nextEntryOrNil(const vm::Table* table, uint64_t position, Value* pair) {
  const uint64_t next = vm::nextEntry(table, position, pair);
  if (next == 0) pair[0] = pair[1] = Value::nil();
  return next;
}

void payForAllocations(vm::Global* global, int64_t* unpaid) {
  constexpr int kPasses = 4096;
  constexpr int kBytesPerPass = 8;  // far less than an object's size: collecting nothing should stay cheap
  *unpaid = kPasses;
  vm::addDebt(global, size_t{kPasses} * kBytesPerPass);
}

}  // namespace limb::jit
