// The allocator and the collector, as the rest of the VM and compiled code see them.
//
// Allocating never collects: it sets kInterruptCollect, and the next safepoint does the work. A function named try…
// reports a lack of memory by its result, having changed nothing, so compiled code can call it with frames unwritten.
// The others collect, retry, and then raise LUA_ERRMEM, so what their caller holds must be reachable.
#pragma once

#include "vm/runtime/value.h"

namespace limb::vm {

struct Global;

constexpr size_t kMaxCellSize = 1024;
constexpr int kSizeClassCount = 32;

// Cells go up by 8 bytes to 128, and then by wider steps.
constexpr int sizeClassOf(size_t size) {
  if (size <= 128) return static_cast<int>((size + 7) / 8) - 1;
  if (size <= 256) return 16 + static_cast<int>((size - 129) / 16);
  if (size <= 512) return 24 + static_cast<int>((size - 257) / 64);
  return 28 + static_cast<int>((size - 513) / 128);
}

struct FreeCell {
  uint64_t header;
  FreeCell* next;
};

struct Heap {
  // A table, closure, upvalue or box is allocated by popping a cell and writing all its fields, with a zero mark.
  FreeCell* free_cells[kSizeClassCount];
};

// Refills an empty list of Heap::free_cells and pops a cell. It cannot fail: when the state's allocator refuses, it
// overdraws, and the next safepoint collects or raises LUA_ERRMEM.
void* refillCells(Global* global, FreeCell** list);

// Blocks that an owner frees itself. They count towards the collector's debt.
void* tryResizeBlock(Global* global, void* block, size_t old_size, size_t new_size);
void* resizeBlock(lua_State* state, void* block, size_t old_size, size_t new_size);
void freeBlock(Global* global, void* block, size_t size);

// The write barrier. After storing a collectable value in an object whose mark has this bit, call rememberStore with
// the address written (any address, for an object other than a table). Stacks need none.
constexpr uint8_t kMarkNeedsBarrier = 0x80;
void rememberStore(Global* global, Object* owner, const void* address);

inline void writeBarrier(Global* global, Object* owner, const Value* slot) {
  if ((owner->mark & kMarkNeedsBarrier) != 0 && slot->isCollectable()) rememberStore(global, owner, slot);
}
inline void objectBarrier(Global* global, Object* owner) {
  if ((owner->mark & kMarkNeedsBarrier) != 0) rememberStore(global, owner, owner);
}

// A safepoint's work when kInterruptCollect is set. The running thread's stack is live up to `top`. May run finalizers
// and move stacks.
void collectStep(lua_State* state);
// Counts bytes that compiled code avoided allocating, so that a loop which waits for a collection ends.
void addDebt(Global* global, size_t bytes);

// For Compiler::finishMarking.
bool isAlive(const Global* global, const Object* object);
void keepAlive(Global* global, Object* shape_or_string);

}  // namespace limb::vm
