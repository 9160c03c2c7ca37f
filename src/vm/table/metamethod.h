// Types, metatables and metamethods of any value. Nothing here raises.
#pragma once

#include "lua.h"
#include "vm/object/state.h"
#include "vm/object/userdata.h"
#include "vm/table/shape.h"

namespace limb::vm {

inline constexpr int8_t kTypeOfTag[] = {
    LUA_TNIL,      LUA_TBOOLEAN,  LUA_TBOOLEAN, LUA_TNUMBER,   LUA_TNUMBER,   LUA_TLIGHTUSERDATA,
    LUA_TFUNCTION, LUA_TFUNCTION, LUA_TSTRING,  LUA_TSTRING,   LUA_TTABLE,    LUA_TFUNCTION,
    LUA_TFUNCTION, LUA_TUSERDATA, LUA_TTHREAD,  LUA_TUSERDATA, LUA_TUSERDATA,
};
static_assert(std::size(kTypeOfTag) == static_cast<size_t>(Tag::Vector) + 1);

inline int typeOf(Tag tag) { return kTypeOfTag[static_cast<int>(tag)]; }
const char* typeName(int type);  // also of LUA_TNONE
// The name for error messages: the metatable's __name if that is a string.
const char* displayTypeName(Global* global, const Value& value);

const char* metamethodName(Metamethod event);  // with its underscores

// Both give null for no metatable.
Table* metatableOfBox(const Global* global, const Box* box);
inline Table* metatableOf(const Global* global, const Value& value) {
  if (value.isTable()) return metatableOf(value.table);
  if (value.tag == Tag::Userdata) return value.userdata->metatable;
  return value.isBox() ? metatableOfBox(global, value.box) : global->type_metatables[typeOf(value.tag)];
}

// Never null: a shared nil when there is none. The metatable may be null.
const Value* findMetamethod(const Global* global, const Table* metatable, Metamethod event);
inline const Value* findMetamethod(const Global* global, const Value& value, Metamethod event) {
  return findMetamethod(global, metatableOf(global, value), event);
}
// The first operand's, or else the second's.
inline const Value* findEitherMetamethod(const Global* global, const Value& first, const Value& second,
                                         Metamethod event) {
  const Value* handler = findMetamethod(global, first, event);
  return handler->isNil() ? findMetamethod(global, second, event) : handler;
}

}  // namespace limb::vm
