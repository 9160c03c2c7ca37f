// Allocation sites. A table has no room to name its site, so the collector holds the latest few samples, and each site
// learns from what its samples have become by the time it is used again or they are dropped.
#include <algorithm>
#include <utility>

#include "vm/gc/collector_state.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr uint8_t kSamplesPerSite = 8;
constexpr uint32_t kGrowingElements = 4;  // for an array that will not stay in the cell

void learn(const SiteSample& sample) {
  TableSite* site = sample.site;
  if (site == nullptr) return;
  const Table* table = sample.table;
  // The first object of a class may hold its metatable until the second comes.
  const bool will_hold = holdsMetatable(table) && (site->was_corrected || site->samples_left < kSamplesPerSite - 2);
  if (const uint32_t slots = table->shape->key_count + (will_hold ? 1 : 0); slots <= kMaxInlineSlots) {
    site->slot_count = std::max<uint32_t>(site->slot_count, slots);
  }
  const uint32_t used = isSized(table) ? table->capacity : site->gives_size ? 0 : table->length;
  site->element_count = std::max<uint32_t>(site->element_count, used <= kMaxInlineElements ? used : kGrowingElements);
  if (table->length == 0) return;
  // Any suits every element, so it is never given up.
  const bool is_first_guess = site->array_kind == ArrayKind::Integer;
  if (site->array_kind != table->array_kind) site->array_kind = is_first_guess ? table->array_kind : ArrayKind::Any;
}

}  // namespace

TableSite makeTableSite(uint32_t array_size, uint32_t field_count) {
  const auto slots = static_cast<uint8_t>(field_count <= kMaxInlineSlots ? field_count : 0);
  const auto elements = static_cast<uint8_t>(array_size <= kMaxInlineElements ? array_size : 0);
  return {slots, elements, ArrayKind::Integer, kSamplesPerSite, array_size >= kSmallestGivenSize, slots, elements};
}

bool forgetGuess(TableSite* site) {
  if (!site->hasGuessed()) return false;
  site->slot_count = site->written_slots;
  site->element_count = site->written_elements;
  site->samples_left = std::exchange(site->was_corrected, true) ? 0 : kSamplesPerSite;
  return true;
}

void sampleTable(Global* global, TableSite* site, Table* table) {
  TableHistory& history = global->heap.collector->tables;
  for (const SiteSample& sample : history.samples) {
    if (sample.site == site) learn(sample);
  }
  SiteSample& oldest = history.samples[history.next_sample++ % TableHistory::kSampleCount];
  learn(oldest);
  oldest = {site, table};
  site->samples_left--;
}

void learnTableSites(Global* global) {
  for (const SiteSample& sample : global->heap.collector->tables.samples) learn(sample);
}

}  // namespace limb::vm
