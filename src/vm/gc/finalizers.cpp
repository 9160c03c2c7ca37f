// Finalizers: registering objects, finding the dead ones, and calling __gc in the reverse order of registration.
#include <algorithm>

#include "vm/gc/collector_state.h"
#include "vm/runtime/limits.h"
#include "vm/runtime/table_parts.h"
#include "vm/runtime/thread.h"

namespace limb::vm {

void checkFinalizer(Global* global, Object* object, const Table* metatable) {
  Collector* collector = global->heap.collector;
  if (metafield(global, metatable, Metamethod::Gc) == nullptr) return;
  if ((object->mark & kMarkFinalizable) != 0 || collector->is_closing) return;
  object->mark |= kMarkFinalizable;
  collector->finalizable.push(object);
  collector->has_new_finalizer = true;
}

void markFinalizable(Collector* collector, bool are_due) {
  WorkList<Object*>& objects = collector->finalizable;
  const size_t first_due = collector->pending.count;
  size_t kept = collector->old_finalizable_count;
  for (size_t index = kept; index < objects.count; index++) {
    Object* object = objects[index];
    if (are_due && !collector->isLive(object)) {
      collector->pending.push(object);
    } else {
      objects[kept++] = object;
    }
    markObject(collector, object);
  }
  objects.count = collector->old_finalizable_count = kept;
  std::reverse(collector->pending.begin() + first_due, collector->pending.end());
}

void runFinalizers(lua_State* state, size_t limit) {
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

void finalizeAll(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  collector->is_closing = true;
  while (!collector->finalizable.isEmpty()) collector->pending.push(collector->finalizable.pop());
  collector->old_finalizable_count = 0;
  runFinalizers(state, SIZE_MAX);
}

}  // namespace limb::vm
