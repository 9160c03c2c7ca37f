// Protected calls. The first Ctrl-C during one raises an error through a hook, and a second ends the process.
#include "cli/chunks.h"

#include <limb.h>

#include <csignal>
#include <cstdio>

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
  char shortage[96];
  if (const size_t limit = limb_maxmemory(state); status == LUA_ERRMEM && limit != 0) {
    std::snprintf(shortage, sizeof shortage, "not enough memory (the script ran out of memory at its limit of %gM)",
                  static_cast<double>(limit) / (1 << 20));
    message = shortage;
  }
  printError(program, message != nullptr ? message : "(error message not a string)");
  lua_pop(state, 1);
  return false;
}

void printError(const char* program, const char* message) {
  if (program != nullptr) std::fprintf(stderr, "%s: ", program);
  std::fprintf(stderr, "%s\n", message);
  std::fflush(stderr);
}

}  // namespace limb::cli
