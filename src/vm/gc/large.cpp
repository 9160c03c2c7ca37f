// What does not fit a cell: blocks, objects with a block to themselves, and the storage of tables and shapes.
#include <cstring>

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/exec/compiler.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector_state.h"
#include "vm/gc/poison.h"
#include "vm/object/allocation.h"
#include "vm/object/string_set.h"

namespace limb::vm {
namespace {

static_assert(sizeof(LargeHeader) % 16 == 0 && sizeof(LargeHeader::extra_space) == LUA_EXTRASPACE);

constexpr size_t kSmallestSpareBlock = 128;
constexpr size_t kMaxObjectSize = PTRDIFF_MAX - sizeof(LargeHeader);

void link(LargeHeader* ring, LargeHeader* header) {
  header->previous = ring;
  header->next = ring->next;
  ring->next->previous = header;
  ring->next = header;
}

void unlink(const LargeHeader* header) {
  header->previous->next = header->next;
  header->next->previous = header->previous;
}

SpareBlocks& spareBlocksFor(Collector* collector, size_t size) {
  return collector->spare_blocks[size % Collector::kSpareBlockSizes];
}

void* takeSpareBlock(Collector* collector, size_t size) {
  SpareBlocks& spares = spareBlocksFor(collector, size);
  void* block = spares.first;
  if (block == nullptr || spares.size != size) return nullptr;
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  spares.first = *static_cast<void**>(block);
  collector->spare_block_bytes -= size;
  return block;
}

bool keepSpareBlock(Collector* collector, void* block, size_t size) {
  if (size < kSmallestSpareBlock || size > kMaxCellSize || collector->spare_block_bytes >= collector->nursery_size)
    return false;
  SpareBlocks& spares = spareBlocksFor(collector, size);
  if (spares.first != nullptr && spares.size != size) return false;
  *static_cast<void**>(block) = spares.first;
  spares = {block, size};
  collector->spare_block_bytes += size;
  ASAN_POISON_MEMORY_REGION(block, size);
  return true;
}

template <typename Element>
void freeElements(Global* global, const Block<Element>& block) {
  freeBlock(global, static_cast<void*>(block.data), block.size * sizeof(Element));
}

void releasePrototype(Global* global, Prototype* prototype) {
  if (prototype->compiler_data != nullptr) global->compiler->forget(prototype);
  freeInstructions(global, prototype);
  freeElements(global, prototype->code);
  freeElements(global, prototype->constants);
  freeElements(global, prototype->children);
  freeElements(global, prototype->upvalues);
  freeElements(global, prototype->line_deltas);
  freeElements(global, prototype->absolute_lines);
  freeElements(global, prototype->locals);
}

// Shrinking in place would leave a small block at the start of a large hole, which is then just too small for the next
// block that grows as far as this one did.
void* tryMoveToSmallerBlock(Heap* heap, void* block, size_t old_size, size_t new_size) {
  if (new_size == 0 || new_size > old_size / 2) return nullptr;
  void* moved = heap->tryReallocate(nullptr, 0, new_size);
  if (moved == nullptr) return nullptr;
  std::memcpy(moved, block, new_size);
  heap->tryReallocate(block, old_size, 0);
  return moved;
}

}  // namespace

void* tryResizeBlock(Global* global, void* block, size_t old_size, size_t new_size) {
  Heap& heap = global->heap;
  void* resized = block == nullptr ? takeSpareBlock(heap.collector, new_size)
                                   : tryMoveToSmallerBlock(&heap, block, old_size, new_size);
  if (resized == nullptr) resized = heap.tryReallocate(block, old_size, new_size);
  if (resized == nullptr && new_size != 0) return nullptr;
  heap.collector->bytes += new_size - old_size;
  if (new_size > old_size) charge(global, new_size - old_size);
  return resized;
}

void* resizeBlock(lua_State* state, void* block, size_t old_size, size_t new_size) {
  if (new_size != 0) {
    return allocateOrRaise(state, [=] { return tryResizeBlock(state->global, block, old_size, new_size); });
  }
  freeBlock(state->global, block, old_size);
  return nullptr;
}

void freeBlock(Global* global, void* block, size_t size) {
  Heap& heap = global->heap;
  if (block == nullptr) return;
  heap.collector->bytes -= size;
  if (!keepSpareBlock(heap.collector, block, size)) heap.tryReallocate(block, size, 0);
}

void releaseSpareBlocks(Global* global) {
  Heap& heap = global->heap;
  for (const SpareBlocks& spares : heap.collector->spare_blocks) {
    while (void* block = takeSpareBlock(heap.collector, spares.size)) heap.tryReallocate(block, spares.size, 0);
  }
}

void* tryAllocateLarge(Global* global, size_t size) {
  if (size > kMaxObjectSize) return nullptr;
  size += sizeof(LargeHeader);
  auto* header = static_cast<LargeHeader*>(tryResizeBlock(global, nullptr, 0, size));
  if (header == nullptr) return nullptr;
  header->size = size;
  header->age = 0;
  link(&global->heap.collector->young_large, header);
  return header->object();
}

lua_State* tryAllocateThread(Global* global, size_t size) {
  auto* thread = static_cast<lua_State*>(tryAllocateLarge(global, size));
  if (thread == nullptr) return nullptr;
  thread->kind = Tag::Thread;
  thread->mark = kMarkNeedsRelease;
  return thread;
}

Storage* tryNewStorage(Global* global, const Object* owner, size_t size) {
  // A live owner may not be scanned again, so its storage starts out live.
  const uint8_t mark = owner->mark & global->heap.collector->live_colour;
  auto* storage = tryNewObject<Storage>(global, Tag::Storage, size, mark);
  if (storage != nullptr) storage->is_large = size > kMaxCellSize;
  return storage;
}

Storage* tryResizeStorage(Global* global, const Object* owner, Storage* storage, size_t kept, size_t size) {
  if (storage->is_large && size > kMaxCellSize) {
    LargeHeader* header = LargeHeader::of(storage);
    header = static_cast<LargeHeader*>(tryResizeBlock(global, header, header->size, sizeof(LargeHeader) + size));
    if (header == nullptr) return nullptr;
    header->size = sizeof(LargeHeader) + size;
    header->previous->next = header;
    header->next->previous = header;
    return static_cast<Storage*>(header->object());
  }
  Storage* resized = tryNewStorage(global, owner, size);
  if (resized == nullptr) return nullptr;
  std::memcpy(resized + 1, storage + 1, kept - sizeof(Storage));
  dropStorage(global, storage);
  return resized;
}

void dropStorage(Global* global, Storage* storage) {
  storage->mark = 0;
  if (!storage->is_large) return;
  LargeHeader* header = LargeHeader::of(storage);
  unlink(header);
  freeBlock(global, header, header->size);
}

void openRing(LargeHeader* ring) { ring->previous = ring->next = ring; }

void moveToRing(LargeHeader* header, LargeHeader* ring) {
  unlink(header);
  link(ring, header);
}

void moveRing(LargeHeader* from, LargeHeader* to) {
  if (from->next == from) return;
  from->previous->next = to->next;
  to->next->previous = from->previous;
  to->next = from->next;
  from->next->previous = to;
  openRing(from);
}

size_t sweepFirstLarge(Global* global, LargeHeader* ring) {
  Collector* collector = global->heap.collector;
  LargeHeader* header = ring->next;
  unlink(header);
  if (collector->isLive(header->object())) {
    link(&collector->old_large, header);
    return 0;
  }
  const size_t bytes = collector->bytes;
  if ((header->object()->mark & kMarkNeedsRelease) != 0) releaseObject(global, header->object());
  freeBlock(global, header, header->size);
  return bytes - collector->bytes;
}

void releaseObject(Global* global, Object* object) {
  if (object->kind == Tag::ShortString) {
    removeString(&global->heap.strings, static_cast<String*>(object));
  } else if (object->kind == Tag::Shape) {
    const auto* shape = static_cast<Shape*>(object);
    removeMember(&global->heap.shapes, shape, transitionHash(shape->parent, shape->edge));
  } else if (object->kind == Tag::Thread) {
    freeThreadParts(global, static_cast<lua_State*>(object));
  } else {
    releasePrototype(global, static_cast<Prototype*>(object));
  }
}

}  // namespace limb::vm
