/* The configuration of Limb's Lua API: number types, limits, paths and linkage.
 *
 * These values are part of the binary interface, and equal those of Lua on 64-bit Linux. They are not options. */
#ifndef luaconf_h
#define luaconf_h

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* Linkage. The headers give the functions C linkage in C++ too. */
#define LUA_API extern __attribute__((visibility("default")))
#define LUALIB_API LUA_API
#define LUAMOD_API LUA_API

/* For what the files of one module share, and do not export: a function, and a variable's declaration and definition.
 */
#define LUAI_FUNC extern __attribute__((visibility("internal")))
#define LUAI_DDEC(declaration) LUAI_FUNC declaration
#define LUAI_DDEF

/* Which way a test usually goes */
#ifndef luai_likely
#define luai_likely(condition) __builtin_expect(!!(condition), 1)
#define luai_unlikely(condition) __builtin_expect(!!(condition), 0)
#endif
#if defined(LUA_LIB) || defined(LUA_CORE)
#define l_likely(condition) luai_likely(condition)
#define l_unlikely(condition) luai_unlikely(condition)
#endif

/* Switches of Lua's own build, which a module's build may set and its source may test. The library ignores them. */
#ifdef LUA_USE_LINUX
#define LUA_USE_DLOPEN
#define LUA_USE_POSIX
#endif
#ifdef LUA_USE_APICHECK
#include <assert.h>
#define luai_apicheck(L, condition) assert(condition)
#endif

/* Integers */
#define LUA_INT_INT 1
#define LUA_INT_LONG 2
#define LUA_INT_LONGLONG 3
#define LUA_INT_DEFAULT LUA_INT_LONGLONG
#define LUA_INT_TYPE LUA_INT_DEFAULT
#define LUA_32BITS 0
#define LUA_C89_NUMBERS 0
#define LUAI_IS32INT 1 /* an int has at least 32 bits */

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
#define LUA_FLOAT_DEFAULT LUA_FLOAT_DOUBLE
#define LUA_FLOAT_TYPE LUA_FLOAT_DEFAULT

#define LUA_NUMBER double
#define LUAI_UACNUMBER LUA_NUMBER
#define LUA_NUMBER_FRMLEN ""
#ifdef LIMB_LUA_5_5
#define LUA_NUMBER_FMT "%.15g"
#define LUA_NUMBER_FMT_N "%.17g"
#else
#define LUA_NUMBER_FMT "%.14g"
#endif
#define l_floatatt(attribute) (DBL_##attribute)
#define l_mathop(function) function
#define l_floor(number) floor(number)
#define l_sprintf(buffer, size, format, item) snprintf(buffer, size, format, item)
#define lua_number2str(buffer, size, number) snprintf(buffer, size, LUA_NUMBER_FMT, (LUA_NUMBER)(number))
#define lua_str2number(text, end) strtod(text, end)
#define lua_number2strx(L, buffer, size, format, number) \
  ((void)(L), snprintf(buffer, size, format, (LUA_NUMBER)(number)))
#define lua_strx2number(text, end) strtod(text, end)
#define lua_pointer2str(buffer, size, pointer) snprintf(buffer, size, "%p", pointer)
#ifndef lua_getlocaledecpoint
#define lua_getlocaledecpoint() (*localeconv()->decimal_point)
#endif

/* Stores a float with an integer value in *result and gives 1, or gives 0 when it is out of range. */
#define lua_numbertointeger(number, result) \
  ((number) < 9223372036854775808.0 && (number) >= -9223372036854775808.0 && (*(result) = (LUA_INTEGER)(number), 1))

#define LUA_KCONTEXT intptr_t

/* Sizes */
#define LUAI_MAXSTACK 1000000          /* slots in one thread's stack */
#define LUA_EXTRASPACE (sizeof(void*)) /* the host's bytes before each lua_State */
#define LUA_IDSIZE 60                  /* lua_Debug's short_src */
#define LUAL_BUFFERSIZE 1024           /* the bytes inside a luaL_Buffer */

/* Members that give a union the alignment that userdata have at the least. */
#define LUAI_MAXALIGN  \
  void* as_pointer;    \
  LUA_NUMBER as_float; \
  LUA_INTEGER as_integer

/* Where `require` looks: the places that Debian's Lua searches, and those of systems that use lib64. */
#define LUA_DIRSEP "/"
#define LUA_PATH_SEP ";"
#define LUA_PATH_MARK "?"
#define LUA_EXEC_DIR "!"
#define LUA_IGMARK "-"

#ifdef LIMB_LUA_5_5
#define LUA_VDIR "5.5"
#define LUA_COMPAT_GLOBAL /* `global` can be a name too */
#else
#define LUA_VDIR "5.4"
#endif
#define LUA_ROOT "/usr/local/"
#define LUA_LDIR "/usr/local/share/lua/" LUA_VDIR "/"
#define LUA_CDIR "/usr/local/lib/lua/" LUA_VDIR "/"
#define LUA_ROOT2 "/usr/"
#define LUA_LDIR2 "/usr/share/lua/" LUA_VDIR "/"
#define LUA_CDIR2 "/usr/lib/" DEB_HOST_MULTIARCH "/lua/" LUA_VDIR "/"
#define LUA_CDIR3 "/usr/lib/lua/" LUA_VDIR "/"
#if !defined(DEB_HOST_MULTIARCH) && defined(__aarch64__)
#define DEB_HOST_MULTIARCH "aarch64-linux-gnu"
#elif !defined(DEB_HOST_MULTIARCH)
#define DEB_HOST_MULTIARCH "x86_64-linux-gnu"
#endif
#define LIMB_CDIR64 "/usr/local/lib64/lua/" LUA_VDIR "/"
#define LIMB_SYSTEM_CDIR64 "/usr/lib64/lua/" LUA_VDIR "/"

#ifndef LUA_PATH_DEFAULT
#define LUA_PATH_DEFAULT                                                                                         \
  LUA_LDIR "?.lua;" LUA_LDIR "?/init.lua;" LUA_CDIR "?.lua;" LUA_CDIR "?/init.lua;" LUA_LDIR2 "?.lua;" LUA_LDIR2 \
           "?/init.lua;" LIMB_SYSTEM_CDIR64 "?.lua;" LIMB_SYSTEM_CDIR64 "?/init.lua;./?.lua;./?/init.lua"
#endif
/* Where there is a lib64, lib may have modules for 32 bits, so it comes after. */
#ifndef LUA_CPATH_DEFAULT
#define LUA_CPATH_DEFAULT                                                                                      \
  LIMB_CDIR64 "?.so;" LUA_CDIR "?.so;" LUA_CDIR2 "?.so;" LIMB_SYSTEM_CDIR64 "?.so;" LUA_CDIR3 "?.so;" LUA_CDIR \
              "loadall.so;./?.so"
#endif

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
