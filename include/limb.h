/* What Limb adds to Lua's C API. This header is C99, and serves C++ too. */
#ifndef limb_h
#define limb_h

#ifdef __cplusplus
extern "C" {
#endif

#include "lua.h"

#include "limb_native.h"

#define LIMB_VERSION "0.2.0"

/* Untrusted scripts; see docs/embedding.md. */

/* Opens the libraries that cannot reach outside the state, in place of luaL_openlibs, and makes the state refuse binary
   chunks. Call it on a new state, before adding globals or modules. */
LUA_API void limb_opensandbox(lua_State* L);

/* Sets the deadline this far from now, or with 0 removes it. Once it passes, the state is stopped until the next call
   of this function. Returns 0, with the state stopped, if the thread that watches deadlines cannot be started. */
LUA_API int limb_settimeout(lua_State* L, double seconds);
/* What limb_settimeout was last given. */
LUA_API double limb_timeout(lua_State* L);
/* Seconds until the deadline: 0 once it has passed, and HUGE_VAL if there is none. */
LUA_API double limb_timeleft(lua_State* L);

/* Stops the state until limb_clearinterrupt. Any thread or signal handler may call it while the state is open. */
LUA_API void limb_interrupt(lua_State* L);
LUA_API void limb_clearinterrupt(lua_State* L);

/* Limits the state's memory, arrays and compiled code included; 0 is no limit. Going over raises LUA_ERRMEM. */
LUA_API void limb_setmaxmemory(lua_State* L, size_t bytes);
LUA_API size_t limb_maxmemory(lua_State* L);
LUA_API size_t limb_usedmemory(lua_State* L);

#define LIMB_OUTOFTIME 1
#define LIMB_INTERRUPTED 2
#define LIMB_OUTOFMEMORY 3

/* Why the state is stopped, or 0. In a stopped state Lua code raises an error that no script can catch. */
LUA_API int limb_stopped(lua_State* L);
/* Raises that error if the state is stopped. For a lua_CFunction that runs long, or has caught an error. */
LUA_API void limb_checkstop(lua_State* L);

/* Calling C; see docs/ffi.md. A script that has any of these can do whatever C can. */

/* The loaders of limb.ffi and limb.asm, for luaL_requiref. */
LUA_API int limb_openffi(lua_State* L);
LUA_API int limb_openasm(lua_State* L);
/* Pushes what limb.asm's `define` would give. `fallback` may be NULL. */
#define LIMB_VOLATILE 1
LUA_API void limb_pushassembly(lua_State* L, const char* signature, const char* code, const char* constraints,
                               int flags, lua_CFunction fallback);
/* Lets `require` find both modules through its searcher for C modules, as it does in the command. */
LUA_API void limb_offerforeign(lua_State* L);
/* What --compat=luajit does, which includes that. Call it after luaL_openlibs, and before loading any script. */
LUA_API void limb_openluajit(lua_State* L);

/* Options and statistics; see docs/options.md. */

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
