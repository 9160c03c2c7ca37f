// The default allocator, and the regions that a large heap with that allocator takes its pages from.
//
// Both ask for the system's huge pages. With small ones, faults and TLB misses take a tenth or more of the time of a
// program that has a large heap.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <new>

#include "vm/gc/collector_state.h"

namespace limb::vm {

// One huge page, at a multiple of its size. This struct takes the room of its first page of cells.
struct Region {
  Region* previous;  // in Collector::open_regions, while there is room
  Region* next;
  Page* free_pages;
  size_t untouched;  // the offset of what was never handed out
  size_t used_count;
};

namespace {

constexpr size_t kRegionSize = size_t{2} << 20;
constexpr size_t kPagesPerRegion = kRegionSize / kPageStride - 1;

#ifdef __SANITIZE_ADDRESS__  // its search for leaks does not look in mapped memory
constexpr size_t kSmallestHeapWithRegions = SIZE_MAX;
#else
constexpr size_t kSmallestHeapWithRegions = 2 * kRegionSize;
#endif

void open(Collector* collector, Region* region) {
  region->previous = nullptr;
  region->next = collector->open_regions;
  if (region->next != nullptr) region->next->previous = region;
  collector->open_regions = region;
}

void close(Collector* collector, const Region* region) {
  (region->previous != nullptr ? region->previous->next : collector->open_regions) = region->next;
  if (region->next != nullptr) region->next->previous = region->previous;
}

Region* tryMapRegion() {
  void* mapped = mmap(nullptr, 2 * kRegionSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  // The highest aligned place adjoins the region mapped before, so that the system counts them as one mapping.
  const size_t before = kRegionSize - reinterpret_cast<uintptr_t>(mapped) % kRegionSize;
  char* start = static_cast<char*>(mapped) + before;
  munmap(mapped, before);
  if (before != kRegionSize) munmap(start + kRegionSize, kRegionSize - before);
  madvise(start, kRegionSize, MADV_HUGEPAGE);
  return new (start) Region{.untouched = kPageStride};
}

}  // namespace

void* allocateByDefault(void*, void* block, size_t, size_t new_size) {
  if (new_size == 0) {
    std::free(block);
    return nullptr;
  }
  block = block == nullptr ? std::malloc(new_size) : std::realloc(block, new_size);
  if (new_size >= kRegionSize && block != nullptr) [[unlikely]] {
    // The advice covers all of malloc's mapping, since realloc cannot remap one that is split.
    const size_t offset = reinterpret_cast<uintptr_t>(block) % getpagesize();
    madvise(static_cast<char*>(block) - offset, offset + malloc_usable_size(block), MADV_HUGEPAGE);
  }
  return block;
}

void* tryTakeRegionPage(Global* global) {
  Heap& heap = global->heap;
  Collector* collector = heap.collector;
  if (heap.allocate != allocateByDefault || !heap.hasRoomFor(kLargestPageSize)) return nullptr;
  Region* region = collector->open_regions;
  if (region == nullptr) {
    if (heap.footprint < kSmallestHeapWithRegions || (region = tryMapRegion()) == nullptr) return nullptr;
    open(collector, region);
  }
  if (++region->used_count == kPagesPerRegion) close(collector, region);
  heap.footprint += kLargestPageSize;
  if (Page* page = region->free_pages) {
    region->free_pages = page->next;
    return page;
  }
  region->untouched += kPageStride;
  return reinterpret_cast<char*>(region) + (region->untouched - kPageStride);
}

void returnRegionPage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  auto* region =
      reinterpret_cast<Region*>(reinterpret_cast<char*>(page) - reinterpret_cast<uintptr_t>(page) % kRegionSize);
  global->heap.footprint -= kLargestPageSize;
  page->next = region->free_pages;
  region->free_pages = page;
  if (region->used_count-- == kPagesPerRegion) open(collector, region);
  if (region->used_count != 0) return;
  close(collector, region);
  munmap(region, kRegionSize);
}

}  // namespace limb::vm
