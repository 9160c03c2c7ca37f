// lua.h: states and threads, calls, errors, coroutines, chunks and the collector.
#include "vm/api/index.h"
#include "vm/bytecode/chunk_format.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/error.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector.h"
#include "vm/parse/load.h"

using namespace limb::vm;

extern "C" const char lua_ident[129] = "$LuaVersion: " LUA_RELEASE " (Limb) $";

#ifdef LIMB_LUA_5_5
lua_State* lua_newstate(lua_Alloc allocator, void* user_data, unsigned seed) {
  return newState(allocator, user_data, seed);
}
#else
lua_State* lua_newstate(lua_Alloc allocator, void* user_data) { return newState(allocator, user_data, std::nullopt); }
int lua_resetthread(lua_State* L) { return lua_closethread(L, nullptr); }
int lua_setcstacklimit(lua_State*, unsigned int) { return kMaxCCalls; }
#endif

void lua_close(lua_State* L) { closeState(L); }

lua_State* lua_newthread(lua_State* L) {
  lua_State* thread = pushNewThread(L);
  safepoint(L);
  return thread;
}

int lua_closethread(lua_State* L, lua_State* from) {
  if (kIsLua55 && L == from && canCloseItself(L)) closeRunningCoroutine(L);
  L->c_calls = from != nullptr ? from->c_calls : 0;
  return resetThread(L, L->status);
}

int lua_status(lua_State* L) { return L->status; }
lua_Number lua_version(lua_State*) { return LUA_VERSION_NUM; }

lua_CFunction lua_atpanic(lua_State* L, lua_CFunction handler) {
  const lua_CFunction previous = L->global->panic;
  L->global->panic = handler;
  return previous;
}

lua_Alloc lua_getallocf(lua_State* L, void** user_data) {
  if (user_data != nullptr) *user_data = L->global->heap.allocator_data;
  return L->global->heap.allocate;
}

void lua_setallocf(lua_State* L, lua_Alloc allocator, void* user_data) {
  L->global->heap.allocate = allocator;
  L->global->heap.allocator_data = user_data;
}

void lua_setwarnf(lua_State* L, lua_WarnFunction handler, void* user_data) {
  L->global->warn = handler;
  L->global->warn_data = user_data;
}

void lua_warning(lua_State* L, const char* message, int is_continued) { warn(L, message, is_continued != 0); }

void lua_callk(lua_State* L, int argument_count, int result_count, lua_KContext context, lua_KFunction continuation) {
  Value* function = L->top - argument_count - 1;
  if (continuation == nullptr || !canYield(L)) {
    call(L, function, result_count);
    return;
  }
  callYieldable(L, {continuation, context, slotNumber(L, L->base), slotNumber(L, function), 0, result_count}, 0);
}

int lua_pcallk(lua_State* L, int argument_count, int result_count, int message_handler, lua_KContext context,
               lua_KFunction continuation) {
  Value* function = L->top - argument_count - 1;
  const uint32_t handler = message_handler == 0 ? 0 : slotNumber(L, slotAt(L, message_handler));
  if (continuation == nullptr || !canYield(L)) return callProtected(L, function, result_count, handler);
  callYieldable(L, {continuation, context, slotNumber(L, L->base), slotNumber(L, function), handler, result_count},
                CallWord::kCatches);
  return LUA_OK;
}

int lua_error(lua_State* L) {
  const Value& error = L->top[-1];
  if (error.isString() && error.string == L->global->memory_error_message) throwStatus(L, LUA_ERRMEM);
  raiseValue(L);
}

int lua_resume(lua_State* L, lua_State* from, int argument_count, int* result_count) {
  return resumeFromC(L, from, argument_count, result_count);
}

int lua_yieldk(lua_State* L, int result_count, lua_KContext context, lua_KFunction continuation) {
  yieldFromC(L, result_count, continuation, context);
  return 0;
}

int lua_isyieldable(lua_State* L) { return L == L->global->main_thread ? canYield(L) : L->yield_barriers == 0; }

int lua_load(lua_State* L, lua_Reader reader, void* user_data, const char* chunk_name, const char* mode) {
  return loadChunk(L, reader, user_data, chunk_name, mode);
}

int lua_dump(lua_State* L, lua_Writer writer, void* user_data, int strip) {
  const Value& function = L->top[-1];
  if (function.tag != Tag::LuaClosure) return 1;
  const int top = lua_gettop(L);
  const int status = dumpChunk(L, function.closure->prototype, writer, user_data, strip != 0);
  if (kIsLua55) lua_settop(L, top);
  return status;
}

int lua_gc(lua_State* L, int option, ...) {
  std::array<int64_t, 3> values = {};
  va_list arguments;
  va_start(arguments, option);
#ifdef LIMB_LUA_5_5
  if (option == LUA_GCSTEP) values[0] = static_cast<int64_t>(va_arg(arguments, size_t));
  const int count = option == LUA_GCPARAM ? 2 : 0;
#else
  const bool takes_one = option == LUA_GCSTEP || option == LUA_GCSETPAUSE || option == LUA_GCSETSTEPMUL;
  const int count = option == LUA_GCINC ? 3 : option == LUA_GCGEN ? 2 : takes_one;
#endif
  for (int index = 0; index < count; ++index) values[index] = va_arg(arguments, int);
  va_end(arguments);
  return controlCollector(L, option, values);
}
