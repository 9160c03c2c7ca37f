// Notices table constructors that allocate far more room than their tables use.
//
// A site sizes all its tables after its first few, and compiled code takes no more samples. If those were large and the
// later ones are not, only the heap shows it: the pages of one cell size fill up with tables that are mostly empty. A
// table does not name its site, so every site that guesses that size is corrected, and its traces are dropped.
#include <algorithm>
#include <bitset>

#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/exec/compiler.h"
#include "vm/gc/collector_state.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr size_t kTolerableWaste = size_t{1} << 20;  // less is not worth compiling anything again
constexpr size_t kLargestHarmlessCell = 72;          // about what Lua 5.4 takes for an empty table
constexpr size_t kHeapPerGrowth = 4;                 // between two reviews
constexpr size_t kSampledPages = 16;
constexpr size_t kWastefulPercent = 70;  // of the room for slots and elements in cells of one size
constexpr size_t kHeapPerTolerableWaste = 8;

struct Review {
  Compiler* compiler;
  std::bitset<kSizeClassCount> wasteful_classes;
  bool has_corrected = false;
};

size_t usedBytesOf(const Table* table) {
  const size_t slots = (table->mark & kMarkOuterSlots) != 0 ? 0 : table->shape->key_count;
  const size_t elements = (table->mark & kMarkOuterArray) != 0 ? 0 : isSized(table) ? table->capacity : table->length;
  return sizeof(Table) + slots * sizeof(Value) + elements * elementSize(table->array_kind);
}

size_t unusedBytesIn(const Collector* collector, Page* page) {
  size_t unused = 0;
  for (size_t index = 0; index < page->cell_count; index++) {
    const auto* object = reinterpret_cast<Object*>(page->cells() + index * page->cell_size);
    if (collector->isLive(object) && object->kind == Tag::Table)
      unused += page->cell_size - usedBytesOf(static_cast<const Table*>(object));
  }
  return unused;
}

// An estimate for a list of pages, from the new ones that come before `earlier`. It is 0 if those are put to use.
size_t wasteIn(const Collector* collector, Page* page, const Page* earlier) {
  size_t sampled_count = 0;
  size_t room = 0;
  size_t unused = 0;
  for (; page != earlier && sampled_count < kSampledPages; page = page->next, sampled_count++) {
    room += page->cell_count * (page->cell_size - sizeof(Table));
    unused += unusedBytesIn(collector, page);
  }
  if (sampled_count == 0 || unused * 100 <= room * kWastefulPercent) return 0;
  size_t page_count = sampled_count;
  for (; page != nullptr; page = page->next) page_count++;
  return unused / sampled_count * page_count;
}

void correctSites(Object* object, void* context) {
  auto* review = static_cast<Review*>(context);
  auto* prototype = static_cast<Prototype*>(object);
  if (object->kind != Tag::Prototype || prototype->instructions == nullptr) return;
  bool has_corrected = false;
  for (int index = 0; index < prototype->code.size; index++) {
    if (Bytecode{prototype->code[index]}.opcode() != Opcode::NewTable) continue;
    TableSite* site = &prototype->instructions[index].site;
    if (review->wasteful_classes[sizeClassOf(site->cellSize())]) has_corrected |= forgetGuess(site);
  }
  if (!has_corrected) return;
  review->has_corrected = true;
  if (review->compiler != nullptr) review->compiler->invalidate(prototype, nullptr);
}

bool isReviewDue(Collector* collector) {
  TableHistory& history = collector->tables;
  history.reviewed_bytes = std::min(history.reviewed_bytes, collector->bytes);
  const size_t grown = history.reviewed_bytes + history.reviewed_bytes / kHeapPerGrowth;
  return collector->bytes >= std::max({grown, history.quiet_bytes, kTolerableWaste});
}

}  // namespace

FullPages newestFullPages(const Collector* collector) {
  FullPages pages;
  for (int index = 0; index < kSizeClassCount; index++) pages[index] = collector->classes[index].pages[kFull];
  return pages;
}

void reviewTableSites(Global* global, const FullPages& earlier) {
  Collector* collector = global->heap.collector;
  if (!isReviewDue(collector)) return;
  collector->tables.reviewed_bytes = collector->bytes;
  Review review{global->compiler};
  size_t total = 0;
  for (int index = sizeClassOf(kLargestHarmlessCell) + 1; index < kSizeClassCount; index++) {
    const size_t waste = wasteIn(collector, collector->classes[index].pages[kFull], earlier[index]);
    review.wasteful_classes[index] = waste != 0;
    total += waste;
  }
  if (total < std::max(collector->bytes / kHeapPerTolerableWaste, kTolerableWaste)) return;
  std::ranges::fill(collector->tables.samples, SiteSample{});
  forEachObject(global, correctSites, &review);
  // The waste may be no guess's fault, and walking the heap takes long.
  if (!review.has_corrected) collector->tables.quiet_bytes = 2 * collector->bytes;
}

}  // namespace limb::vm
