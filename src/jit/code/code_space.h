// What lies in a state's code cache besides its traces.
//
//   ... slots, counters and caches | TraceData | shared stubs and routines | traces, functions and entry stubs ...
//   writable                                     executable
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "isel/common/backend.h"
#include "jit/code/code_cache.h"
#include "jit/runtime/trace_data.h"

namespace limb::jit {

class Pipeline;

// Marks the exit number that an entry's stub leaves with. The rest of it is the entry's number.
constexpr uint32_t kEntryStubFlag = 1U << 30;

struct Entry;

// What a link goes through.
struct EntrySlot {
  const void* code;
  Entry* entry;
};

class CodeSpace {
 public:
  // Room for the stubs of all the entries that one recording can make.
  static constexpr size_t kStubRoom = 2 * kSpareEntries * isel::kEntryStubSize;

  // Maps a new cache, which has no shared code yet. False where the system refuses.
  bool open(size_t code_size, size_t data_size);
  // For so much more code and data, and the entries of one more recording. False where the cache cannot grow.
  bool tryMakeRoom(size_t code_size, size_t data_size);
  void emitSharedCode(Pipeline& pipeline);
  void clear();  // keeps the shared code

  CodeCache& cache() const { return *cache_; }
  TraceData& data() const { return *static_cast<TraceData*>(cache_->data()); }
  const isel::Stubs& stubs() const { return stubs_; }
  size_t unsharedBytes() const { return cache_->used() - shared_bytes_; }
  bool isDenied() const { return cache_ != nullptr && cache_->isDenied(); }
  bool contains(const void* address) const {
    return cache_ != nullptr && address >= cache_->data() && address < cache_->next();
  }

  void* takeData(size_t size);  // zeroed, within reach of the code, and good until `clear`
  size_t dataBytes() const { return data_bytes_; }
  const void* entryStub(uint32_t number);         // for the numbers in order
  SlotCache* slotCacheOf(const vm::String* key);  // or null
  uint8_t* shadow(int slot, int byte_count);      // the first large one allocates

 private:
  struct LargeShadows {
    alignas(64) uint8_t bytes[kMaxSlots][kLargeShadow];
  };

  std::unique_ptr<CodeCache> cache_;
  // A trace that is waiting for a call to return still leaves through the stubs of the cache that it was in.
  std::vector<std::unique_ptr<CodeCache>> outgrown_caches_;
  isel::Stubs stubs_{};
  size_t shared_bytes_ = 0;
  size_t data_bytes_ = 0;
  std::vector<uint8_t*> stub_pages_;
  std::unordered_map<const vm::String*, SlotCache> slot_caches_;
  std::unique_ptr<LargeShadows> large_shadows_;
};

}  // namespace limb::jit
