// Notices table constructors that allocate far more room than their tables use.
//
// A site sizes all its tables after its first few, and compiled code takes no more samples. If those were large and the
// later ones are not, only the heap shows it: the pages of one cell size fill up with tables that are mostly empty. A
// table does not name its site, so every site that guesses that size is corrected, and code is compiled afresh.
#include <algorithm>
#include <bitset>

#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/exec/compiler.h"
#include "vm/gc/collector_state.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr size_t kSmallestReviewedHeap = size_t{1} << 20;
constexpr size_t kLargestHarmlessCell = 96;  // what Lua 5.4 takes from malloc for a table of one key
constexpr size_t kSampledPages = 16;
constexpr size_t kWastefulPercent = 60;  // of a cell size's pages
constexpr size_t kHeapPerTolerableWaste = 8;

struct Review {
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

// An estimate from the pages that were filled last, or 0 if most of those is used.
size_t wasteIn(const Collector* collector, const SizeClass& size_class) {
  size_t page_count = 0;
  size_t sampled = 0;
  size_t unused = 0;
  for (Page* page = size_class.pages[kFull]; page != nullptr; page = page->next) {
    if (page_count++ < kSampledPages) {
      sampled += page->size;
      unused += unusedBytesIn(collector, page);
    } else if (unused * 100 < sampled * kWastefulPercent) {
      return 0;
    }
  }
  return unused * 100 <= sampled * kWastefulPercent ? 0 : unused / std::min(page_count, kSampledPages) * page_count;
}

void correctSites(Object* object, void* context) {
  auto* review = static_cast<Review*>(context);
  auto* prototype = static_cast<Prototype*>(object);
  if (object->kind != Tag::Prototype || prototype->instructions == nullptr) return;
  for (int index = 0; index < prototype->code.size; index++) {
    if (Bytecode{prototype->code[index]}.opcode() != Opcode::NewTable) continue;
    TableSite* site = &prototype->instructions[index].site;
    if (review->wasteful_classes[sizeClassOf(site->cellSize())]) review->has_corrected |= forgetGuess(site);
  }
}

}  // namespace

void reviewTableSites(Global* global) {
  Collector* collector = global->heap.collector;
  size_t& reviewed_bytes = collector->tables.reviewed_bytes;
  reviewed_bytes = std::min(reviewed_bytes, collector->bytes);
  if (collector->bytes < std::max(2 * reviewed_bytes, kSmallestReviewedHeap)) return;
  reviewed_bytes = collector->bytes;
  Review review;
  size_t total = 0;
  for (int index = sizeClassOf(kLargestHarmlessCell) + 1; index < kSizeClassCount; index++) {
    const size_t waste = wasteIn(collector, collector->classes[index]);
    review.wasteful_classes[index] = waste != 0;
    total += waste;
  }
  if (total < collector->bytes / kHeapPerTolerableWaste) return;
  std::ranges::fill(collector->tables.samples, SiteSample{});
  forEachObject(global, correctSites, &review);
  if (review.has_corrected && global->compiler != nullptr) global->compiler->flush();
}

}  // namespace limb::vm
