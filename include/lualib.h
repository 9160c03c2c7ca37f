/* Opens Lua's standard libraries, one by one or all together. */
#ifndef lualib_h
#define lualib_h

#include "lua.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LUA_VERSUFFIX "_5_" LUA_VERSION_MINOR /* of environment variables such as LUA_PATH */

#define LUA_COLIBNAME "coroutine"
#define LUA_DBLIBNAME "debug"
#define LUA_IOLIBNAME "io"
#define LUA_LOADLIBNAME "package"
#define LUA_MATHLIBNAME "math"
#define LUA_OSLIBNAME "os"
#define LUA_STRLIBNAME "string"
#define LUA_TABLIBNAME "table"
#define LUA_UTF8LIBNAME "utf8"

LUAMOD_API int luaopen_base(lua_State* L);
LUAMOD_API int luaopen_coroutine(lua_State* L);
LUAMOD_API int luaopen_debug(lua_State* L);
LUAMOD_API int luaopen_io(lua_State* L);
LUAMOD_API int luaopen_math(lua_State* L);
LUAMOD_API int luaopen_os(lua_State* L);
LUAMOD_API int luaopen_package(lua_State* L);
LUAMOD_API int luaopen_string(lua_State* L);
LUAMOD_API int luaopen_table(lua_State* L);
LUAMOD_API int luaopen_utf8(lua_State* L);

/* Also lets `require` find Limb's own modules. */
#ifdef LIMB_LUA_5_5
LUALIB_API void luaL_openselectedlibs(lua_State* L, int loaded, int preloaded);
#define luaL_openlibs(L) luaL_openselectedlibs(L, ~0, 0)

#define LUA_GLIBK 1
#define LUA_LOADLIBK 2
#define LUA_COLIBK 4
#define LUA_DBLIBK 8
#define LUA_IOLIBK 16
#define LUA_MATHLIBK 32
#define LUA_OSLIBK 64
#define LUA_STRLIBK 128
#define LUA_TABLIBK 256
#define LUA_UTF8LIBK 512
#else
LUALIB_API void luaL_openlibs(lua_State* L);
#endif

#ifdef __cplusplus
}
#endif

#endif
