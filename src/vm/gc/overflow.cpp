// How marking goes on when a work list cannot grow. All that a list holds can be found again by a walk of the heap,
// which is slow but needs no memory.
//
// A live object that lacks kMarkNeedsBarrier has yet to be scanned, which is how the barrier marks those that it
// remembers. So an object for which there is no room just loses that bit, and is called unlisted. When the gray lists
// are empty, a walk scans every unlisted object, and is repeated if that left more.
//
// A full gray list gives up its older half and not the new item. Marking then stays on the path that it is following,
// so a long chain takes one walk, and not one for each listful of links.
#include <algorithm>
#include <utility>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

constexpr size_t kSmallestList = 32;
// The gray lists keep room in proportion to the heap, which bounds the number of walks.
constexpr size_t kHeapBytesPerGrayObject = 4096;
constexpr size_t kHeapBytesPerGraySpan = 16384;

Object* objectOf(Object* object) { return object; }
Object* objectOf(const Span& span) { return span.table; }

template <typename Item>
void unlistOlderHalf(Collector* collector, WorkList<Item>* list) {
  Item* middle = list->begin() + list->count / 2;
  for (const Item* item = list->begin(); item != middle; item++) unlist(collector, objectOf(*item));
  list->count = std::copy(middle, list->end(), list->begin()) - list->begin();
}

}  // namespace

void* tryGrowWorkList(void* items, size_t* capacity, size_t wanted, size_t item_size) {
  wanted = std::max({wanted, *capacity * 2, kSmallestList});
  void* grown = std::realloc(items, wanted * item_size);
  if (grown != nullptr) *capacity = wanted;
  return grown;
}

bool tryReserveGrayLists(Collector* collector) {
  return collector->gray.tryReserve(collector->bytes / kHeapBytesPerGrayObject + 1) &&
         collector->gray_spans.tryReserve(collector->bytes / kHeapBytesPerGraySpan + 1);
}

void unlist(Collector* collector, Object* object) {
  object->mark &= ~kMarkNeedsBarrier;
  collector->has_unlisted = true;
}

void shedGrayObjects(Collector* collector) { unlistOlderHalf(collector, &collector->gray); }
void shedGraySpans(Collector* collector) { unlistOlderHalf(collector, &collector->gray_spans); }

void scanUnlisted(Global* global) {
  Collector* collector = global->heap.collector;
  while (std::exchange(collector->has_unlisted, false)) {
    forEachLiveObject(global, [=](Object* object) {
      if ((object->mark & kMarkNeedsBarrier) != 0) return;
      object->mark |= kMarkNeedsBarrier;
      pushGray(collector, object);
      int64_t budget = INT64_MAX;
      drainLists(global, &budget);
    });
  }
}

}  // namespace limb::vm
