// See code_space.h.
#include "jit/code/code_space.h"

#include "jit/code/pipeline.h"

namespace limb::jit {

namespace {

size_t bytesForSlots(size_t entry_count) { return (entry_count + kSpareEntries) * sizeof(void*); }

}  // namespace

bool CodeSpace::open(size_t code_size, size_t entry_count) {
  auto cache = std::make_unique<CodeCache>();
  const CodeCache::Extent first{2 * bytesForSlots(entry_count), code_size};
  if (!cache->open(sizeof(TraceData), first, {bytesForSlots(kMostEntries), kMostCodeSize + kCodeReserve})) return false;
  if (cache_ != nullptr) outgrown_caches_.emplace_back().swap(cache_);
  cache_ = std::move(cache);
  return true;
}

bool CodeSpace::tryMakeRoom(size_t code_size, size_t entry_count) {
  return cache_->tryMakeRoom(code_size) && cache_->tryReachBelow(bytesForSlots(entry_count));
}

void CodeSpace::emitSharedCode(Pipeline& pipeline) {
  isel::Stubs stubs{};
  cache_->append(pipeline.emitStubs(cache_->next(), data(), stubs));
  for (const SharedRoutine& routine : sharedRoutines()) {
    data().*routine.slot = cache_->next();
    cache_->append(pipeline.emitRoutine(cache_->next(), routine.build, data(), stubs));
  }
  cache_->endPage();  // a waiting trace leaves through the stubs, whatever becomes of its own code
  shared_bytes_ = cache_->used();
  if (!cache_->isDenied()) stubs_ = stubs;
}

void CodeSpace::clear() {
  slot_caches_.clear();
  stub_pages_.clear();
  cache_->truncate(shared_bytes_);
}

// Stubs are written a page at a time, so that a new entry costs no system call.
const void* CodeSpace::entryStub(uint32_t number) {
  constexpr uint32_t kStubsPerPage = 256;
  if (number / kStubsPerPage == stub_pages_.size()) {
    uint8_t bytes[kStubsPerPage * isel::kEntryStubSize];
    for (uint32_t each = 0; each < kStubsPerPage; ++each) {
      const size_t offset = each * isel::kEntryStubSize;
      isel::writeEntryStub(bytes + offset, cache_->next() + offset, kEntryStubFlag | (number + each), stubs_);
    }
    stub_pages_.push_back(cache_->next());
    cache_->append(bytes);
  }
  return stub_pages_[number / kStubsPerPage] + number % kStubsPerPage * isel::kEntryStubSize;
}

SlotCache* CodeSpace::slotCacheOf(const vm::String* key) {
  return slot_caches_.size() < kMostSlotCaches || slot_caches_.contains(key) ? &slot_caches_[key] : nullptr;
}

uint8_t* CodeSpace::shadow(int slot, int byte_count) {
  if (byte_count <= kSmallShadow) return data().small_shadows[slot];
  if (large_shadows_ == nullptr) large_shadows_ = std::make_unique_for_overwrite<LargeShadows>();
  return large_shadows_->bytes[slot];
}

}  // namespace limb::jit
