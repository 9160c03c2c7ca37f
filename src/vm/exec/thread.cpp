// The life of a state and of its threads.
#include "vm/exec/thread.h"

#include <cstdlib>
#include <ctime>
#include <new>

#include "lua.h"
#include "vm/cache/field_cache.h"
#include "vm/debug/hook_mask.h"
#include "vm/debug/sampler.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"
#include "vm/exec/closing.h"
#include "vm/exec/compiler.h"
#include "vm/exec/error.h"
#include "vm/gc/collector.h"
#include "vm/limits/alarm.h"
#include "vm/object/list.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"
#include "vm/table/table.h"

namespace limb::vm {
namespace {

// The bottom frame, a small body, and a C function above it.
constexpr int kInitialStack = LUA_MINSTACK + 16;
constexpr uint32_t kFirstGlobalCount = 40;  // the standard libraries, and a few more

char* extraSpaceOf(lua_State* thread) { return reinterpret_cast<char*>(thread) - LUA_EXTRASPACE; }

lua_State* tryNewThread(Global* global) {
  constexpr size_t kStackBytes = (kInitialStack + kExtraStack) * sizeof(Value);
  auto* stack = static_cast<Value*>(tryResizeBlock(global, nullptr, 0, kStackBytes));
  if (stack == nullptr) return nullptr;
  lua_State* thread = tryAllocateThread(global, sizeof(lua_State));
  if (thread == nullptr) {
    freeBlock(global, stack, kStackBytes);
    return nullptr;
  }
  const Object header = *thread;
  new (thread) lua_State{header};
  thread->global = global;
  thread->hook_countdown = kIdleCountdown;
  thread->stack = stack;
  thread->stack_limit = stack + kInitialStack;
  thread->base = thread->top = stack + 1;
  for (Value* slot = stack; slot < stackEnd(thread); ++slot) slot->tag = Tag::Nil;
  CallWord::make(Tag::Nil, CallKind::C, uint64_t{0}).storeIn(stack);
  return thread;
}

String* tryNewPinnedString(Global* global, std::string_view text) {
  String* string = tryNewString(global, text.data(), text.size());
  if (string != nullptr) pinString(string);
  return string;
}

void fillGlobal(lua_State* state, void*) {
  Global* global = state->global;
  for (int event = 0; event < static_cast<int>(Metamethod::Count); ++event) {
    global->metamethod_names[event] = tryNewPinnedString(global, metamethodName(static_cast<Metamethod>(event)));
    if (global->metamethod_names[event] == nullptr) raiseMemoryError(state);
  }
  Table* registry = newTable(state, LUA_RIDX_LAST);
  global->registry = Value::ofObject(registry);
  global->library.names[static_cast<int>(LibraryName::Count)] = pinString(newString(state, "n"));
  if (kIsLua55) setInteger(state, registry, 1, Value::ofBoolean(false));  // for luaL_ref
  setInteger(state, registry, LUA_RIDX_MAINTHREAD, Value::ofObject(state));
  setInteger(state, registry, LUA_RIDX_GLOBALS, Value::ofObject(newOwnedTable(state, kFirstGlobalCount)));
}

bool tryFillGlobal(Global* global) {
  global->memory_error_message = tryNewPinnedString(global, "not enough memory");
  if (global->memory_error_message == nullptr || !tryOpenFieldCache(global)) return false;
  lua_State* state = tryNewThread(global);
  if (state == nullptr) return false;
  std::memset(extraSpaceOf(state), 0, LUA_EXTRASPACE);
  global->main_thread = global->running = state;
  return runProtected(state, fillGlobal, nullptr, 1) == LUA_OK;
}

void freeGlobal(Global* global) {
  const Allocator allocate = global->heap.allocate;
  void* allocator_data = global->heap.allocator_data;
  removeAlarm(&global->limits.alarm);
  closeForeign(global);
  giveBackExternalStrings(global);
  release(global, global->external_strings);
  closeFieldCache(global);
  closeHeap(global);
  if (global->compiler != nullptr) global->compiler->destroy();
  allocate(allocator_data, global, sizeof(Global), 0);
}

// Differs between runs, where addresses are randomized, and between states, unless a test wants a run repeated.
uint64_t makeSeed(const Global* global, std::optional<uint64_t> given) {
  if (const char* fixed = secure_getenv("LIMB_HASH_SEED")) return std::strtoull(fixed, nullptr, 10);
  return given.value_or((reinterpret_cast<uint64_t>(global) ^ reinterpret_cast<uint64_t>(&global) << 17) +
                        std::time(nullptr));
}

void warnOfError(lua_State* state, const char* where) {
  const Value& error = state->top[-1];
  warn(state, "error in ", true);
  warn(state, where, true);
  warn(state, " (", true);
  warn(state, error.isString() ? error.string->data() : "error object is not a string", true);
  warn(state, ")", false);
}

}  // namespace

lua_State* newState(Allocator allocate, void* allocator_data, std::optional<uint64_t> seed) {
  void* memory = allocate(allocator_data, nullptr, LUA_TTHREAD, sizeof(Global));
  if (memory == nullptr) return nullptr;
  auto* global = new (memory) Global{};
  global->loop_threshold = global->call_threshold = INT32_MAX;
  if (!tryOpenHeap(global, allocate, allocator_data, makeSeed(global, seed)) || !tryFillGlobal(global)) {
    freeGlobal(global);
    return nullptr;
  }
  startCollector(global);
  global->compiler = createCompiler(global);
  return global->main_thread;
}

void giveBackExternalStrings(Global* global) {
  List<ExternalString>& strings = global->external_strings;
  while (strings.size > 0) strings.data[--strings.size].giveBack();
}

void closeState(lua_State* state) {
  Global* global = state->global;
  state = global->main_thread;
  switchTo(state);
  resetThread(state, LUA_OK);
  state->top = state->base;
  if (global->sampler != nullptr) global->sampler->sample(state);  // while the functions still exist
  finalizeAll(state);
  if (global->sampler != nullptr) global->sampler->stop();
  freeGlobal(global);
}

lua_State* tryNewCoroutine(const lua_State* creator) {
  lua_State* thread = tryNewThread(creator->global);
  if (thread == nullptr) return nullptr;
  std::memcpy(extraSpaceOf(thread), extraSpaceOf(creator->global->main_thread), LUA_EXTRASPACE);
  thread->hook = creator->hook;
  thread->hook_mask = creator->hook_mask;
  thread->hook_period = creator->hook_period;
  if ((thread->hook_mask & LUA_MASKCOUNT) != 0) thread->hook_countdown = thread->hook_period;
  return thread;
}

lua_State* pushNewThread(lua_State* state) {
  Global* global = state->global;
  lua_State* thread = allocateOrRaise(state, [state] { return tryNewCoroutine(state); });
  objectBarrier(global, state);
  push(state, Value::ofObject(thread));
  return thread;
}

int resetThread(lua_State* state, int status) {
  state->top = liveTop(state);
  state->base = state->stack + 1;
  state->status = LUA_OK;
  state->activation = state->resume_activation = nullptr;
  state->resumer = nullptr;
  state->yield_barriers = 0;
  state->continuations.size = 0;
  state->hook_shield = 0;
  state->yielded_in_hook = false;
  status = closeDropped(state, 1, status == LUA_YIELD ? LUA_OK : status, 0);
  const Value error = state->top[-1];
  state->top = state->base;
  if (status != LUA_OK) push(state, error);
  state->c_calls = 0;
  shrinkStack(state);
  return status;
}

void freeThreadParts(Global* global, lua_State* thread) {
  freeBlock(global, thread->stack, (stackEnd(thread) - thread->stack) * sizeof(Value));
  release(global, thread->to_be_closed);
  release(global, thread->continuations);
  freeBlock(global, thread->landmarks, sizeof(Landmarks));
}

void callFinalizer(lua_State* state, const Value& object) {
  const Value finalizer = *findMetamethod(state->global, object, Metamethod::Gc);
  if (finalizer.isNil()) return;
  objectBarrier(state->global, state);
  const uint32_t hook_shield = state->hook_shield;
  Instruction* traced_pc = state->traced_pc;
  pushShield(state, liveTop(state), CallWord::kForFinalizer);
  state->hook_shield = slotNumber(state, state->base);
  push(state, finalizer);
  push(state, object);
  if (callProtected(state, state->base, 0, 0) != LUA_OK) warnOfError(state, "__gc");
  state->hook_shield = hook_shield;
  state->traced_pc = traced_pc;
  popShield(state);
}

void warn(lua_State* state, const char* message, bool continues) {
  const Global* global = state->global;
  if (global->warn != nullptr) global->warn(global->warn_data, message, continues);
}

}  // namespace limb::vm
