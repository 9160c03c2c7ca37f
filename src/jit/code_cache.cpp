#include "jit/code_cache.h"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace limb::jit {

namespace {

constexpr size_t kPageSize = 4096;
constexpr size_t kCodeAlignment = 32;
constexpr int kMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

size_t roundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// Code within 2 GB of the library calls it directly. Anywhere else works too, with longer calls.
void* mapNearLibrary(size_t size) {
  constexpr uintptr_t kReach = uintptr_t{1} << 30;
  constexpr uintptr_t kGap = uintptr_t{64} << 20;
  const uintptr_t library = reinterpret_cast<uintptr_t>(&mapNearLibrary) / kPageSize * kPageSize;
  for (uintptr_t distance = size + kGap; distance < kReach && distance < library; distance += size) {
    void* mapping =
        mmap(reinterpret_cast<void*>(library - distance), size, PROT_NONE, kMapping | MAP_FIXED_NOREPLACE, -1, 0);
    if (mapping != MAP_FAILED) return mapping;
  }
  return mmap(nullptr, size, PROT_NONE, kMapping, -1, 0);
}

}  // namespace

CodeCache::~CodeCache() {
  if (mapping_ != nullptr) munmap(mapping_, end_ - mapping_);
}

bool CodeCache::open(size_t data_size, size_t code_size) {
  data_size = roundUp(data_size, kPageSize);
  const size_t size = data_size + roundUp(code_size, kPageSize);
  void* mapping = mapNearLibrary(size);
  if (mapping == MAP_FAILED) return false;
  mapping_ = static_cast<uint8_t*>(mapping);
  code_ = next_ = mapping_ + data_size;
  end_ = mapping_ + size;
  // Pages with no code yet stay writable, so that a Window at the end moves a border and splits no mapping.
  return mprotect(mapping_, size, PROT_READ | PROT_WRITE) == 0 &&
         mprotect(code_, kPageSize, PROT_READ | PROT_EXEC) == 0;
}

void CodeCache::append(std::span<const uint8_t> bytes) {
  const Window window(*this, next_, bytes.size());
  fill(bytes);
}

void CodeCache::fill(std::span<const uint8_t> bytes) {
  std::memcpy(next_, bytes.data(), bytes.size());
  next_ += roundUp(bytes.size(), kCodeAlignment);
}

void CodeCache::truncate(size_t size) {
  const size_t kept = roundUp(size, kPageSize);
  if (used() > kept) madvise(code_ + kept, roundUp(used(), kPageSize) - kept, MADV_DONTNEED);
  next_ = code_ + size;
}

void CodeCache::endPage() { next_ = code_ + roundUp(used(), kPageSize); }

CodeCache::Window::Window(CodeCache& cache, uint8_t* start, size_t size)
    : cache_(cache),
      first_page_(start - reinterpret_cast<uintptr_t>(start) % kPageSize),
      size_(start + size - first_page_) {
  if (mprotect(first_page_, size_, PROT_READ | PROT_WRITE) == 0) return;
  std::perror("limb: cannot make compiled code writable");
  std::abort();
}

CodeCache::Window::~Window() { cache_.is_denied_ |= mprotect(first_page_, size_, PROT_READ | PROT_EXEC) != 0; }

}  // namespace limb::jit
