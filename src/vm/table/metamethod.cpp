// Finding a value's type, metatable and metamethods.
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

const Value kAbsent{};

constexpr const char* kMetamethodNames[] = {
    "__index", "__newindex", "__gc",  "__mode", "__len",    "__eq",   "__add",   "__sub", "__mul",
    "__mod",   "__pow",      "__div", "__idiv", "__band",   "__bor",  "__bxor",  "__shl", "__shr",
    "__unm",   "__bnot",     "__lt",  "__le",   "__concat", "__call", "__close",
};
static_assert(std::size(kMetamethodNames) == static_cast<size_t>(Metamethod::Count));

constexpr const char* kTypeNames[] = {"no value", "nil",   "boolean",  "userdata", "number",
                                      "string",   "table", "function", "userdata", "thread"};

}  // namespace

const char* typeName(int type) { return kTypeNames[type + 1]; }
const char* metamethodName(Metamethod event) { return kMetamethodNames[static_cast<int>(event)]; }

const char* displayTypeName(Global* global, const Value& value) {
  const bool has_own = value.isTable() || value.tag == Tag::Userdata || value.isBox() || value.isCdata();
  if (const Table* metatable = has_own ? metatableOf(global, value) : nullptr) {
    const String* key = tryNewString(global, "__name", 6);
    const Value* name = key != nullptr ? findShortString(metatable, key) : &kAbsent;
    if (name->isString()) return name->string->data();
  }
  return typeName(typeOf(value.tag));
}

Table* metatableOfBox(const Global* global, const Box* box) {
  if (global->box_metatables == nullptr) return nullptr;
  const Value metatable = getInteger(global->box_metatables, box->type_code);
  return metatable.isTable() ? metatable.table : nullptr;
}

const Value* findMetamethod(const Global* global, const Table* metatable, Metamethod event) {
  if (metatable == nullptr || !mayHaveMetamethod(metatable, event)) return &kAbsent;
  return findShortString(metatable, global->metamethod_names[static_cast<int>(event)]);
}

const Value* findCdataMetamethod(const Global* global, Metamethod event, const Value& first, const Value& second) {
  const Metatypes metatypes = metatypesFor(global, event, first, second);
  for (const Table* table : metatypes.tables) {
    const Value* handler = table != nullptr ? findShortString(table, metatypes.name) : &kAbsent;
    if (!handler->isNil()) return handler;
  }
  return findMetamethod(global, global->foreign.metatable, event);
}

}  // namespace limb::vm
