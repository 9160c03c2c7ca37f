// Starts shape ids afresh when they run low, as they do in a program that keeps making new shapes for long enough.
#include "vm/cache/field_cache.h"
#include "vm/cache/instruction.h"
#include "vm/exec/compiler.h"
#include "vm/gc/collector_state.h"

namespace limb::vm {

namespace {

void renumberShape(Object* object, void* context) {
  auto* shape = static_cast<Shape*>(object);
  if (object->kind != Tag::Shape || shape->id == kEmptyShapeId) return;
  shape->id = static_cast<Collector*>(context)->next_shape_id++;
}

void forgetOldIds(Object* object, void* /*context*/) {
  if (object->kind == Tag::Table) {
    auto* table = static_cast<Table*>(object);
    table->shape_id = table->shape->id;
  } else if (object->kind == Tag::Prototype && static_cast<Prototype*>(object)->instructions != nullptr) {
    clearCaches(static_cast<Prototype*>(object));
  }
}

}  // namespace

void renumberShapes(lua_State* state) {
  Global* global = state->global;
  if (global->compiler != nullptr) global->compiler->flush();
  collectFully(state);
  global->heap.collector->next_shape_id = kEmptyShapeId + 1;
  forEachObject(global, renumberShape, global->heap.collector);
  forEachObject(global, forgetOldIds, nullptr);
  clearFieldCache(global);
}

}  // namespace limb::vm
