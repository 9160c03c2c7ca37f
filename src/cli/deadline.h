// What the command adds to --timeout. The library stops Lua code; the command also ends a process that waits in C, and
// fails one whose time ran out where no error can show, as in a finalizer at exit.
#pragma once

#include <lua.hpp>

namespace limb::cli {

// Does nothing unless the state has a deadline.
void watchDeadline(lua_State* state, const char* program);
// For when the script has been stopped, and the error is about to be printed.
void ignoreDeadline();

// The prompt waits with no deadline, and gives each entry the whole time.
void pauseDeadline(lua_State* state);
void restartDeadline(lua_State* state);

}  // namespace limb::cli
