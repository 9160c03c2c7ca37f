// Cache misses, and the rare parts of entering a function.
#include "vm/interp/slow_paths.h"

#include "vm/debug/hook.h"
#include "vm/exec/call.h"
#include "vm/object/userdata.h"
#include "vm/table/construction.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

// How long a counter runs while a hook keeps the compiler away.
constexpr int32_t kHookedPeriod = 1000;

// Longer __newindex chains, and loops, are left to the runtime.
constexpr int kShortChain = 8;

// In `c` of a store with an empty cache: it has run before.
constexpr uint16_t kHasRun = 1;

constexpr uint32_t kHashedByPayload = kEqualByPayload | tagSet(Tag::Table, Tag::Userdata, Tag::Cdata);

void cacheSlot(Instruction* pc, const Table* table, const Value* slot) {
  const size_t offset = (slot - table->slots) * sizeof(Value);
  if (offset > UINT16_MAX) return;
  pc->shape_id = table->shape_id;
  pc->c = static_cast<uint16_t>(offset);
}

inline const Value* metamethodOf(const Global* global, const Table* table, Metamethod event) {
  if (lacksMetamethod(table, event)) return nullptr;
  return placeInMetatable(metatableOf(table), global->metamethod_names[static_cast<int>(event)]);
}

// Null unless it is a Lua function or a host's, of a table or a userdata.
inline const Value* callableMetamethodOf(const Global* global, const Value& object, Metamethod event) {
  const Value* handler = nullptr;
  if (object.isTable()) {
    handler = metamethodOf(global, object.table, event);
  } else if (object.tag == Tag::Userdata && object.userdata->metatable != nullptr) {
    handler = placeOf(object.userdata->metatable, global->metamethod_names[static_cast<int>(event)]);
  }
  return handler != nullptr && (handler->tag == Tag::LuaClosure || isHostFunction(*handler)) ? handler : nullptr;
}

inline Value rawValue(const Table* table, const Value& key) {
  const Value* place = nullptr;
  if (key.tag == Tag::ShortString) {
    place = placeOf(table, key.string);
  } else if (key.isInteger() && key.bits - 1 < table->length) {
    return elementAt(table, key.bits - 1);
  } else if (hasTag(kHashedByPayload, key.tag)) {
    place = placeInDictionary(table, key.tag, key.bits);
  } else {
    return rawGet(table, key);
  }
  return place != nullptr ? Value(place->tag, place->bits) : Value::nil();
}

// The table that a store goes to, through __newindex tables. Null when it takes a call, or the chain is long.
inline Table* holderOf(const Global* global, Table* table, const Value& key) {
  for (int step = 0; step < kShortChain; ++step) {
    const Value* handler = metamethodOf(global, table, Metamethod::NewIndex);
    if (handler == nullptr || handler->isNil() || !rawValue(table, key).isNil()) return table;
    if (!handler->isTable()) break;
    table = handler->table;
  }
  return nullptr;
}

bool tryStoreInPlace(Global* global, Table* table, const Value& value, Instruction* pc) {
  Value* place = placeOf(table, constantOf(pc)->string);
  if (place == nullptr || (place->isNil() && !lacksMetamethod(table, Metamethod::NewIndex))) return false;
  const ShapeKind kind = table->shape->shape_kind;
  if (kind == ShapeKind::Owned) {
    // A cached store keeps the field from ever being a constant, which a store that runs only once should not.
    const bool has_run = pc->shape_id != 0 || pc->c == kHasRun;
    if (!has_run) pc->c = kHasRun;
    if (!has_run || !allowDirectStore(table, static_cast<int>(place - table->slots))) return false;
  }
  if (kind == ShapeKind::Dictionary && (value.isNil() || place->isNil())) return false;
  if (kind != ShapeKind::Dictionary) cacheSlot(pc, table, place);
  *place = value;
  writeBarrier(global, table, place);
  return true;
}

}  // namespace

[[gnu::flatten]] const Value* findField(Global* global, const Value& object, Instruction* pc) {
  String* key = constantOf(pc)->string;
  if (!object.isTable())
    return callableMetamethodOf(global, object, Metamethod::Index) != nullptr ? nullptr
                                                                              : lookUpField(global, object, key);
  const Table* table = object.table;
  const Value* place = placeOf(table, key);
  if (place == nullptr) {
    const bool takes_call =
        !holdsMetatable(table) && callableMetamethodOf(global, object, Metamethod::Index) != nullptr;
    return takes_call ? nullptr : lookUpField(global, object, key);
  }
  if (!isDictionary(table) && pc->shape_id != table->shape_id) {
    const bool has_met_others = pc->shape_id != 0 || pc->plain == static_cast<uint8_t>(Handler::Self);
    cacheSlot(pc, table, place);
    if (has_met_others && pc->shape_id == table->shape_id) rememberSlot(global, table->shape_id, key, pc->c);
  }
  return isFinal(table, place) ? place : lookUpField(global, object, key);
}

[[gnu::flatten]] bool tryGet(const Global* global, const Table* table, const Value& key, Value* result) {
  Value value = rawValue(table, key);
  if (value.isNil() && !lacksMetamethod(table, Metamethod::Index)) {
    const auto read = [&](const Table* holder) { return &(value = rawValue(holder, key)); };
    if (findInherited(global, metatableOf(table), read) == nullptr) return false;
  }
  *result = value;
  return true;
}

[[gnu::flatten]] bool tryStore(Global* global, Table* table, const Value& key, const Value& value) {
  table = holderOf(global, table, key);
  if (table == nullptr) return false;
  if (!isDictionary(table) || !hasTag(kHashedByPayload, key.tag)) return trySet(global, table, key, value);
  Value* place = placeInDictionary(table, key.tag, key.bits);
  if (place == nullptr) {
    if (key.isInteger()) return trySetInteger(global, table, key.integer, value);
    return value.isNil() || addEntry({global, false}, table, key, value);
  }
  setEntryValue(global, table, place, value);
  return true;
}

[[gnu::flatten]] bool tryStoreField(Global* global, Table* table, const Value& value, Instruction* pc) {
  String* key = constantOf(pc)->string;
  const bool is_raw = lacksMetamethod(table, Metamethod::NewIndex);
  // An instruction that has never found its key in place most likely adds it.
  const bool adds = pc->shape_id == 0 && table->shape->shape_kind == ShapeKind::Shared;
  if (is_raw && adds && tryAddField(global, table, key, value, pc)) return true;
  if (tryStoreInPlace(global, table, value, pc)) return true;
  if (is_raw) return (!adds && tryAddField(global, table, key, value, pc)) || trySetField(global, table, key, value);
  table = holderOf(global, table, *constantOf(pc));
  return table != nullptr && trySetField(global, table, key, value);
}

[[gnu::flatten]] Value* tryPushMetamethod(const Global* global, Value* base, const Instruction* pc, Metamethod event,
                                          const Value& left, const Value& right) {
  const Value* handler = callableMetamethodOf(global, left, event);
  if (handler == nullptr) return nullptr;
  Value* function = frameEnd(base) + kMetamethodGap;
  function[-1] = Value::ofInteger(function - base);
  function->bits = handler->bits;
  CallWord::make(handler->tag, CallKind::Metamethod, pc).storeIn(function);
  function[1] = left;
  function[2] = right;
  return function;
}

Value* tryPushNewIndex(const Global* global, Value* base, const Instruction* pc, const Value& object, const Value& key,
                       const Value& value) {
  if (object.isTable() && !rawValue(object.table, key).isNil()) return nullptr;
  Value* function = tryPushMetamethod(global, base, pc, Metamethod::NewIndex, object, key);
  if (function != nullptr) function[3] = value;
  return function;
}

bool tryInsertCallHandler(const Global* global, Value* first, Value* end) {
  const Value* handler = callableMetamethodOf(global, *first, Metamethod::Call);
  if (handler == nullptr) return false;
  for (; end > first; --end) *end = end[-1];
  *first = *handler;
  return true;
}

bool isDueForCompiler(const lua_State* state, int32_t* counter, bool is_recording) {
  if (*counter > 0) return false;
  if (state->global->compiler != nullptr && (state->hook_mask == 0 || onlyCounts(state)) && !is_recording) return true;
  *counter = is_recording ? 1 : state->global->compiler == nullptr ? INT32_MAX : kHookedPeriod;
  return false;
}

bool enterFunction(lua_State* state, bool is_recording) {
  Prototype* prototype = state->base[-1].closure->prototype;
  prepareFrame(state);
  safepoint(state);
  --prototype->heat;
  const bool is_due = isDueForCompiler(state, &prototype->heat, is_recording);
  if (!is_due && !hooksEvents(state)) return false;
  if (prototype->is_vararg) {
    prepareVarargs(state);
    ++state->pc;
  }
  if (!is_due) hookCall(state);
  return is_due;
}

}  // namespace limb::vm
