// Protected calls. The first Ctrl-C during one raises an error through a hook, and a second ends the process.
#include "cli/chunks.h"

#include <limb.h>

#include <csignal>
#include <cstdio>
#include <iterator>

#include "cli/deadline.h"

namespace limb::cli {
namespace {

// A signal handler has no other way to find its state.
lua_State* volatile interruptible_state = nullptr;

void raiseInterruption(lua_State* state, lua_Debug* /*event*/) {
  lua_sethook(state, nullptr, 0, 0);
  luaL_error(state, "interrupted!");
}

void onInterrupt(int /*signal*/) {
  lua_sethook(interruptible_state, raiseInterruption, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 1);
}

// Without SA_RESTART, so that a read which is waiting gives up.
void handleInterruptOnce(void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
}

int describeError(lua_State* state) {
  if (lua_isstring(state, 1) == 0) {
    if (luaL_callmeta(state, 1, "__tostring") != 0 && lua_type(state, -1) == LUA_TSTRING) return 1;
    lua_pushfstring(state, "(error object is a %s value)", luaL_typename(state, 1));
  }
  luaL_traceback(state, state, lua_tostring(state, -1), 1);
  return 1;
}

void printMemoryLimit(const char* program, size_t limit) {
  const char* const units[] = {" bytes", "K", "M", "G"};
  size_t unit = 0;
  for (; limit % 1024 == 0 && unit + 1 < std::size(units); ++unit) limit /= 1024;
  char message[96];
  std::snprintf(message, sizeof message, "not enough memory: ran out of memory at the limit of %zu%s", limit,
                units[unit]);
  printError(program, message);
}

}  // namespace

int callChunk(lua_State* state, int argument_count, int result_count) {
  const int handler = lua_gettop(state) - argument_count;
  lua_pushcfunction(state, describeError);
  lua_insert(state, handler);
  interruptible_state = state;
  handleInterruptOnce(onInterrupt);
  const int status = lua_pcall(state, argument_count, result_count, handler);
  handleInterruptOnce(SIG_DFL);
  lua_remove(state, handler);
  return status;
}

bool succeeded(lua_State* state, int status, const char* program) {
  if (status == LUA_OK) return true;
  const char* message = lua_tostring(state, -1);
  if (limb_stopped(state) == LIMB_OUTOFTIME) ignoreDeadline();
  if (status == LUA_ERRMEM && limb_maxmemory(state) != 0) {
    printMemoryLimit(program, limb_maxmemory(state));
  } else {
    printError(program, message != nullptr ? message : "(error message not a string)");
  }
  lua_pop(state, 1);
  return false;
}

void printError(const char* program, const char* message) {
  if (program != nullptr) std::fprintf(stderr, "%s: ", program);
  std::fprintf(stderr, "%s\n", message);
  std::fflush(stderr);
}

}  // namespace limb::cli
