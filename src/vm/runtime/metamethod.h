// Types, metatables and metamethods of any value. Nothing here raises.
#pragma once

#include "vm/runtime/state.h"

namespace limb::vm {

extern const int8_t kTypeOfTag[];
inline int typeOf(Tag tag) { return kTypeOfTag[static_cast<int>(tag)]; }  // a LUA_T* type
const char* typeName(int type);                                           // also of LUA_TNONE
// The name for error messages: the metatable's __name if that is a string.
const char* displayTypeName(Global* global, const Value& value);

const char* metamethodName(Metamethod event);  // with its underscores

Table* metatableOf(const Global* global, const Value& value);  // or null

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
