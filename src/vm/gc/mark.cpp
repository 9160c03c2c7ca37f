// Marking, and the write barrier that feeds it.
//
// A marked object gets kMarkNeedsBarrier. The first store into a small one clears the bit and remembers the object. A
// large table keeps the bit and remembers the places that were given an unmarked value, and it is scanned in slices, so
// neither a young collection nor a step of a major one does work in proportion to its size.
#include <algorithm>
#include <utility>

#include "vm/exec/stack.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector_state.h"
#include "vm/object/allocation.h"
#include "vm/object/userdata.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr uint32_t kSliceLength = 256;
constexpr size_t kWaitingCount = 8;
constexpr size_t kCacheLine = 64;
constexpr size_t kPlacesPerStore = 4;
constexpr size_t kMaxRememberedSpans = size_t{1} << 18;  // reached only while the collector is stopped

constexpr uint32_t bitOf(Tag tag) { return 1U << static_cast<int>(tag); }
constexpr uint32_t kLeafTags =
    bitOf(Tag::ShortString) | bitOf(Tag::LongString) | bitOf(Tag::Cdata) | bitOf(Tag::WideInteger) | bitOf(Tag::Vector);

[[gnu::always_inline]] inline void prefetch(const Span& span) {
  if (span.in_array) __builtin_prefetch(static_cast<Value*>(span.table->array) + span.begin);
}

// Keeps the gray list's top in a register, which byte stores to marks would otherwise force through memory.
class Marker {
 public:
  Marker(Global* global, Object** waiting)
      : global_(global), waiting_(waiting), collector_(global->heap.collector), live_colour_(collector_->live_colour) {
    loadGray();
  }

  [[gnu::always_inline]] bool drain(int64_t* budget) {
    work_left_ = *budget;
    while (work_left_ > 0) {
      if (top_ != collector_->gray.items) [[likely]] {
        scan(*--top_);
      } else if (!collector_->gray_spans.isEmpty()) {
        scanSlice();
      } else if (!markWaiting()) {
        break;
      }
    }
    markWaiting();
    storeGray();
    *budget = work_left_;
    return collector_->gray.isEmpty() && collector_->gray_spans.isEmpty();
  }

 private:
  [[gnu::always_inline]] void loadGray() {
    top_ = collector_->gray.end();
    limit_ = collector_->gray.items + collector_->gray.capacity;
  }
  [[gnu::always_inline]] void storeGray() { collector_->gray.count = top_ - collector_->gray.items; }

  [[gnu::always_inline]] void colour(Object* object) const {
    object->mark = (object->mark & ~kMarkColours) | live_colour_ | kMarkNeedsBarrier;
    global_->heap.noteSpecial(object);
  }

  [[gnu::always_inline]] void mark(Object* object) {
    if ((object->mark & live_colour_) != 0) return;
    colour(object);
    if ((bitOf(object->kind) & kLeafTags) != 0) return;
    if (top_ != limit_) [[likely]] {
      *top_++ = object;
      return;
    }
    storeGray();
    pushGray(collector_, object);
    loadGray();
  }

  // Reading a mark is a cache miss, so a reference waits for a few others while its object is fetched.
  [[gnu::always_inline]] void markSoon(Object* object) {
    __builtin_prefetch(object, 1);
    __builtin_prefetch(reinterpret_cast<char*>(object) + kCacheLine);  // where a small table ends
    Object*& place = waiting_[next_waiting_++ % kWaitingCount];
    Object* due = place;
    place = object;
    markIfAny(due);
  }

  [[gnu::always_inline]] bool markWaiting() {
    for (size_t index = 0; index < kWaitingCount; index++) {
      markIfAny(std::exchange(waiting_[next_waiting_++ % kWaitingCount], nullptr));
    }
    return top_ != collector_->gray.items;
  }

  [[gnu::always_inline]] void markIfAny(Object* object) {
    if (object != nullptr) mark(object);
  }

  [[gnu::always_inline]] void markValues(const Value* values, size_t count) {
    for (const Value* value = values + count; value != values;) {
      if ((--value)->isCollectable()) markSoon(value->object);
    }
    work_left_ -= static_cast<int64_t>(count * sizeof(Value));
  }

  [[gnu::always_inline]] void markEntries(Table* table, uint32_t begin, uint32_t end) {
    Entry* entries = table->dictionary->entries();
    for (Entry* entry = entries + begin; entry != entries + end; entry++) {
      if (entry->value_tag == Tag::Nil && !keepsClearedKey(entry)) {
        if (hasObjectKey(entry)) noteClearedKey(collector_, table, entry - entries);
        continue;
      }
      if (isCollectable(entry->key_tag)) markSoon(entry->key().object);
      if (isCollectable(entry->value_tag)) markSoon(entry->value()->object);
    }
    work_left_ -= static_cast<int64_t>((end - begin) * sizeof(Entry));
  }

  [[gnu::always_inline]] void scanSlice() {
    Span span = collector_->gray_spans.pop();
    Table* table = span.table;
    if (collector_->gray_spans.count >= kWaitingCount)
      prefetch(collector_->gray_spans.items[collector_->gray_spans.count - kWaitingCount]);
    span.end = std::min(span.end, span.in_array ? referenceElementCount(table) : fieldCount(table));
    if (span.begin >= span.end) return;
    if (span.end - span.begin > kSliceLength) {
      collector_->gray_spans.push({table, span.begin + kSliceLength, span.end, span.in_array});
      span.end = span.begin + kSliceLength;
    }
    span.weakness = weaknessOf(global_, table);
    if (span.weakness != 0) {
      storeGray();
      scanWeakSpan(global_, span);
      loadGray();
      work_left_ -= static_cast<int64_t>((span.end - span.begin) * sizeof(Entry));
    } else if (!span.in_array && isDictionary(table)) {
      markEntries(table, span.begin, span.end);
    } else {
      markValues((span.in_array ? static_cast<Value*>(table->array) : table->slots) + span.begin,
                 span.end - span.begin);
    }
  }

  [[gnu::always_inline]] void scanTable(Table* table) {
    Shape* shape = table->shape;
    mark(shape);
    if ((table->mark & kMarkOuterSlots) != 0) colour(fieldStorage(table));
    if ((table->mark & kMarkOuterArray) != 0) colour(arrayStorage(table));
    const uint32_t elements = referenceElementCount(table);
    const uint32_t fields = fieldCount(table);
    Table* metatable = metatableOf(table);
    if (holdsMetatable(table)) mark(metatable);
    const bool may_be_weak = metatable != nullptr && mayHaveMetamethod(metatable, Metamethod::Mode);
    if (may_be_weak || (elements | fields) >= kSliceLength) [[unlikely]] {
      if (elements != 0) pushGray(collector_, {table, 0, elements, true});
      if (fields != 0) pushGray(collector_, {table, 0, fields, false});
      return;
    }
    markValues(static_cast<Value*>(table->array), elements);
    if (isDictionary(table)) {
      markEntries(table, 0, fields);
    } else {
      markValues(table->slots, fields);
    }
  }

  [[gnu::always_inline]] void scanUpvalue(Upvalue* upvalue) {
    markValues(upvalue->location, 1);
    if (upvalue->isOpen() && !collector_->isLive(upvalue->open.thread)) collector_->open_upvalues.tryPush(upvalue);
  }

  [[gnu::always_inline]] void scanClosure(LuaClosure* closure) {
    markIfAny(closure->prototype);
    for (int index = 0; index < closure->upvalue_count; index++) markIfAny(closure->upvalues()[index]);
  }

  [[gnu::always_inline]] void scan(Object* object) {
    work_left_ -= sizeof(Table);
    if (object->kind == Tag::Table) [[likely]]
      return scanTable(static_cast<Table*>(object));
    if (object->kind == Tag::LuaClosure) return scanClosure(static_cast<LuaClosure*>(object));
    if (object->kind == Tag::Upvalue) return scanUpvalue(static_cast<Upvalue*>(object));
    storeGray();
    work_left_ -= scanRareObject(global_, waiting_, object);
    loadGray();
  }

  // Gives the work done. It has a Marker of its own, so that the address of the caller's is never taken.
  [[gnu::noinline]] static int64_t scanRareObject(Global* global, Object** waiting, Object* object) {
    Marker marker(global, waiting);
    switch (object->kind) {
      case Tag::CClosure: marker.scanCClosure(static_cast<CClosure*>(object)); break;
      case Tag::Userdata: marker.scanUserdata(static_cast<Userdata*>(object)); break;
      case Tag::Thread: marker.scanThread(static_cast<lua_State*>(object)); break;
      case Tag::Prototype: marker.scanPrototype(static_cast<Prototype*>(object)); break;
      case Tag::Shape: marker.scanShape(static_cast<Shape*>(object)); break;
      default: break;
    }
    marker.storeGray();
    return -marker.work_left_;
  }

  void scanCClosure(CClosure* closure) { markValues(closure->upvalues(), closure->upvalue_count); }

  void scanUserdata(Userdata* userdata) {
    markIfAny(userdata->metatable);
    if (userdata->storage != nullptr) colour(userdata->storage);
    markValues(userdata->userValues(), userdata->user_value_count);
  }

  void scanThread(lua_State* thread) {
    markIfAny(thread->resumer);
    if (thread->stack == nullptr) return;
    if (collector_->phase == Phase::Marking && !collector_->in_emergency) shrinkStack(thread);
    Value* end = stackEnd(thread);
    Value* live_end = liveTop(thread);
    markValues(thread->stack, live_end - thread->stack);
    for (Value* slot = live_end; slot < end; slot++) slot->tag = Tag::Nil;
    work_left_ -= (end - live_end) * static_cast<int64_t>(sizeof(Value) / 2);
    for (Upvalue* upvalue = thread->open_upvalues; upvalue != nullptr; upvalue = upvalue->open.next) mark(upvalue);
  }

  void scanPrototype(Prototype* prototype) {
    markIfAny(prototype->source);
    markValues(prototype->constants.data, prototype->constants.size);
    for (Prototype* child : prototype->children) markIfAny(child);
    for (const UpvalueDescription& upvalue : prototype->upvalues) markIfAny(upvalue.name);
    for (const LocalVariable& local : prototype->locals) markIfAny(local.name);
    work_left_ -= prototype->locals.size * static_cast<int64_t>(sizeof(LocalVariable));
  }

  void scanShape(Shape* shape) {
    markIfAny(shape->metatable);
    colour(shape->key_list);
    if (shape->shape_kind != ShapeKind::Owned) {
      markIfAny(shape->parent);
      markIfAny(shape->edge);
      shape->computed_children = 0;
      return;
    }
    for (uint32_t slot = 0; slot < shape->key_count; slot++) mark(shape->keyAt(slot));
    work_left_ -= shape->key_count * static_cast<int64_t>(sizeof(Value));
    if (shape->absent_watches == nullptr) return;
    colour(shape->absent_watches);
    for (const AbsentWatch& watch : *shape->absent_watches) mark(watch.key);
  }

  Global* global_;
  Object** waiting_;
  size_t next_waiting_ = 0;
  Collector* collector_;
  Object** top_ = nullptr;
  Object** limit_ = nullptr;
  int64_t work_left_ = 0;
  uint8_t live_colour_;
};

void markValue(Collector* collector, const Value& value) {
  if (value.isCollectable()) markObject(collector, value.object);
}

void rememberWhole(Collector* collector, Object* owner) {
  owner->mark &= ~kMarkNeedsBarrier;
  if (collector->isLive(owner)) collector->remembered.tryPush(owner);  // else markRoots sees the overflow
}

bool isSmall(const Table* table) { return referenceElementCount(table) + fieldCount(table) <= kSmallTable; }

// Once a good share of a table has been written, scanning all of it costs less than the barrier would go on to.
bool isWrittenOften(Collector* collector, const Table* table) {
  StoreCount* found = std::ranges::find(collector->store_counts, table, &StoreCount::table);
  if (found == std::end(collector->store_counts)) {
    found = std::ranges::min_element(collector->store_counts, {}, &StoreCount::count);
    *found = {table, 0};
  }
  return ++found->count * kPlacesPerStore > referenceElementCount(table) + fieldCount(table);
}

// The address may be that of an element or slot which is about to be counted.
void rememberPlace(Global* global, Table* table, const Value* place) {
  const auto element = static_cast<size_t>(place - static_cast<Value*>(table->array));
  if (table->array_kind == ArrayKind::Any && element < table->capacity) {
    return rememberSpan(global, table, true, element, element + 1);
  }
  const size_t field =
      isDictionary(table) ? reinterpret_cast<const Entry*>(place) - table->dictionary->entries() : place - table->slots;
  if (field > fieldCount(table)) return rememberWhole(global->heap.collector, table);
  rememberSpan(global, table, false, field, field + 1);
}

}  // namespace

void rememberStore(Global* global, Object* owner, const void* address) {
  Collector* collector = global->heap.collector;
  if (owner->kind != Tag::Table || address == owner || isSmall(static_cast<Table*>(owner))) {
    return rememberWhole(collector, owner);
  }
  const auto* place = static_cast<const Value*>(address);
  if (place->isCollectable() && !collector->isLive(place->object)) {
    rememberPlace(global, static_cast<Table*>(owner), place);
  }
}

void rememberAddress(Global* global, Object* owner, const void* address) {
  if (owner->kind != Tag::Table || address == owner || isSmall(static_cast<Table*>(owner))) {
    return rememberWhole(global->heap.collector, owner);
  }
  rememberPlace(global, static_cast<Table*>(owner), static_cast<const Value*>(address));
}

void rememberLeadingSlots(Global* global, Table* table) { rememberSpan(global, table, false, 0, kLeadingSlots); }

void rememberSpan(Global* global, Table* table, bool in_array, uint32_t begin, uint32_t end) {
  Collector* collector = global->heap.collector;
  WorkList<Span>& spans = collector->remembered_spans;
  if (!collector->isLive(table) || isSmall(table) || isWrittenOften(collector, table) ||
      spans.count >= kMaxRememberedSpans) {
    return rememberWhole(collector, table);
  }
  if (!spans.isEmpty()) {
    Span& last = spans[spans.count - 1];
    if (last.table == table && last.in_array == in_array && begin <= last.end && end >= last.begin) {
      last.begin = std::min(last.begin, begin);
      last.end = std::max(last.end, end);
      return;
    }
  }
  if (!spans.tryMakeRoom()) return rememberWhole(collector, table);
  Span& span = spans[spans.count++];  // written in place, since copying a struct that was just built stalls
  span.table = table;
  span.begin = begin;
  span.end = end;
  span.in_array = in_array;
  charge(global, sizeof(Span));
}

void markObject(Collector* collector, Object* object) {
  if (object == nullptr || collector->isLive(object)) return;
  object->mark = (object->mark & ~kMarkColours) | collector->live_colour | kMarkNeedsBarrier;
  collector->heap->noteSpecial(object);
  if ((bitOf(object->kind) & kLeafTags) == 0) pushGray(collector, object);
}

void markRoots(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  rememberRunningThreads(state);
  while (!collector->remembered.isEmpty()) {
    Object* object = collector->remembered.pop();
    object->mark |= kMarkNeedsBarrier;
    pushGray(collector, object);
  }
  while (!collector->remembered_spans.isEmpty()) pushGray(collector, collector->remembered_spans.pop());
  collector->has_unlisted |= collector->remembered.has_overflowed;
  collector->remembered.clear();
  collector->remembered_spans.clear();
  std::ranges::fill(collector->store_counts, StoreCount{});
  for (lua_State* thread : {state, global->running, global->main_thread}) markObject(collector, thread);
  markValue(collector, global->registry);
  if (Userdata* cache = global->library.pattern_cache) markValue(collector, Value::ofObject(cache));
  for (Table* metatable : global->type_metatables) markObject(collector, metatable);
  for (Table* table : {global->box_metatables, global->foreign.roots, global->foreign.metatable})
    markObject(collector, table);
  markObject(collector, global->heap.empty_shape);
  markObject(collector, collector->dictionary_shape);
  // An unmarked thread may have changed these and then died.
  for (const Upvalue* upvalue : collector->open_upvalues) markValue(collector, *upvalue->location);
  if (!collector->open_upvalues.has_overflowed) return;
  forEachLiveObject(global, [=](Object* object) {
    if (object->kind == Tag::Upvalue) markValue(collector, *static_cast<Upvalue*>(object)->location);
  });
}

void rememberRunningThreads(lua_State* state) {
  Global* global = state->global;
  for (lua_State* thread : {state, global->running, global->main_thread}) {
    if (thread != nullptr) objectBarrier(global, thread);
  }
}

bool drainLists(Global* global, int64_t* budget) {
  Object* waiting[kWaitingCount] = {};
  return Marker(global, waiting).drain(budget);
}

bool drain(Global* global, int64_t* budget) {
  if (!drainLists(global, budget)) return false;
  scanUnlisted(global);
  return true;
}

size_t drainAll(Global* global) {
  int64_t budget = INT64_MAX;
  drain(global, &budget);
  return INT64_MAX - budget;
}

bool isAlive(const Global* global, const Object* object) { return global->heap.collector->isLive(object); }
void keepAlive(Global* global, Object* shape_or_string) { markObject(global->heap.collector, shape_or_string); }

}  // namespace limb::vm
