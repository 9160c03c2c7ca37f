// See aging.h.
#include "vm/gc/aging.h"

#include <algorithm>
#include <span>

#include "vm/exec/thread.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr size_t kShortestAged = 8192;
constexpr uint8_t kOldestAge = 3;  // an operand of `..` is still in its variable when the result is first seen

bool mayStayYoung(const Collector* collector, Object* object) {
  return object->kind == Tag::LongString && static_cast<String*>(object)->length >= kShortestAged &&
         !collector->isLive(object) && LargeHeader::of(object)->age < kOldestAge;
}

bool hasAnyThatMayStayYoung(Collector* collector) {
  for (LargeHeader* header = collector->young_large.next; header != &collector->young_large; header = header->next) {
    if (mayStayYoung(collector, header->object())) return true;
  }
  return false;
}

}  // namespace

AgingStrings::AgingStrings(Global* global) : global_(global) {
  Collector* collector = global->heap.collector;
  openRing(&kept_);
  if (!hasAnyThatMayStayYoung(collector)) return;
  for (Object* object : collector->remembered) hideIn(object);
  for (const Span& span : collector->remembered_spans) hideIn(span);
}

void AgingStrings::hide(Object* owner, Value* place) {
  if (place->tag != Tag::LongString || count_ == std::size(hidden_)) return;
  if (!mayStayYoung(global_->heap.collector, place->object)) return;
  place->tag = Tag::Integer;
  hidden_[count_++] = {owner, place};
}

void AgingStrings::hideIn(const Span& span) {
  Table* table = span.table;
  if (weaknessOf(global_, table) != 0) return;
  const uint32_t end = std::min(span.end, span.in_array ? referenceElementCount(table) : fieldCount(table));
  Value* values = span.in_array ? static_cast<Value*>(table->array) : table->slots;
  const bool has_entries = !span.in_array && isDictionary(table);
  for (uint32_t index = span.begin; index < end; index++)
    hide(table, has_entries ? table->dictionary->entries()[index].value() : values + index);
}

void AgingStrings::hideIn(Object* object) {
  if (object->kind == Tag::Table) {
    for (const bool in_array : {true, false}) hideIn(Span{static_cast<Table*>(object), 0, UINT32_MAX, in_array});
  } else if (object->kind == Tag::Upvalue && !static_cast<Upvalue*>(object)->isOpen()) {
    hide(object, static_cast<Upvalue*>(object)->location);
  } else if (object->kind == Tag::Thread) {
    auto* thread = static_cast<lua_State*>(object);
    for (Value *slot = thread->stack, *end = liveTop(thread); slot < end; slot++) hide(object, slot);
  }
}

void AgingStrings::reveal() {
  for (const auto& [owner, place] : std::span(hidden_, count_)) {
    place->tag = Tag::LongString;
    writeBarrier(global_, owner, place);
    moveToRing(LargeHeader::of(place->object), &kept_);
  }
}

void AgingStrings::returnToNursery() {
  for (LargeHeader* header = kept_.next; header != &kept_; header = header->next) header->age++;
  moveRing(&kept_, &global_->heap.collector->young_large);
}

}  // namespace limb::vm
