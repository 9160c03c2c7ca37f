// The layout of the heap, and the write barrier, as the rest of the VM and compiled code see them. gc/ has the code.
//
// A small object lives in a *cell*, on a page whose cells all have one size. Allocating takes the next free cell, and
// never collects. When the collector is due it only sets kInterruptCollect, and the work is done at the next
// *safepoint*, a place that polls for interrupts with every live value on a stack.
//
// Compiled code keeps values in registers, where an emergency collection or an error would miss them. So it calls only
// functions named try…, which report a lack of memory by their result and change nothing. The others collect, retry,
// and then raise LUA_ERRMEM, so what their caller holds must be reachable.
#pragma once

#include <array>

#include "vm/object/value.h"

namespace limb::vm {

struct Collector;
struct Global;
struct Shape;

constexpr size_t kMaxCellSize = 1024;
constexpr int kSizeClassCount = 32;
constexpr size_t kTransitionHintCount = 128;
constexpr size_t kPatchSize = 4096;
constexpr size_t kPatchCount = 512;

// Cells go up by 8 bytes to 128, and then by wider steps.
constexpr int sizeClassOf(size_t size) {
  if (size <= 128) return static_cast<int>((size + 7) / 8) - 1;
  if (size <= 256) return 16 + static_cast<int>((size - 129) / 16);
  if (size <= 512) return 24 + static_cast<int>((size - 257) / 64);
  return 28 + static_cast<int>((size - 513) / 128);
}

constexpr auto kCellSizes = [] {
  std::array<uint16_t, kSizeClassCount> sizes{};
  for (uint16_t size = 1; size <= kMaxCellSize; size++) sizes[sizeClassOf(size)] = size;
  return sizes;
}();
constexpr size_t cellSizeFor(size_t size) { return size <= 128 ? (size + 7) / 8 * 8 : kCellSizes[sizeClassOf(size)]; }

// Free cells that lie side by side, or two nulls. The last of them is a RunLink to the next run.
struct FreeRun {
  char* first;
  char* last;
};

struct RunLink {
  uint32_t header;  // half is zero, so that it is no object; half counts the cells of the later runs
  uint32_t extent;  // from the first cell of the next run to its last
  char* first;

  FreeRun run() const { return {first, first + extent}; }
};

// Null when there is none.
inline void* takeFromRun(FreeRun* run, size_t cell_size) {
  char* cell = run->first;
  if (cell < run->last) [[likely]] {
    run->first = cell + cell_size;
  } else if (cell != nullptr) {
    *run = reinterpret_cast<RunLink*>(cell)->run();
  }
  return cell;
}

// Memory that belongs to one table or shape. It is a heap object, so that a dead owner needs no work to free it.
struct Storage : Object {
  bool is_large;        // not in a cell
  uint8_t long_trims;   // of a sized table's elements; see trimArray
  uint32_t unit_count;  // the owner's
};

// A hash set that does not keep its members alive, for the shared shapes. Probing is linear.
struct WeakSet {
  struct [[gnu::packed, gnu::aligned(4)]] Member {
    Object* object;  // null in an empty place
    uint32_t hash;
  };
  Member* members;
  uint32_t mask;
  uint32_t count;
};

// The interned strings, which it does not keep alive either. See string_set.h.
struct StringSet {
  struct Bucket;
  Bucket* buckets;
  void* block;  // holds the buckets, which are aligned within it
  uint32_t mask;
  uint32_t count;
};

using Allocator = void* (*)(void* data, void* block, size_t old_size, size_t new_size);

// Object::mark. An object is young while it has no colour. A major cycle swaps the meanings of the two colours.
constexpr uint8_t kMarkColours = 0x03;
constexpr uint8_t kMarkOuterSlots = 0x04;  // a table's slots or dictionary are in a Storage
constexpr uint8_t kMarkOuterArray = 0x08;  // and so are its elements
constexpr uint8_t kMarkFinalizable = 0x10;
constexpr uint8_t kMarkSized = 0x20;         // a table that was given its size; see table.h
constexpr uint8_t kMarkNeedsRelease = 0x40;  // freeing it takes more than reusing its cell
constexpr uint8_t kMarkNeedsBarrier = 0x80;

// The C library's allocator, as luaL_newstate installs it. A heap that has this one may also map memory itself.
void* allocateByDefault(void* data, void* block, size_t old_size, size_t new_size);

struct Heap {
  // A table, closure, upvalue or box is allocated by taking a cell and writing all its fields, with a zero mark.
  FreeRun free_cells[kSizeClassCount];
  int64_t debt;  // bytes allocated beyond the allowance; the collector is due while this is positive
  Shape* empty_shape;
  uint32_t lookup_epoch;   // changes when a field given to observeField does; never 0
  uint8_t unswept_colour;  // the colour of dead objects while a major cycle sweeps, else 0
  uint8_t member_mark;     // the mark of a new member of `strings` or `shapes`
  bool is_overdrawn;       // `allocate` has not made up for an overdraft, so there must be no other
  uint64_t seed;
  StringSet strings;
  WeakSet shapes;
  Allocator allocate;
  void* allocator_data;
  size_t footprint;  // what the state holds: all that it has from `allocate`, overdrawn pages and compiled code
  size_t limit;      // of the footprint
  Collector* collector;
  Shape* transition_hints[kTransitionHintCount];  // see tryAddFieldByHint; never null, and weak
  // Most young objects die and own nothing, so most pages can be reused after a young collection with no look at their
  // cells. A cell is *special* if it needs that look: it was given a colour or kMarkNeedsRelease since the last one.
  // Each flag covers the patches of kPatchSize bytes whose addresses hash to it.
  bool has_special_cell[kPatchCount];

  static size_t patchOf(const void* address) { return reinterpret_cast<uintptr_t>(address) / kPatchSize % kPatchCount; }
  void noteSpecial(const Object* object) { has_special_cell[patchOf(object)] = true; }

  bool hasRoomFor(size_t bytes) const { return footprint <= limit && bytes <= limit - footprint; }

  // Calls `allocate`, within the limit.
  void* tryReallocate(void* block, size_t old_size, size_t new_size);
};

// Refills an empty run of Heap::free_cells and takes a cell. Its callers have no way to raise an error, so it cannot
// fail. When the state's allocator refuses, it borrows a page elsewhere (an *overdraft*; see gc/overdraft.cpp), and the
// next safepoint collects. While Heap::is_overdrawn, compiled code does not run, and other callers ask canTakeCell.
void* refillCells(Global* global, FreeRun* run);

// Blocks that an owner frees itself. They count towards the collector's debt.
void* tryResizeBlock(Global* global, void* block, size_t old_size, size_t new_size);
void* resizeBlock(lua_State* state, void* block, size_t old_size, size_t new_size);
void freeBlock(Global* global, void* block, size_t size);

// The write barrier. A collection does not scan again an object that it has already marked, so it must be told when one
// gains a reference. After storing a collectable value in an object whose mark has kMarkNeedsBarrier, call
// rememberStore with the address written. After any other change, pass the object's own address, and all of it is
// scanned again.
void rememberStore(Global* global, Object* owner, const void* address);
// The same without a look at the value. It covers every store to that address until the next safepoint, earlier or
// later.
void rememberAddress(Global* global, Object* owner, const void* address);
// As rememberAddress for each of the first kLeadingSlots slots of a table, whether it has them yet or not.
constexpr uint32_t kLeadingSlots = 16;
void rememberLeadingSlots(Global* global, Table* table);

inline void writeBarrier(Global* global, Object* owner, const Value* slot) {
  if ((owner->mark & kMarkNeedsBarrier) != 0 && slot->isCollectable()) rememberStore(global, owner, slot);
}
inline void objectBarrier(Global* global, Object* owner) {
  if ((owner->mark & kMarkNeedsBarrier) != 0) rememberStore(global, owner, owner);
}

// A barrier on every store to a stack would cost too much, so a thread is remembered whole, by objectBarrier. That
// lasts for as long as the thread is Global::running, and otherwise until the next collection. Call it at each switch
// to a thread (back to a resumer too), and at each store of a collectable value on a thread that may not be running.

// A safepoint's work when kInterruptCollect is set; clears it. May run finalizers, move stacks and raise
// LUA_ERRMEM.
void collectStep(lua_State* state);
// Counts bytes that compiled code avoided allocating, so that a loop which waits for a collection ends.
void addDebt(Global* global, size_t bytes);

// For Compiler::finishMarking.
bool isAlive(const Global* global, const Object* object);
void keepAlive(Global* global, Object* shape_or_string);

}  // namespace limb::vm
