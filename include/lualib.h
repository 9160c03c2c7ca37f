/* Opens Lua 5.4's standard libraries, one by one or all together. */
#ifndef lualib_h
#define lualib_h

#include "lua.h"

#ifdef __cplusplus
extern "C" {
#endif

#define LUA_VERSUFFIX "_5_4" /* of environment variables such as LUA_PATH_5_4 */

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
LUALIB_API void luaL_openlibs(lua_State* L);

#ifdef __cplusplus
}
#endif

#endif
