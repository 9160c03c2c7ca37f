// See code_space.h.
#include "jit/code/code_space.h"

#include "jit/code/pipeline.h"

namespace limb::jit {

bool CodeSpace::open(size_t code_size) {
  auto cache = std::make_unique<CodeCache>();
  if (!cache->open(sizeof(TraceData) + kMostEntries * sizeof(void*), code_size, kMostCodeSize + kCodeReserve))
    return false;
  if (cache_ != nullptr) outgrown_caches_.emplace_back().swap(cache_);
  cache_ = std::move(cache);
  return true;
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
  slot_cache_numbers_.clear();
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
  if (slot_cache_numbers_.size() == kMostSlotCaches && !slot_cache_numbers_.contains(key)) return nullptr;
  const auto [place, is_new] = slot_cache_numbers_.try_emplace(key, slot_cache_numbers_.size());
  SlotCache* cache = data().slot_caches + place->second;
  if (is_new) *cache = {};
  return cache;
}

}  // namespace limb::jit
