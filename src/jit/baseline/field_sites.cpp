// See field_sites.h.
#include "jit/baseline/field_sites.h"

#include <algorithm>

#include "jit/engine.h"
#include "vm/interp/slow_paths.h"
#include "vm/table/construction.h"
#include "vm/table/lookup.h"
#include "vm/table/table_parts.h"

namespace limb::jit::baseline {
namespace {

using vm::Value;

void assign(FieldWay& to, const FieldWay& from) {
  to = from;
  if (to.slots_mask == 0) to.offset = reinterpret_cast<uint64_t>(&to.bits);
}

void offerAsFirst(FieldSite* site, const FieldWay& way) {
  if (way.slots_mask != 0 || !site->wants_own_slot) assign(site->first, way);
}

void grow(FieldSite* site, vm::Global* global) {
  const size_t count = std::max<size_t>(kWaysGrowth * (site->mask + 1), kWaysGrowth);
  site->conflicts = 0;
  if (void* ways = Engine::of(global).compiler().tryTakeData(count * sizeof(FieldWay))) {
    site->ways = static_cast<FieldWay*>(ways);
    site->mask = static_cast<uint8_t>(count - 1);
  }
}

void remember(FieldSite* site, vm::Global* global, const FieldWay& way) {
  const bool is_fit = site->mask != 0 || way.slots_mask != 0 || !site->wants_own_slot;
  const uint32_t present = site->ways[way.shape_id & site->mask].shape_id;
  const bool conflicts = !is_fit || (present != 0 && present != way.shape_id);
  if (conflicts && site->mask + 1 < kMostWays && ++site->conflicts > kConflictsPerWay * (site->mask + 1))
    grow(site, global);
  if (site->mask != 0) assign(site->ways[way.shape_id & site->mask], way);
  if (site->mask == 0 || site->first.shape_id == way.shape_id) offerAsFirst(site, way);
}

[[gnu::noinline]] ValueInRegisters resolve(const vm::Table* table, FieldSite* site, vm::Global* global) {
  const vm::Shape* shape = table->shape;
  const Value* place = vm::placeOf(table, site->key);
  const bool is_plain = shape->metatable == nullptr && shape->shape_kind == vm::ShapeKind::Shared;
  if (place != nullptr && !vm::isDictionary(table)) {
    const auto offset = static_cast<uint64_t>(place - table->slots) * sizeof(Value);
    remember(site, global,
             {shape->id, global->heap.lookup_epoch, UINT64_MAX, offset, 0, Tag::Nil, is_plain ? Tag::Nil : Tag::False});
  }
  if (place != nullptr && !place->isNil()) return inRegisters(*place);
  const Value* value = shape->metatable == nullptr ? &vm::kAbsent : vm::probeFieldCache(global, shape->id, site->key);
  const bool lasts = place == nullptr && value != nullptr && shape->shape_kind == vm::ShapeKind::Shared;
  if (lasts) remember(site, global, {shape->id, global->heap.lookup_epoch, 0, 0, value->bits, value->tag, Tag::Nil});
  if (value == nullptr) value = vm::lookUpField(global, Value::ofObject(table), site->key);
  return value != nullptr ? inRegisters(*value) : kDeclinedValue;
}

uint64_t collectionsOf(vm::Global* global) { return Engine::of(global).compiler().collections(); }

[[gnu::noinline]] bool storeAndRemember(vm::Table* table, const Value* value, StoreSite* site, vm::Global* global) {
  vm::Instruction* instruction = site->instruction;
  const vm::String* key = vm::constantOf(instruction)->string;
  const bool is_done = (vm::lacksMetamethod(table, vm::Metamethod::NewIndex) &&
                        vm::tryAddFieldByHint(global, table, key, *value, instruction)) ||
                       vm::tryStoreField(global, table, *value, instruction);
  vm::Shape* hint = vm::transitionHint(global, instruction);
  *site = {instruction->shape_id, instruction->c, instruction, hint, hint->edge == key ? collectionsOf(global) : 0};
  return is_done;
}

}  // namespace

bool FieldSite::hasMetSeveralShapes() const {
  return std::count_if(ways, ways + mask + 1, [](const FieldWay& way) { return way.shape_id != 0; }) > 1;
}

// Now and then the way that was found takes the inline place, which the commonest shape so holds for most of the time.
ValueInRegisters getField(const vm::Table* table, FieldSite* site, vm::Global* global) {
  const FieldWay& way = site->ways[table->shape_id & site->mask];
  if (way.shape_id != table->shape_id || way.epoch != global->heap.lookup_epoch) return resolve(table, site, global);
  const Value* value = vm::share(way.valueIn(table));
  if (value->tag < way.least_tag) return resolve(table, site, global);
  if (++site->hits == 0) offerAsFirst(site, way);
  return inRegisters(*value);
}

ValueInRegisters getFieldOfOther(const Value* object, const FieldSite* site, vm::Global* global) {
  const Value* value = object->isString() ? vm::stringMethodByStateCache(global, site->key) : nullptr;
  if (value == nullptr) value = vm::lookUpField(global, *object, site->key);
  return value != nullptr ? inRegisters(*value) : kDeclinedValue;
}

bool setField(vm::Table* table, const Value* value, StoreSite* site, vm::Global* global) {
  if (site->collections == collectionsOf(global) && site->next_shape->parent == table->shape &&
      vm::lacksMetamethod(table, vm::Metamethod::NewIndex) && vm::tryAddSlot(global, table, site->next_shape, *value))
    return true;
  if (table->shape_id != site->shape_id || vm::offsetBy(table->slots, site->offset)->isNil())
    return storeAndRemember(table, value, site, global);
  Value* slot = vm::offsetBy(table->slots, site->offset);
  *slot = *value;
  vm::writeBarrier(global, table, slot);
  return true;
}

}  // namespace limb::jit::baseline
