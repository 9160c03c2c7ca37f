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
    LUA_TFUNCTION, LUA_TUSERDATA, LUA_TTHREAD,  LUA_TUSERDATA, LUA_TUSERDATA, LUA_TUSERDATA,
};
static_assert(std::size(kTypeOfTag) == static_cast<size_t>(Tag::Vector) + 1);

// What `type` gives, as an index of LibraryState::names. C sees cdata as userdata, since it knows only nine types.
inline constexpr auto kNameOfTag = [] {
  auto names = std::to_array(kTypeOfTag);
  names[static_cast<int>(Tag::Cdata)] = static_cast<int8_t>(LibraryName::Cdata);
  return names;
}();
inline String* nameOfType(const Global* global, Tag tag) {
  return global->library.names[kNameOfTag[static_cast<int>(tag)]];
}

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
  if (value.isCdata()) return global->foreign.metatable;
  return value.isBox() ? metatableOfBox(global, value.box) : global->type_metatables[typeOf(value.tag)];
}

// Never null: a shared nil when there is none. The metatable may be null.
const Value* findMetamethod(const Global* global, const Table* metatable, Metamethod event);

// An operation on cdata that C gives no meaning goes to the *metatypes* of its operands, if they have a field of this
// name. All others go to the metatable that cdata share. Which it is depends only on the operands' types, and on a key
// that is a string. Defined in vm/ffi.
struct Metatypes {
  Table* tables[2];  // or null
  String* name;
};
Metatypes metatypesFor(const Global* global, Metamethod event, const Value& first, const Value& second);
const Value* findCdataMetamethod(const Global* global, Metamethod event, const Value& first, const Value& second);

// For __index and __newindex of cdata it gives the predefined one, since it does not know the key.
inline const Value* findMetamethod(const Global* global, const Value& value, Metamethod event) {
  if (value.isCdata() && event > Metamethod::NewIndex) return findCdataMetamethod(global, event, value, value);
  return findMetamethod(global, metatableOf(global, value), event);
}
inline const Value* findAccessMetamethod(const Global* global, const Value& object, const Value& key,
                                         Metamethod event) {
  return object.isCdata() ? findCdataMetamethod(global, event, object, key) : findMetamethod(global, object, event);
}
// The first operand's, or else the second's.
inline const Value* findEitherMetamethod(const Global* global, const Value& first, const Value& second,
                                         Metamethod event) {
  if (first.isCdata()) return findCdataMetamethod(global, event, first, second);
  const Value* handler = findMetamethod(global, first, event);
  if (!handler->isNil()) return handler;
  return second.isCdata() ? findCdataMetamethod(global, event, first, second) : findMetamethod(global, second, event);
}

}  // namespace limb::vm
