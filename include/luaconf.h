/* The configuration of Limb's Lua 5.4 API: number types, limits, paths and linkage.
 *
 * These values are part of the binary interface, and equal those of Lua 5.4 on 64-bit Linux. They are not options. */
#ifndef luaconf_h
#define luaconf_h

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* Linkage. The headers give the functions C linkage in C++ too. */
#define LUA_API extern __attribute__((visibility("default")))
#define LUALIB_API LUA_API
#define LUAMOD_API LUA_API

/* Integers */
#define LUA_INT_INT 1
#define LUA_INT_LONG 2
#define LUA_INT_LONGLONG 3
#define LUA_INT_TYPE LUA_INT_LONGLONG
#define LUA_32BITS 0

#define LUA_INTEGER long long
#define LUA_UNSIGNED unsigned long long
#define LUAI_UACINT LUA_INTEGER
#define LUA_MAXINTEGER __LONG_LONG_MAX__
#define LUA_MININTEGER (-LUA_MAXINTEGER - 1)
#define LUA_MAXUNSIGNED (LUA_MAXINTEGER * 2ULL + 1)
#define LUA_INTEGER_FRMLEN "ll"
#define LUA_INTEGER_FMT "%lld"
#define lua_integer2str(buffer, size, integer) snprintf(buffer, size, LUA_INTEGER_FMT, (LUA_INTEGER)(integer))

/* Floats */
#define LUA_FLOAT_FLOAT 1
#define LUA_FLOAT_DOUBLE 2
#define LUA_FLOAT_LONGDOUBLE 3
#define LUA_FLOAT_TYPE LUA_FLOAT_DOUBLE

#define LUA_NUMBER double
#define LUAI_UACNUMBER LUA_NUMBER
#define LUA_NUMBER_FRMLEN ""
#define LUA_NUMBER_FMT "%.14g"
#define l_floatatt(attribute) (DBL_##attribute)
#define l_mathop(function) function
#define l_floor(number) floor(number)
#define l_sprintf(buffer, size, format, item) snprintf(buffer, size, format, item)
#define lua_number2str(buffer, size, number) snprintf(buffer, size, LUA_NUMBER_FMT, (LUA_NUMBER)(number))
#define lua_str2number(text, end) strtod(text, end)
#define lua_getlocaledecpoint() (*localeconv()->decimal_point)

/* Stores a float with an integer value in *result and gives 1, or gives 0 when it is out of range. */
#define lua_numbertointeger(number, result) \
  ((number) < 9223372036854775808.0 && (number) >= -9223372036854775808.0 && (*(result) = (LUA_INTEGER)(number), 1))

#define LUA_KCONTEXT intptr_t

/* Sizes */
#define LUAI_MAXSTACK 1000000          /* slots in one thread's stack */
#define LUA_EXTRASPACE (sizeof(void*)) /* the host's bytes before each lua_State */
#define LUA_IDSIZE 60                  /* lua_Debug's short_src */
#define LUAL_BUFFERSIZE 1024           /* the bytes inside a luaL_Buffer */

/* Where `require` looks: the places that Debian's Lua 5.4 searches. */
#define LUA_DIRSEP "/"
#define LUA_PATH_SEP ";"
#define LUA_PATH_MARK "?"
#define LUA_EXEC_DIR "!"
#define LUA_IGMARK "-"

#define LUA_VDIR "5.4"
#define LUA_ROOT "/usr/local/"
#define LUA_LDIR "/usr/local/share/lua/5.4/"
#define LUA_CDIR "/usr/local/lib/lua/5.4/"

#define LIMB_LUA_TEMPLATES(directory) directory "?.lua;" directory "?/init.lua"
#define LUA_PATH_DEFAULT       \
  LIMB_LUA_TEMPLATES(LUA_LDIR) \
  ";" LIMB_LUA_TEMPLATES(LUA_CDIR) ";" LIMB_LUA_TEMPLATES("/usr/share/lua/5.4/") ";" LIMB_LUA_TEMPLATES("./")
#define LUA_CPATH_DEFAULT \
  LUA_CDIR "?.so;/usr/lib/x86_64-linux-gnu/lua/5.4/?.so;/usr/lib/lua/5.4/?.so;" LUA_CDIR "loadall.so;./?.so"

/* Older names, for sources that ask for them. */
#ifdef LUA_COMPAT_5_3
#define LUA_COMPAT_MATHLIB
#define LUA_COMPAT_APIINTCASTS
#define LUA_COMPAT_LT_LE
#define lua_objlen(L, index) lua_rawlen(L, index)
#define lua_strlen(L, index) lua_rawlen(L, index)
#define lua_equal(L, left, right) lua_compare(L, left, right, LUA_OPEQ)
#define lua_lessthan(L, left, right) lua_compare(L, left, right, LUA_OPLT)
#endif

#endif
