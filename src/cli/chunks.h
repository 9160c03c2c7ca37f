// Running chunks for the command: with a traceback on errors, and open to Ctrl-C.
#pragma once

#include <lua.hpp>

namespace limb::cli {

// As lua_pcall. An error leaves a string with a traceback.
int callChunk(lua_State* state, int argument_count, int result_count);

// Whether `status` is LUA_OK. If not, pops the message and prints it, after the program's name when there is one.
bool succeeded(lua_State* state, int status, const char* program);

void printError(const char* program, const char* message);

}  // namespace limb::cli
