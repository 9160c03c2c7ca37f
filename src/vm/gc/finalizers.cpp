// Finalizers: registering objects, finding the dead ones, and calling __gc in the reverse order of registration.
//
// `pending` always has room for every registered object, so only registering can fail. Both lists come from the state's
// allocator, since they can be as large as the objects in them.
#include <algorithm>

#include "vm/exec/thread.h"
#include "vm/gc/collector_state.h"
#include "vm/limits/limits.h"
#include "vm/object/userdata.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr size_t kSpareRoom = 16;
// What a registration counts as towards the next collection: about the work of calling the finalizer.
constexpr size_t kFinalizerWeight = 64;

bool tryResize(Heap* heap, WorkList<Object*>* list, size_t capacity) {
  void* block = heap->tryReallocate(static_cast<void*>(list->items), list->capacity * sizeof(Object*),
                                    capacity * sizeof(Object*));
  if (block == nullptr && capacity != 0) return false;
  list->items = static_cast<Object**>(block);
  list->capacity = capacity;
  return true;
}

bool tryReserve(Heap* heap, WorkList<Object*>* list, size_t count) {
  return count <= list->capacity || tryResize(heap, list, count + count / 2 + kSpareRoom);
}

void shrink(Heap* heap, WorkList<Object*>* list, size_t count) {
  if (list->capacity / 4 > count + kSpareRoom) tryResize(heap, list, 2 * count + kSpareRoom);
}

size_t ownSize(const Object* object) {
  return object->kind == Tag::Userdata ? static_cast<const Userdata*>(object)->size : 0;
}

void callPending(lua_State* state, size_t limit) {
  Collector* collector = state->global->heap.collector;
  WorkList<Object*>& pending = collector->pending;
  collector->is_finalizing = true;
  for (; limit != 0 && collector->next_pending < pending.count; limit--) {
    if (isStopped(state->global) && !collector->is_closing) break;  // they wait until they can run
    Object* object = pending[collector->next_pending++];
    object->mark &= ~kMarkFinalizable;
    callFinalizer(state, Value::ofObject(object));
  }
  collector->is_finalizing = false;
  if (collector->next_pending > pending.count / 2) {
    pending.count =
        std::copy(pending.begin() + collector->next_pending, pending.end(), pending.begin()) - pending.begin();
    collector->next_pending = 0;
  }
}

}  // namespace

bool tryReserveFinalizer(Global* global) {
  Heap* heap = &global->heap;
  Collector* collector = heap->collector;
  const size_t count = collector->finalizable.count + 1;
  return tryReserve(heap, &collector->finalizable, count) &&
         tryReserve(heap, &collector->pending, collector->pending.count + count);
}

bool needsFinalizer(const Global* global, const Object* object, const Table* metatable) {
  return metafield(global, metatable, Metamethod::Gc) != nullptr && (object->mark & kMarkFinalizable) == 0 &&
         !global->heap.collector->is_closing;
}

void registerFinalizer(Global* global, Object* object) {
  Collector* collector = global->heap.collector;
  object->mark |= kMarkFinalizable;
  collector->finalizable.push(object);
  charge(global, kFinalizerWeight);
  if (++collector->new_finalizer_count == kManyFinalizers) shortenAllowance(global);
}

void checkFinalizer(lua_State* state, Object* object, const Table* metatable) {
  if (!needsFinalizer(state->global, object, metatable)) return;
  allocateOrRaise(state, [state] { return tryReserveFinalizer(state->global); });
  registerFinalizer(state->global, object);
}

size_t markFinalizable(Collector* collector, bool are_due) {
  WorkList<Object*>& objects = collector->finalizable;
  const size_t first_due = collector->pending.count;
  size_t kept = collector->old_finalizable_count;
  size_t due_bytes = 0;
  for (size_t index = kept; index < objects.count; index++) {
    Object* object = objects[index];
    if (are_due && !collector->isLive(object)) {
      collector->pending.push(object);
      due_bytes += ownSize(object);
    } else {
      objects[kept++] = object;
    }
    markObject(collector, object);
  }
  objects.count = collector->old_finalizable_count = kept;
  if (are_due) collector->new_finalizer_count = 0;
  std::reverse(collector->pending.begin() + first_due, collector->pending.end());
  return due_bytes;
}

// Even calling a function can take memory, and a finalizer that fails is not called again. So near the memory limit
// they may go a little past it.
void runFinalizers(lua_State* state, size_t limit) {
  Heap& heap = state->global->heap;
  const size_t usual = heap.limit;
  const size_t raised = heap.hasRoomFor(kMostOverdraft) ? usual : usual + 2 * kMostOverdraft;
  heap.limit = raised;
  callPending(state, limit);
  if (heap.limit == raised) heap.limit = usual;
}

void finalizeAll(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  collector->is_closing = true;
  while (!collector->finalizable.isEmpty()) collector->pending.push(collector->finalizable.pop());
  collector->old_finalizable_count = 0;
  runFinalizers(state, SIZE_MAX);
}

void shrinkFinalizerLists(Heap* heap) {
  Collector* collector = heap->collector;
  shrink(heap, &collector->finalizable, collector->finalizable.count);
  shrink(heap, &collector->pending, collector->pending.count + collector->finalizable.count);
}

void releaseFinalizerLists(Heap* heap) {
  for (WorkList<Object*>* list : {&heap->collector->finalizable, &heap->collector->pending}) {
    if (list->items != nullptr) tryResize(heap, list, 0);
  }
}

}  // namespace limb::vm
