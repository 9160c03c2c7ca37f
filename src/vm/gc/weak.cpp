// Weak tables: marking what they hold strongly, following ephemerons, and clearing what died.
//
// The mode is read from the metatable each time a span is scanned, so any table may turn out weak, shaped ones too.
#include <algorithm>
#include <cstring>

#include "vm/gc/collector_state.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

bool hasIdentity(const Value& value) { return !value.isString() && !value.isBox() && !value.isExclusive(); }

// Whether a weak reference may have to go. Strings and boxes are values, so it marks them instead.
bool isInDoubt(Collector* collector, const Value& value) {
  if (!value.isCollectable() || collector->isLive(value.object)) return false;
  if (hasIdentity(value)) return true;
  markObject(collector, value.object);
  return false;
}

// Gives whether the reference is left in doubt.
bool scanReference(Collector* collector, const Value& value, bool is_weak) {
  if (is_weak) return isInDoubt(collector, value);
  if (value.isCollectable()) markObject(collector, value.object);
  return false;
}

bool isDead(const Collector* collector, const Value& value) {
  return value.isCollectable() && !collector->isLive(value.object);
}

// A string or box waits for its key like any value, and goes only with it.
bool isDeadObject(const Collector* collector, const Value& value) {
  return isDead(collector, value) && hasIdentity(value);
}

bool hasEntries(const Span& span) { return !span.in_array && isDictionary(span.table); }

Value* valuesOf(const Span& span) { return span.in_array ? static_cast<Value*>(span.table->array) : span.table->slots; }

uint32_t endOf(const Span& span) {
  return std::min(span.end, span.in_array ? referenceElementCount(span.table) : fieldCount(span.table));
}

// Where values are weak the collector decides the order anyway, and a cache should not hold on to its old keys.
bool keepsClearedKey(const Span& span, const Entry* entry) {
  return (span.weakness & kWeakValues) != 0 ? entry->key().isBox() : vm::keepsClearedKey(entry);
}

bool scanEntries(Collector* collector, const Span& span) {
  Dictionary* dictionary = span.table->dictionary;
  bool has_doubt = false;
  bool is_waiting = false;
  for (uint32_t index = span.begin; index < span.end; index++) {
    Entry* entry = dictionary->entries() + index;
    if (entry->value_tag == Tag::Nil && !keepsClearedKey(span, entry)) {
      if (hasObjectKey(entry)) noteClearedKey(collector, span.table, index);
    } else if ((span.weakness & kWeakValues) != 0 && entry->key().isString() && isInDoubt(collector, *entry->value())) {
      has_doubt = true;  // the string stays only if the value does
    } else if (scanReference(collector, entry->key(), (span.weakness & kWeakKeys) != 0)) {
      has_doubt = true;
      is_waiting |= isDead(collector, *entry->value());
    } else {
      has_doubt |= scanReference(collector, *entry->value(), (span.weakness & kWeakValues) != 0);
    }
  }
  if (is_waiting) collector->ephemerons.tryPush(span);
  return has_doubt;
}

// Visits the spans of a list, which may grow meanwhile. If it has overflowed, visits every weak table too.
template <typename Visit>
void forEachWeakSpan(Global* global, const WorkList<Span>& spans, Visit visit) {
  for (size_t index = 0; index < spans.count; index++) visit(Span(spans[index]));
  if (!spans.has_overflowed) return;
  forEachLiveObject(global, [&](Object* object) {
    if (object->kind != Tag::Table) return;
    auto* table = static_cast<Table*>(object);
    const uint8_t weakness = weaknessOf(global, table);
    if (weakness == 0) return;
    if (referenceElementCount(table) != 0) visit(Span{table, 0, UINT32_MAX, true, weakness});
    visit(Span{table, 0, UINT32_MAX, false, weakness});
  });
}

// Marks the values whose keys have come alive. True when there was one.
bool followEphemerons(Global* global, const Span& span) {
  Collector* collector = global->heap.collector;
  if (!hasEntries(span)) return false;
  const uint32_t end = endOf(span);
  bool has_marked = false;
  for (uint32_t index = span.begin; index < end; index++) {
    Entry* entry = span.table->dictionary->entries() + index;
    if (!isDead(collector, *entry->value()) || isDead(collector, entry->key())) continue;
    if (scanReference(collector, *entry->value(), (span.weakness & kWeakValues) != 0)) continue;
    drainAll(global);
    has_marked = true;
  }
  return has_marked;
}

// An entry whose value is marked if its key is.
struct Waiting {
  const Object* key;
  Object* value;
};

// Follows chains of ephemerons in any order, by scanning one object at a time and looking it up among the keys. Those
// that it has no room for are left to the next pass.
void followChains(Global* global) {
  Collector* collector = global->heap.collector;
  WorkList<Waiting> waiting{};
  forEachWeakSpan(global, collector->ephemerons, [&](const Span& span) {
    if (!hasEntries(span) || (span.weakness & kWeakValues) != 0) return;
    for (uint32_t index = span.begin, end = endOf(span); index < end; index++) {
      Entry* entry = span.table->dictionary->entries() + index;
      if (!isDead(collector, *entry->value())) continue;
      waiting.tryPush({entry->key().object, entry->value()->object});
      if (!isDead(collector, entry->key())) markObject(collector, entry->value()->object);
    }
  });
  std::ranges::sort(waiting, {}, &Waiting::key);
  WorkList<Object*>& gray = collector->gray;
  for (bool is_done = false; !is_done;) {
    if (!gray.isEmpty()) {
      Object* next = gray.pop();
      const Waiting* each = std::ranges::lower_bound(waiting, next, {}, &Waiting::key);
      for (; each != waiting.end() && each->key == next; ++each) markObject(collector, each->value);
      pushGray(collector, next);
    }
    int64_t budget = 1;
    is_done = drain(global, &budget);
  }
  waiting.release();
}

// Gives how many are empty.
size_t clearEntries(Collector* collector, const Span& span, uint8_t weakness) {
  size_t empty_count = 0;
  for (uint32_t index = span.begin, end = endOf(span); index < end; index++) {
    Entry* entry = span.table->dictionary->entries() + index;
    const Value& value = *entry->value();
    if ((span.weakness & kWeakValues) != 0 && isDeadObject(collector, value)) entry->value_tag = Tag::Nil;
    if ((weakness & kWeakKeys) != 0 && hasObjectKey(entry) &&
        (value.isNil() ? isDead(collector, entry->key()) : isInDoubt(collector, entry->key()))) {
      forgetKey(span.table->dictionary, entry);
    }
    empty_count += value.isNil() ? 1 : 0;
  }
  return empty_count;
}

void clearValues(const Collector* collector, const Span& span) {
  Value* values = valuesOf(span);
  for (uint32_t index = span.begin, end = endOf(span); index < end; index++) {
    if (isDead(collector, values[index])) values[index].tag = Tag::Nil;
  }
  if (span.in_array) trimArray(span.table);
}

// An entry whose weak key has died can never be found again, so it is not worth keeping.
bool keepValues(Collector* collector, const Span& span) {
  bool has_kept = false;
  for (uint32_t index = span.begin, end = endOf(span); index < end; index++) {
    Entry* entry = hasEntries(span) ? span.table->dictionary->entries() + index : nullptr;
    const Value& value = entry != nullptr ? *entry->value() : valuesOf(span)[index];
    if (!isDeadObject(collector, value) || (entry != nullptr && isDeadObject(collector, entry->key()))) continue;
    markObject(collector, value.object);
    has_kept = true;
  }
  return has_kept;
}

}  // namespace

uint8_t weaknessOf(const Global* global, const Table* table) {
  const Value* mode = metafield(global, metatableOf(table), Metamethod::Mode);
  if (mode == nullptr || mode->tag != Tag::ShortString) return 0;
  const char* letters = mode->string->data();
  return (std::strchr(letters, 'k') != nullptr ? kWeakKeys : 0) |
         (std::strchr(letters, 'v') != nullptr ? kWeakValues : 0);
}

void scanWeakSpan(Global* global, Span span) {
  Collector* collector = global->heap.collector;
  bool has_doubt = false;
  if (hasEntries(span)) {
    has_doubt = scanEntries(collector, span);
  } else {
    for (uint32_t index = span.begin; index < span.end; index++) {
      has_doubt |= scanReference(collector, valuesOf(span)[index], (span.weakness & kWeakValues) != 0);
    }
    if (has_doubt && span.table->shape->shape_kind == ShapeKind::Owned) endAllWatches({global, true}, span.table);
  }
  if (has_doubt) collector->weak_spans.tryPush(span);
}

// One pass or two nearly always settle it. More would each follow only a link of a chain.
void markToFixedPoint(Global* global) {
  const WorkList<Span>& spans = global->heap.collector->ephemerons;
  drainAll(global);
  for (int pass = 0;; pass++) {
    if (pass >= 2) followChains(global);
    bool has_marked = false;
    forEachWeakSpan(global, spans, [&](const Span& span) { has_marked |= followEphemerons(global, span); });
    if (!has_marked) return;
  }
}

bool keepWeakValues(Global* global) {
  Collector* collector = global->heap.collector;
  bool has_kept = false;
  forEachWeakSpan(global, collector->weak_spans, [&](const Span& span) {
    if ((span.weakness & kWeakValues) != 0) has_kept |= keepValues(collector, span);
  });
  return has_kept;
}

size_t clearWeakSpans(Global* global, uint8_t weakness) {
  Collector* collector = global->heap.collector;
  size_t empty_count = 0;
  forEachWeakSpan(global, collector->weak_spans, [&](const Span& span) {
    if (hasEntries(span)) {
      empty_count += clearEntries(collector, span, weakness);
    } else if ((span.weakness & kWeakValues) != 0) {
      clearValues(collector, span);
    }
  });
  return empty_count * sizeof(Entry);
}

}  // namespace limb::vm
