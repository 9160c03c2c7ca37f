// The collector's private state, and the steps that its files offer each other.
//
// The collector is generational and moves nothing. A new object has no colour, and marking gives it the *live colour*,
// which it keeps afterwards. So a *young collection* stops at every old object, and marks only new ones, starting from
// the roots and from the stores that the barrier remembered.
//
// To find old garbage, a *major cycle* makes the other of the two colours the live one, which unmarks everything at
// once, and then marks the whole heap in steps. Young collections wait until that marking ends, but go on while its
// pages are swept.
//
// Invariant: a live-coloured object that has been scanned refers to one that is not live-coloured only if it is in
// `remembered`, or the place of the reference is in `remembered_spans`, `weak_spans` or `cleared_spans`.
#pragma once

#include "vm/gc/collector.h"
#include "vm/gc/work_list.h"
#include "vm/object/function.h"
#include "vm/object/state.h"
#include "vm/table/history.h"
#include "vm/table/shape.h"

namespace limb::vm {

constexpr uint32_t kPageStride = 16 * 1024;
constexpr uint32_t kLargestPageSize = kPageStride - 16;  // leaves room for malloc's own header

struct Loan;
struct Region;

enum class PageOrigin : uint8_t {
  Allocator,
  Region,
  Overdraft,  // after the state's allocator refused; see overdraft.cpp
};

// Cells of one size follow the struct. They are aligned to 16 bytes if the page is, but a host's allocator may align it
// to only 8, so the struct must not ask for more.
struct Page {
  Page* next;
  FreeRun free_cells;
  uint32_t size;
  uint32_t cell_size;
  uint16_t cell_count;
  uint16_t free_count;  // 0 once the free cells are handed out
  PageOrigin origin;
  bool was_empty;  // when they were
  uint64_t padding;

  char* cells() { return reinterpret_cast<char*>(this + 1); }
};
static_assert(sizeof(Page) % 16 == 0 && alignof(Page) == 8);

constexpr uint32_t kOverdraftPageSize = sizeof(Page) + 2 * kMaxCellSize;

enum PageList : uint8_t { kNursery, kAvailable, kFull, kPageListCount };

struct SizeClass {
  Page* pages[kPageListCount];
  Page* unswept[kPageListCount];  // the same lists as they were when major marking ended
  uint32_t page_size;             // of the last page made
  uint32_t uncharged;             // bytes in the free cells in use, which become debt when those run out
};

// Precedes an object that has a block to itself, and links it in a ring.
struct LargeHeader {
  LargeHeader* previous;
  LargeHeader* next;
  size_t size;  // of the block
  union {
    void* extra_space;  // of a thread
    uint8_t age;        // of a string; see aging.h
  };

  static LargeHeader* of(Object* object) { return reinterpret_cast<LargeHeader*>(object) - 1; }
  Object* object() { return reinterpret_cast<Object*>(this + 1); }
};

// Freed blocks of one size, chained by their first words. Coroutines come and go faster than malloc likes.
struct SpareBlocks {
  void* first;
  size_t size;
};

enum Weakness : uint8_t { kWeakKeys = 1, kWeakValues = 2 };

// Some elements of a table, or some of its slots or entries. It may reach past the end of what the table has now.
struct Span {
  Table* table;
  uint32_t begin;
  uint32_t end;
  bool in_array;
  uint8_t weakness;
};

// How many places of a table were remembered lately. The table may be dead.
struct StoreCount {
  const Table* table;
  size_t count;
};

enum class Phase : uint8_t { Young, Marking, Sweeping };

// lua_gc's parameters, in its units.
struct Tuning {
  int pause = 200;
  int step_multiplier = 100;
  int step_size = 13;
  int major_multiplier = 100;
  int parameters[6] = {20, 50, 68, 250, 200, 9600};  // as Lua 5.5 reports them, from LUA_GCPMINORMUL on
};

struct Collector {
  static constexpr int kSpareBlockSizes = 13;

  Heap* heap;
  uint8_t live_colour;
  Phase phase;
  Stress stress;
  bool is_generational;
  bool is_stopped;     // by the user
  bool is_busy;        // collecting, or not yet started
  bool is_finalizing;  // a finalizer is running
  bool is_closing;     // no more finalizers are accepted
  bool in_emergency;
  bool needs_full;            // the next collection is of everything
  bool has_new_overdraft;     // since the last safepoint
  bool may_borrow;            // see loans.cpp
  bool has_kept_weak_values;  // a young collection has, since the last major cycle
  bool has_unlisted;          // see overflow.cpp
  bool is_growing;            // the last major cycle of generational mode freed little
  Tuning tuning;

  size_t bytes;  // in objects, blocks and the free cells in use
  size_t nursery_size;
  size_t allowance;           // what Heap::debt started from
  size_t young_bytes;         // allocated since the last collection
  size_t volume;              // allocated since the last major cycle ended
  size_t large_garbage;       // the part of that in large objects that died young
  size_t earlier_volume;      // allocated before the last major cycle ended
  size_t live_bytes;          // that the last major cycle found
  size_t earlier_live_bytes;  // that the one before it found
  size_t garbage_overhead;  // of live_bytes, roughly: what waits for finalizers, dead weak entries, the set of strings
  size_t young_work;        // of marking, in the last young collection
  size_t bytes_at_marking;  // when the major cycle began
  size_t work_owed;
  int finish_attempts;

  WorkList<Object*> gray;
  WorkList<Span> gray_spans;
  WorkList<Object*> remembered;
  WorkList<Span> remembered_spans;
  StoreCount store_counts[8];
  WorkList<Span> weak_spans;
  WorkList<Span> ephemerons;         // spans with a value that waits for its key
  WorkList<Span> cleared_spans;      // entries that were cleared, and whose keys were unmarked, when scanned
  WorkList<Upvalue*> open_upvalues;  // marked before their threads were
  WorkList<Object*> finalizable;     // in the order of registration
  size_t old_finalizable_count;
  size_t finalizable_at_major;  // their number after the last major cycle
  size_t new_finalizer_count;   // registered since a collection last looked for dead ones
  WorkList<Object*> pending;    // dead, in the order of finalization
  size_t next_pending;
  WorkList<Shape*> kept_shapes;  // stay although no table has them, so that caches of short-lived tables hold
  size_t old_kept_count;
  uint32_t next_shape_id;
  Shape* dictionary_shape;
  TableHistory tables;

  LargeHeader young_large;
  LargeHeader old_large;
  LargeHeader unswept_large;
  String* recent_names[128];  // see newName; weak
  Page* spare_pages;          // empty, of the largest size
  size_t spare_bytes;
  size_t pinned_bytes;  // in the large pages of large cells that sweeps have found almost empty, ever
  Region* open_regions;
  SpareBlocks spare_blocks[kSpareBlockSizes];
  size_t spare_block_bytes;
  size_t owed_pages;  // see overdraft.cpp, for the next two as well
  size_t unpledged_pages;
  void* pledges;
  Loan* loans;
  int sweep_class;
  SizeClass classes[kSizeClassCount];

  bool isPaused() const { return is_stopped || is_finalizing || is_closing; }
  bool isLive(const Object* object) const { return (object->mark & live_colour) != 0; }
};

inline void charge(Global* global, size_t bytes) {
  global->heap.debt += static_cast<int64_t>(bytes);
  if (global->heap.debt > 0) global->interrupts.fetch_or(kInterruptCollect, std::memory_order_relaxed);
}

// pages.cpp
// Gives the bytes of the objects that became old and are larger than a page.
size_t sweepYoung(Global* global);
void beginSweep(Global* global);
// Sweeps about `*budget` bytes, and lowers it. True when nothing is left.
bool sweepSome(Global* global, int64_t* budget);
void releaseSparePages(Global* global);
void releaseAllPages(Global* global);
size_t unusedCellBytes(const Global* global);
bool canAllocatePage(Global* global);
// Visits all that is not free, dead or alive.
void forEachObject(Global* global, void (*visit)(Object*, void*), void* context);

template <typename Visit>
void forEachLiveObject(Global* global, Visit visit) {
  auto visit_if_live = [&](Object* object) {
    if (global->heap.collector->isLive(object)) visit(object);
  };
  using Filter = decltype(visit_if_live);
  forEachObject(
      global, [](Object* object, void* filter) { (*static_cast<Filter*>(filter))(object); }, &visit_if_live);
}

// overdraft.cpp
// Past this the state is stopped. A script that catches each memory error could otherwise pass its limit page by page.
constexpr size_t kMostOverdraft = size_t{64} << 10;
// A block of kOverdraftPageSize. Asks the next safepoint to make up for it.
void* overdraw(Global* global);
void freeOverdrawnPage(Global* global, Page* page);
void settleOverdraft(Global* global);  // as far as memory allows
// The bytes by which the state is past its limit, or in debt to the reserve.
size_t overdraftOf(const Global* global);

// system_memory.cpp
// A block of kLargestPageSize. Null when the page should come from the state's allocator.
void* tryTakeRegionPage(Global* global);
void returnRegionPage(Global* global, Page* page);

// large.cpp
void releaseSpareBlocks(Global* global);
void openRing(LargeHeader* ring);
void moveToRing(LargeHeader* header, LargeHeader* ring);
void moveRing(LargeHeader* from, LargeHeader* to);
// Frees the first object of a ring or makes it old. Gives the bytes freed.
size_t sweepFirstLarge(Global* global, LargeHeader* ring);
// For a dead object with kMarkNeedsRelease.
void releaseObject(Global* global, Object* object);

// overflow.cpp
bool tryReserveGrayLists(Collector* collector);
// Leaves a live object to be scanned by scanUnlisted.
void unlist(Collector* collector, Object* object);
void scanUnlisted(Global* global);
// These make room in a full list.
void shedGrayObjects(Collector* collector);
void shedGraySpans(Collector* collector);

inline void pushGray(Collector* collector, Object* object) {
  if (!collector->gray.tryMakeRoom()) shedGrayObjects(collector);
  collector->gray.push(object);
}
[[gnu::always_inline]] inline void pushGray(Collector* collector, Span span) {
  if (!collector->gray_spans.tryMakeRoom()) shedGraySpans(collector);
  collector->gray_spans.push(span);
}

// mark.cpp
void markObject(Collector* collector, Object* object);
// Marks the roots, and makes what the barrier remembered gray.
void markRoots(lua_State* state);
// Scans gray objects for about `*budget` bytes, and lowers it. True when none is left.
bool drain(Global* global, int64_t* budget);
// The same without the unlisted ones.
bool drainLists(Global* global, int64_t* budget);
// Gives the work done.
size_t drainAll(Global* global);
// Lets the threads that may be running change their stacks with no barrier.
void rememberRunningThreads(lua_State* state);

// weak.cpp
uint8_t weaknessOf(const Global* global, const Table* table);
void scanWeakSpan(Global* global, Span span);
// Marks all that gray objects and ephemerons lead to.
void markToFixedPoint(Global* global);
// Marks the weak values that would be cleared. True when there was one.
bool keepWeakValues(Global* global);
// `weakness` is kWeakValues, or both. Gives the bytes of the dictionary entries that are empty afterwards.
size_t clearWeakSpans(Global* global, uint8_t weakness);

// cleared_keys.cpp
// For a cleared entry whose key the dictionary does not keep alive.
void noteClearedKey(Collector* collector, Table* table, uint32_t index);
// Makes those that have been set again gray.
void rescanRefilledEntries(Collector* collector);
void forgetDeadKeys(Global* global);

// finalizers.cpp
// Marks the finalizable objects that are not live. With `are_due`, their finalizers become pending, and it gives
// the bytes of the userdata among them.
size_t markFinalizable(Collector* collector, bool are_due);
void runFinalizers(lua_State* state, size_t limit);
void shrinkFinalizerLists(Heap* heap);
void releaseFinalizerLists(Heap* heap);

// cycle.cpp
constexpr int64_t kUnlimited = INT64_MAX / 4;  // as a budget
enum class WeakValues : uint8_t { Clear, Keep };
void collectYoung(lua_State* state, WeakValues weak_values = WeakValues::Clear);
// Does about `budget` bytes of a major cycle, beginning one if there is none. True when it ended. A cycle that
// is left unfinished must begin right after a young collection: until it is swept, a dead member of a WeakSet is known
// by its stale colour, so none may be young.
bool advanceMajor(lua_State* state, int64_t budget);
void collectFully(lua_State* state);
// Ends collector work: sets how much may be allocated before there is more.
void resumeMutator(lua_State* state);

// pacing.cpp
constexpr size_t kMajorStepInterval = size_t{64} << 10;
constexpr size_t kMostLeeway = size_t{256} << 10;
constexpr size_t kManyFinalizers = 8;  // fewer new ones than this do not hurry the collector
void resizeNursery(Collector* collector, size_t promoted_bytes);
WeakValues weakValuesDue(const Collector* collector);
size_t allowedGrowth(const Collector* collector);
bool isMajorDue(const Collector* collector);
size_t nextAllowance(const Collector* collector);
// Lowers the allowance in use to what nextAllowance gives now.
void shortenAllowance(Global* global);
size_t workFor(const Collector* collector, size_t allocated);

// shortage.cpp
// A safepoint's work after an emergency collection or an overdraft. May raise LUA_ERRMEM.
void collectAfterShortage(lua_State* state);

// check.cpp
[[noreturn]] void abortOnHeapFault(const char* fault);

// site_review.cpp
using FullPages = std::array<Page*, kSizeClassCount>;
FullPages newestFullPages(const Collector* collector);
// After a young collection, with the newest full pages from before it. As the heap grows, corrects the constructors
// that fill it with unused room.
void reviewTableSites(Global* global, const FullPages& earlier);

// shape_ids.cpp
constexpr uint32_t kLastSafeShapeId = 0xF0000000;
void renumberShapes(lua_State* state);

}  // namespace limb::vm
