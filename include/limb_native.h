/* Wide integers, vectors, arrays and typed C functions in Limb's C API. limb.h includes this; see docs/native_api.md.
 */
#ifndef LIMB_NATIVE_H
#define LIMB_NATIVE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "lua.h"

/* Types are named as scripts name them: "u256", "f32x8". A name that is not a type raises an error. A value's bytes are
   little-endian, lane 1 first, and as many as its width rounded up to bytes. */
#define LIMB_TYPENAME_SIZE 16

LUA_API void limb_pushnative(lua_State* L, const char* type, const void* bytes);
/* Whether the value has that type. If so, and `bytes` is not NULL, copies it there. */
LUA_API int limb_tonative(lua_State* L, int index, const char* type, void* bytes);
/* The value's size in bytes, or 0 if it is not an integer, vector or mask. `name` gets its type, and may be NULL. */
LUA_API size_t limb_nativetype(lua_State* L, int index, char name[LIMB_TYPENAME_SIZE]);

/* Pushes a zeroed array, and gives its elements. They stay where they are for as long as the array lives. */
LUA_API void* limb_newarray(lua_State* L, const char* element, size_t count);

/* Called once, when the memory is revoked or its last array is collected. It must not use the state. */
typedef void (*limb_Release)(void* data, void* context);

#define LIMB_READONLY 1

/* Pushes an array of the host's memory. `release` may be NULL, and is not called if this raises an error. */
LUA_API void limb_wraparray(lua_State* L, const char* element, void* data, size_t count, int flags,
                            limb_Release release, void* context);
/* Takes wrapped memory back: any later use of the array or its views raises an error. 0 if the value is not wrapped. */
LUA_API int limb_revokearray(lua_State* L, int index);
/* An array's elements, or NULL if the value is not an array of `element`, or is revoked. With a NULL `element` any
   array will do. `count` and `flags` may be NULL. */
LUA_API void* limb_toarray(lua_State* L, int index, const char* element, size_t* count, int* flags);

typedef void (*limb_Function)(void);

/* The result depends only on the arguments and what they point to, so calls may be merged, hoisted or dropped. */
#define LIMB_PURE 1

/* Pushes a Lua function that calls a plain C function, whose signature is written as in "f64(f64,i64)". Compiled code
   calls it directly, so it must not use the state. */
LUA_API void limb_pushfunction(lua_State* L, limb_Function function, const char* signature, int flags);

#ifdef __cplusplus
}
#endif

#endif
