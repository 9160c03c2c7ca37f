/* What Limb adds to Lua's C API. This header is C99, and serves C++ too. */
#ifndef limb_h
#define limb_h

#ifdef __cplusplus
extern "C" {
#endif

#include "lua.h"

#include "limb_native.h"

#define LIMB_VERSION "0.1.0"

/* Applies one of the command's long options, such as "--jit=off". Returns NULL, or a message that says what would be
   right. The options in the environment variable LIMB_OPTIONS are applied to every new state. */
LUA_API const char* limb_setoption(lua_State* L, const char* option);

/* The name of the compiler's statistic number `index`, counting from 0, with its value in `value`; NULL past the last.
   The names are those of --stats=json. */
LUA_API const char* limb_statistic(lua_State* L, int index, lua_Unsigned* value);

/* Prints the reports that options asked for. lua_close does so too; this is for a process that exits without it. */
LUA_API void limb_finish(lua_State* L);

#ifdef __cplusplus
}
#endif

#endif
