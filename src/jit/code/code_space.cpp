// See code_space.h.
#include "jit/code/code_space.h"

#include <cstring>

#include "jit/baseline/routines.h"
#include "jit/code/pipeline.h"

namespace limb::jit {

namespace {

constexpr size_t kSpareData = kSpareEntries * sizeof(EntrySlot);

}  // namespace

bool CodeSpace::open(size_t code_size, size_t data_size) {
  auto cache = std::make_unique<CodeCache>();
  const CodeCache::Extent first{data_size + 2 * kSpareData, code_size};
  if (!cache->open(sizeof(TraceData), first, {kMostDataSize, kMostCodeSize + kCodeReserve})) return false;
  if (cache_ != nullptr) outgrown_caches_.emplace_back().swap(cache_);
  cache_ = std::move(cache);
  return true;
}

bool CodeSpace::tryMakeRoom(size_t code_size, size_t data_size) {
  return cache_->tryMakeRoom(code_size) && cache_->tryReachBelow(data_bytes_ + data_size + kSpareData);
}

void* CodeSpace::takeData(size_t size) {
  data_bytes_ += (size + 7) / 8 * 8;
  return std::memset(static_cast<char*>(cache_->data()) - data_bytes_, 0, size);
}

void CodeSpace::emitSharedCode(Pipeline& pipeline) {
  isel::Stubs stubs{};
  cache_->append(pipeline.emitStubs(cache_->next(), data(), stubs));
  for (const SharedRoutine& routine : sharedRoutines()) {
    data().*routine.slot = cache_->next();
    cache_->append(pipeline.emitRoutine(cache_->next(), routine.build, data(), stubs));
  }
  cache_->append(baseline::emitRoutines(cache_->next(), data()));
  cache_->endPage();  // a waiting trace leaves through the stubs, whatever becomes of its own code
  shared_bytes_ = cache_->used();
  if (!cache_->isDenied()) stubs_ = stubs;
}

void CodeSpace::clear() {
  data_bytes_ = 0;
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
