/* Limb's C API: that of Lua, with the same names, values and layouts. Section 4 of Lua's reference manual
 * describes every function. */
#ifndef lua_h
#define lua_h

#include <stdarg.h>
#include <stddef.h>

#include "luaconf.h"

#ifdef LUA_USER_H
#include LUA_USER_H
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The Lua release that Limb matches */

#define LUA_VERSION_MAJOR "5"
#ifdef LIMB_LUA_5_5
#define LUA_VERSION_MINOR "5"
#define LUA_VERSION_RELEASE "0"
#define LUA_VERSION_MAJOR_N 5
#define LUA_VERSION_MINOR_N 5
#define LUA_VERSION_RELEASE_N 0
#define LUA_VERSION_NUM 505
#define LUA_VERSION_RELEASE_NUM 50500
#define LUA_VERSION "Lua 5.5"
#define LUA_RELEASE "Lua 5.5.0"
#define LUAI_TOSTRAUX(text) #text
#define LUAI_TOSTR(macro) LUAI_TOSTRAUX(macro)
#else
#define LUA_VERSION_MINOR "4"
#define LUA_VERSION_RELEASE "8"
#define LUA_VERSION_NUM 504
#define LUA_VERSION_RELEASE_NUM 50408
#define LUA_VERSION "Lua 5.4"
#define LUA_RELEASE "Lua 5.4.8"
#endif
#define LUA_COPYRIGHT LUA_RELEASE " (Limb)"
#define LUA_AUTHORS "The Limb authors"

#define LUA_SIGNATURE "\033Lua" /* starts every binary chunk */

/* Defined with 129 bytes, the size that linked programs expect. */
LUA_API const char lua_ident[];

/* Types */

typedef struct lua_State lua_State;
typedef struct lua_Debug lua_Debug;

typedef LUA_INTEGER lua_Integer;
typedef LUA_UNSIGNED lua_Unsigned;
typedef LUA_NUMBER lua_Number;
typedef LUA_KCONTEXT lua_KContext;

typedef void* (*lua_Alloc)(void* user_data, void* block, size_t old_size, size_t new_size);
typedef int (*lua_CFunction)(lua_State* L);
typedef int (*lua_KFunction)(lua_State* L, int status, lua_KContext context);
typedef const char* (*lua_Reader)(lua_State* L, void* user_data, size_t* size);
typedef int (*lua_Writer)(lua_State* L, const void* bytes, size_t size, void* user_data);
typedef void (*lua_WarnFunction)(void* user_data, const char* message, int is_continued);
typedef void (*lua_Hook)(lua_State* L, lua_Debug* record);

/* States and threads */

#define LUA_OK 0
#define LUA_YIELD 1
#define LUA_ERRRUN 2
#define LUA_ERRSYNTAX 3
#define LUA_ERRMEM 4
#define LUA_ERRERR 5

#ifdef LIMB_LUA_5_5
LUA_API lua_State* lua_newstate(lua_Alloc allocator, void* user_data, unsigned seed);
#define lua_resetthread(L) lua_closethread(L, NULL)
#else
LUA_API lua_State* lua_newstate(lua_Alloc allocator, void* user_data);
LUA_API int lua_resetthread(lua_State* L);
LUA_API int lua_setcstacklimit(lua_State* L, unsigned int limit);
#endif
LUA_API void lua_close(lua_State* L);
LUA_API lua_State* lua_newthread(lua_State* L);
LUA_API int lua_closethread(lua_State* L, lua_State* from);
LUA_API int lua_status(lua_State* L);
LUA_API lua_Number lua_version(lua_State* L);
LUA_API lua_CFunction lua_atpanic(lua_State* L, lua_CFunction handler);
LUA_API lua_Alloc lua_getallocf(lua_State* L, void** user_data);
LUA_API void lua_setallocf(lua_State* L, lua_Alloc allocator, void* user_data);
LUA_API void lua_setwarnf(lua_State* L, lua_WarnFunction handler, void* user_data);
LUA_API void lua_warning(lua_State* L, const char* message, int is_continued);

#define lua_getextraspace(L) ((void*)((char*)(L)-LUA_EXTRASPACE))

/* The stack */

#define LUA_MINSTACK 20
#define LUA_RIDX_GLOBALS 2
#ifdef LIMB_LUA_5_5
#define LUA_REGISTRYINDEX (-1000 - INT_MAX / 2)
#define LUA_RIDX_MAINTHREAD 3
#define LUA_RIDX_LAST LUA_RIDX_MAINTHREAD
#else
#define LUA_REGISTRYINDEX (-LUAI_MAXSTACK - 1000)
#define LUA_RIDX_MAINTHREAD 1
#define LUA_RIDX_LAST LUA_RIDX_GLOBALS
#endif
#define lua_upvalueindex(number) (LUA_REGISTRYINDEX - (number))

LUA_API int lua_absindex(lua_State* L, int index);
LUA_API int lua_checkstack(lua_State* L, int count);
LUA_API int lua_gettop(lua_State* L);
LUA_API void lua_settop(lua_State* L, int index);
LUA_API void lua_copy(lua_State* L, int from, int to);
LUA_API void lua_rotate(lua_State* L, int index, int count);
LUA_API void lua_xmove(lua_State* from, lua_State* to, int count);
LUA_API void lua_toclose(lua_State* L, int index);
LUA_API void lua_closeslot(lua_State* L, int index);

#define lua_pop(L, count) lua_settop(L, -1 - (count))
#define lua_insert(L, index) lua_rotate(L, index, 1)
#define lua_remove(L, index) (lua_rotate(L, index, -1), lua_settop(L, -2))
#define lua_replace(L, index) (lua_copy(L, -1, index), lua_settop(L, -2))

/* Asking a value's type */

#define LUA_TNONE (-1)
#define LUA_TNIL 0
#define LUA_TBOOLEAN 1
#define LUA_TLIGHTUSERDATA 2
#define LUA_TNUMBER 3
#define LUA_TSTRING 4
#define LUA_TTABLE 5
#define LUA_TFUNCTION 6
#define LUA_TUSERDATA 7
#define LUA_TTHREAD 8
#define LUA_NUMTYPES 9
#define LUA_NUMTAGS LUA_NUMTYPES

LUA_API int lua_type(lua_State* L, int index);
LUA_API const char* lua_typename(lua_State* L, int type);
LUA_API int lua_iscfunction(lua_State* L, int index);
LUA_API int lua_isinteger(lua_State* L, int index);
LUA_API int lua_isnumber(lua_State* L, int index);
LUA_API int lua_isstring(lua_State* L, int index);
LUA_API int lua_isuserdata(lua_State* L, int index);

#define lua_isboolean(L, index) (lua_type(L, index) == LUA_TBOOLEAN)
#define lua_isfunction(L, index) (lua_type(L, index) == LUA_TFUNCTION)
#define lua_islightuserdata(L, index) (lua_type(L, index) == LUA_TLIGHTUSERDATA)
#define lua_isnil(L, index) (lua_type(L, index) == LUA_TNIL)
#define lua_isnone(L, index) (lua_type(L, index) == LUA_TNONE)
#define lua_isnoneornil(L, index) (lua_type(L, index) <= LUA_TNIL)
#define lua_istable(L, index) (lua_type(L, index) == LUA_TTABLE)
#define lua_isthread(L, index) (lua_type(L, index) == LUA_TTHREAD)

/* Reading values */

LUA_API int lua_toboolean(lua_State* L, int index);
LUA_API lua_CFunction lua_tocfunction(lua_State* L, int index);
LUA_API lua_Integer lua_tointegerx(lua_State* L, int index, int* is_converted);
LUA_API const char* lua_tolstring(lua_State* L, int index, size_t* length);
LUA_API lua_Number lua_tonumberx(lua_State* L, int index, int* is_converted);
LUA_API const void* lua_topointer(lua_State* L, int index);
LUA_API lua_State* lua_tothread(lua_State* L, int index);
LUA_API void* lua_touserdata(lua_State* L, int index);

#define lua_tointeger(L, index) lua_tointegerx(L, index, NULL)
#define lua_tonumber(L, index) lua_tonumberx(L, index, NULL)
#define lua_tostring(L, index) lua_tolstring(L, index, NULL)

/* Pushing values */

LUA_API void lua_pushboolean(lua_State* L, int truth);
LUA_API void lua_pushcclosure(lua_State* L, lua_CFunction function, int upvalue_count);
LUA_API const char* lua_pushfstring(lua_State* L, const char* format, ...);
LUA_API void lua_pushinteger(lua_State* L, lua_Integer integer);
LUA_API void lua_pushlightuserdata(lua_State* L, void* pointer);
LUA_API const char* lua_pushlstring(lua_State* L, const char* bytes, size_t length);
LUA_API void lua_pushnil(lua_State* L);
LUA_API void lua_pushnumber(lua_State* L, lua_Number number);
LUA_API const char* lua_pushstring(lua_State* L, const char* text);
LUA_API int lua_pushthread(lua_State* L);
LUA_API void lua_pushvalue(lua_State* L, int index);
LUA_API const char* lua_pushvfstring(lua_State* L, const char* format, va_list arguments);
LUA_API size_t lua_stringtonumber(lua_State* L, const char* text);
#ifdef LIMB_LUA_5_5
LUA_API const char* lua_pushexternalstring(lua_State* L, const char* bytes, size_t length, lua_Alloc release,
                                           void* user_data);
LUA_API unsigned lua_numbertocstring(lua_State* L, int index, char* buffer);
#define LUA_N2SBUFFSZ 64 /* the size of that buffer */
#endif

#define lua_pushcfunction(L, function) lua_pushcclosure(L, function, 0)
#define lua_pushglobaltable(L) ((void)lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS))
#define lua_pushliteral(L, literal) lua_pushstring(L, "" literal)

/* Operators */

#define LUA_OPADD 0
#define LUA_OPSUB 1
#define LUA_OPMUL 2
#define LUA_OPMOD 3
#define LUA_OPPOW 4
#define LUA_OPDIV 5
#define LUA_OPIDIV 6
#define LUA_OPBAND 7
#define LUA_OPBOR 8
#define LUA_OPBXOR 9
#define LUA_OPSHL 10
#define LUA_OPSHR 11
#define LUA_OPUNM 12
#define LUA_OPBNOT 13

#define LUA_OPEQ 0
#define LUA_OPLT 1
#define LUA_OPLE 2

LUA_API void lua_arith(lua_State* L, int operation);
LUA_API int lua_compare(lua_State* L, int left, int right, int operation);
LUA_API void lua_concat(lua_State* L, int count);
LUA_API void lua_len(lua_State* L, int index);
LUA_API int lua_rawequal(lua_State* L, int left, int right);
LUA_API lua_Unsigned lua_rawlen(lua_State* L, int index);

/* Tables */

LUA_API void lua_createtable(lua_State* L, int array_size, int field_count);
LUA_API int lua_next(lua_State* L, int index);
LUA_API int lua_gettable(lua_State* L, int index);
LUA_API void lua_settable(lua_State* L, int index);
LUA_API int lua_getfield(lua_State* L, int index, const char* key);
LUA_API void lua_setfield(lua_State* L, int index, const char* key);
LUA_API int lua_geti(lua_State* L, int index, lua_Integer key);
LUA_API void lua_seti(lua_State* L, int index, lua_Integer key);
LUA_API int lua_getglobal(lua_State* L, const char* name);
LUA_API void lua_setglobal(lua_State* L, const char* name);
LUA_API int lua_rawget(lua_State* L, int index);
LUA_API void lua_rawset(lua_State* L, int index);
LUA_API int lua_rawgeti(lua_State* L, int index, lua_Integer key);
LUA_API void lua_rawseti(lua_State* L, int index, lua_Integer key);
LUA_API int lua_rawgetp(lua_State* L, int index, const void* key);
LUA_API void lua_rawsetp(lua_State* L, int index, const void* key);
LUA_API int lua_getmetatable(lua_State* L, int index);
LUA_API int lua_setmetatable(lua_State* L, int index);

#define lua_newtable(L) lua_createtable(L, 0, 0)
#define lua_register(L, name, function) (lua_pushcfunction(L, function), lua_setglobal(L, name))

/* Userdata */

LUA_API void* lua_newuserdatauv(lua_State* L, size_t size, int user_value_count);
LUA_API int lua_getiuservalue(lua_State* L, int index, int number);
LUA_API int lua_setiuservalue(lua_State* L, int index, int number);

#define lua_newuserdata(L, size) lua_newuserdatauv(L, size, 1)
#define lua_getuservalue(L, index) lua_getiuservalue(L, index, 1)
#define lua_setuservalue(L, index) lua_setiuservalue(L, index, 1)

/* Loading, calling, raising and yielding */

#define LUA_MULTRET (-1)

LUA_API int lua_load(lua_State* L, lua_Reader reader, void* user_data, const char* chunk_name, const char* mode);
LUA_API int lua_dump(lua_State* L, lua_Writer writer, void* user_data, int strip);
LUA_API void lua_callk(lua_State* L, int argument_count, int result_count, lua_KContext context,
                       lua_KFunction continuation);
LUA_API int lua_pcallk(lua_State* L, int argument_count, int result_count, int message_handler, lua_KContext context,
                       lua_KFunction continuation);
LUA_API int lua_error(lua_State* L);
LUA_API int lua_resume(lua_State* L, lua_State* from, int argument_count, int* result_count);
LUA_API int lua_yieldk(lua_State* L, int result_count, lua_KContext context, lua_KFunction continuation);
LUA_API int lua_isyieldable(lua_State* L);

#define lua_call(L, argument_count, result_count) lua_callk(L, argument_count, result_count, 0, NULL)
#define lua_pcall(L, argument_count, result_count, message_handler) \
  lua_pcallk(L, argument_count, result_count, message_handler, 0, NULL)
#define lua_yield(L, result_count) lua_yieldk(L, result_count, 0, NULL)

/* The collector */

#define LUA_GCSTOP 0
#define LUA_GCRESTART 1
#define LUA_GCCOLLECT 2
#define LUA_GCCOUNT 3
#define LUA_GCCOUNTB 4
#define LUA_GCSTEP 5
#ifdef LIMB_LUA_5_5
#define LUA_GCISRUNNING 6
#define LUA_GCGEN 7
#define LUA_GCINC 8
#define LUA_GCPARAM 9

#define LUA_GCPMINORMUL 0
#define LUA_GCPMAJORMINOR 1
#define LUA_GCPMINORMAJOR 2
#define LUA_GCPPAUSE 3
#define LUA_GCPSTEPMUL 4
#define LUA_GCPSTEPSIZE 5
#define LUA_GCPN 6
#else
#define LUA_GCSETPAUSE 6
#define LUA_GCSETSTEPMUL 7
#define LUA_GCISRUNNING 9
#define LUA_GCGEN 10
#define LUA_GCINC 11
#endif

LUA_API int lua_gc(lua_State* L, int option, ...);

/* Debugging */

#define LUA_HOOKCALL 0
#define LUA_HOOKRET 1
#define LUA_HOOKLINE 2
#define LUA_HOOKCOUNT 3
#define LUA_HOOKTAILCALL 4

#define LUA_MASKCALL (1 << LUA_HOOKCALL)
#define LUA_MASKRET (1 << LUA_HOOKRET)
#define LUA_MASKLINE (1 << LUA_HOOKLINE)
#define LUA_MASKCOUNT (1 << LUA_HOOKCOUNT)

/* The letter beside a field is the lua_getinfo option that fills it in. */
struct lua_Debug {
  int event;
  const char* name;      /* n */
  const char* namewhat;  /* n */
  const char* what;      /* S */
  const char* source;    /* S */
  size_t srclen;         /* S */
  int currentline;       /* l */
  int linedefined;       /* S */
  int lastlinedefined;   /* S */
  unsigned char nups;    /* u */
  unsigned char nparams; /* u */
  char isvararg;         /* u */
#ifdef LIMB_LUA_5_5
  unsigned char extraargs; /* t */
  char istailcall;         /* t */
  int ftransfer;           /* r */
  int ntransfer;           /* r */
#else
  char istailcall;          /* t */
  unsigned short ftransfer; /* r */
  unsigned short ntransfer; /* r */
#endif
  char short_src[LUA_IDSIZE]; /* S */
  struct CallInfo* i_ci;      /* private: names the activation, and points to nothing */
};

LUA_API int lua_getstack(lua_State* L, int level, lua_Debug* record);
LUA_API int lua_getinfo(lua_State* L, const char* options, lua_Debug* record);
LUA_API const char* lua_getlocal(lua_State* L, const lua_Debug* record, int number);
LUA_API const char* lua_setlocal(lua_State* L, const lua_Debug* record, int number);
LUA_API const char* lua_getupvalue(lua_State* L, int function, int number);
LUA_API const char* lua_setupvalue(lua_State* L, int function, int number);
LUA_API void* lua_upvalueid(lua_State* L, int function, int number);
LUA_API void lua_upvaluejoin(lua_State* L, int function, int number, int source_function, int source_number);
LUA_API void lua_sethook(lua_State* L, lua_Hook hook, int mask, int count);
LUA_API lua_Hook lua_gethook(lua_State* L);
LUA_API int lua_gethookcount(lua_State* L);
LUA_API int lua_gethookmask(lua_State* L);

#ifdef LUA_COMPAT_APIINTCASTS
#define lua_pushunsigned(L, integer) lua_pushinteger(L, (lua_Integer)(integer))
#define lua_tounsignedx(L, index, is_converted) ((lua_Unsigned)lua_tointegerx(L, index, is_converted))
#define lua_tounsigned(L, index) lua_tounsignedx(L, index, NULL)
#endif

#ifdef __cplusplus
}
#endif

#endif
