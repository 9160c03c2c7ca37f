// Cache misses, and the rare parts of entering a function.
#include "vm/interp/slow_paths.h"

#include "vm/gc/allocate.h"
#include "vm/runtime/call.h"
#include "vm/runtime/dictionary.h"
#include "vm/runtime/hook.h"

namespace limb::vm {
namespace {

// How long a counter runs while a hook keeps the compiler away.
constexpr int32_t kHookedPeriod = 1000;

// In `c` of a store with an empty cache: it has run before.
constexpr uint16_t kHasRun = 1;

void cacheSlot(Instruction* pc, const Table* table, size_t offset) {
  if (offset > UINT16_MAX) return;
  pc->shape_id = table->shape_id;
  pc->c = static_cast<uint16_t>(offset);
}

}  // namespace

const Value* findFieldSlowly(Global* global, const Value& object, Instruction* pc) {
  String* key = constantOf(pc)->string;
  if (object.isTable()) {
    const Table* table = object.table;
    const Value* cached = probeFieldCache(global, table->shape_id, key);
    if (cached != nullptr) {
      cacheSlot(pc, table, cached->bits);
      const Value* slot = offsetBy(table->slots, static_cast<ptrdiff_t>(cached->bits));
      if (!slot->isNil() || metatableOf(table) == nullptr) return slot;
    }
  }
  return lookUpField(global, object, key);
}

bool tryGet(const Table* table, const Value& key, Value* result) {
  const Value value = key.tag == Tag::ShortString ? *findShortString(table, key.string) : rawGet(table, key);
  if (value.isNil() && !lacksMetamethod(table, Metamethod::Index)) return false;
  *result = value;
  return true;
}

bool tryStoreField(Global* global, Table* table, const Value& value, Instruction* pc) {
  String* key = constantOf(pc)->string;
  const bool is_raw = lacksMetamethod(table, Metamethod::NewIndex);
  if (is_raw && tryAddField(global, table, key, value)) return true;
  const Shape* shape = table->shape;
  const int slot = shape->shape_kind == ShapeKind::Dictionary ? -1 : shape->find(key);
  if (!is_raw && (slot < 0 || table->slots[slot].isNil())) return false;
  // A cached store keeps the field from ever being a constant, which a store that runs only once should not.
  const bool has_run = pc->shape_id != 0 || pc->c == kHasRun;
  if (!has_run) pc->c = kHasRun;
  if (slot < 0 || !has_run || !allowDirectStore(table, slot)) return trySetField(global, table, key, value);
  cacheSlot(pc, table, slot * sizeof(Value));
  table->slots[slot] = value;
  writeBarrier(global, table, table->slots + slot);
  return true;
}

bool isDueForCompiler(const lua_State* state, int32_t* counter, bool is_recording) {
  if (*counter > 0) return false;
  if (state->global->compiler != nullptr && state->hook_mask == 0 && !is_recording) return true;
  *counter = is_recording ? 1 : state->global->compiler == nullptr ? INT32_MAX : kHookedPeriod;
  return false;
}

bool enterFunction(lua_State* state, bool is_recording) {
  Prototype* prototype = state->base[-1].closure->prototype;
  prepareFrame(state);
  safepoint(state);
  --prototype->heat;
  const bool is_due = isDueForCompiler(state, &prototype->heat, is_recording);
  if (!is_due && state->hook_mask == 0) return false;
  if (prototype->is_vararg) {
    prepareVarargs(state);
    ++state->pc;
  }
  if (!is_due) hookCall(state);
  return is_due;
}

}  // namespace limb::vm
