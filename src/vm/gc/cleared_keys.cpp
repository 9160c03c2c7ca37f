// The keys of cleared dictionary entries. They are weak, and an entry is given up only when marking has ended: a key
// that is still in use has to find its old place, or the order of `pairs` would depend on when the collector ran.
#include <algorithm>
#include <span>
#include <utility>

#include "vm/gc/collector_state.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

// The table may have changed since the span was noted. If its entries moved, it has been scanned again.
std::span<Entry> entriesOf(const Span& span) {
  if (!isDictionary(span.table)) return {};
  Dictionary* dictionary = span.table->dictionary;
  return {dictionary->entries() + std::min(span.begin, dictionary->count),
          dictionary->entries() + std::min(span.end, dictionary->count)};
}

void forgetDeadKeysIn(const Collector* collector, const Span& span) {
  for (Entry& entry : entriesOf(span)) {
    if (hasObjectKey(&entry) && !collector->isLive(entry.key().object)) forgetKey(span.table->dictionary, &entry);
  }
}

}  // namespace

void noteClearedKey(Collector* collector, Table* table, uint32_t index) {
  if (collector->isLive(table->dictionary->entries()[index].key().object)) return;
  WorkList<Span>& spans = collector->cleared_spans;
  if (Span* last = spans.isEmpty() ? nullptr : spans.end() - 1;
      last != nullptr && last->table == table && last->end == index) {
    last->end++;
  } else {
    spans.tryPush({table, index, index + 1, false});
  }
}

// The barrier of a store covers the value alone.
void rescanRefilledEntries(Collector* collector) {
  for (const Span& span : collector->cleared_spans) {
    const auto is_present = [](const Entry& entry) { return entry.value_tag != Tag::Nil; };
    if (std::ranges::any_of(entriesOf(span), is_present)) pushGray(collector, span);
  }
}

void forgetDeadKeys(Global* global) {
  Collector* collector = global->heap.collector;
  WorkList<Span>& spans = collector->cleared_spans;
  while (!spans.isEmpty()) forgetDeadKeysIn(collector, spans.pop());
  if (!std::exchange(spans.has_overflowed, false)) return;
  forEachLiveObject(global, [=](Object* object) {
    if (object->kind == Tag::Table) forgetDeadKeysIn(collector, {static_cast<Table*>(object), 0, UINT32_MAX});
  });
}

}  // namespace limb::vm
