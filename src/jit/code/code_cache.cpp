#include "jit/code/code_cache.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

namespace limb::jit {

namespace {

constexpr size_t kPageSize = 4096;
constexpr size_t kCodeAlignment = 32;
constexpr int kMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

size_t roundUp(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

void* tryMapAt(uintptr_t address, size_t size) {
  void* wanted = reinterpret_cast<void*>(address);
  const int error_number = errno;  // ffi.errno must not depend on when code is compiled
  void* mapping = mmap(wanted, size, PROT_READ | PROT_WRITE, kMapping | MAP_FIXED_NOREPLACE, -1, 0);
  errno = error_number;
  if (mapping == wanted) return mapping;
  if (mapping != MAP_FAILED) munmap(mapping, size);  // emulators may take the address as a mere hint
  return nullptr;
}

// Code within 2 GB of the library calls it directly. Anywhere else works too, with longer calls. The places tried are
// `span` apart, so that the caches of other states leave this one room to grow.
void* mapNearLibrary(size_t size, size_t span) {
  constexpr uintptr_t kReach = uintptr_t{1} << 30;
  constexpr uintptr_t kGap = uintptr_t{64} << 20;
  const uintptr_t library = reinterpret_cast<uintptr_t>(&mapNearLibrary) / kPageSize * kPageSize;
  for (uintptr_t distance = span + kGap; distance < kReach && distance < library; distance += span) {
    if (void* mapping = tryMapAt(library - distance, size)) return mapping;
  }
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, kMapping, -1, 0);
}

}  // namespace

CodeCache::~CodeCache() {
  if (mapping_ != nullptr) munmap(mapping_, end_ - mapping_);
}

// Pages with no code yet stay writable, so that a Window at the end moves a border and splits no mapping.
bool CodeCache::open(size_t data_size, Extent first, Extent largest) {
  const size_t below = roundUp(first.below_data, kPageSize);
  const size_t writable = below + roundUp(data_size, kPageSize);
  const size_t most_code = roundUp(largest.code, kPageSize);
  const size_t size = writable + std::min(roundUp(first.code, kPageSize), most_code);
  void* mapping = mapNearLibrary(size, roundUp(2 * largest.below_data + data_size, kPageSize) + most_code);
  if (mapping == MAP_FAILED) return false;
  mapping_ = static_cast<uint8_t*>(mapping);
  data_ = mapping_ + below;
  code_ = next_ = mapping_ + writable;
  end_ = mapping_ + size;
  limit_ = code_ + most_code;
  return mprotect(code_, kPageSize, PROT_READ | PROT_EXEC) == 0;
}

bool CodeCache::tryMakeRoom(size_t size) {
  if (size <= static_cast<size_t>(end_ - next_)) return true;
  const size_t growth = std::min<size_t>(roundUp(used() / 2 + size, kPageSize), limit_ - end_);
  if (growth == 0 || tryMapAt(reinterpret_cast<uintptr_t>(end_), growth) == nullptr) return false;
  end_ += growth;
  return size <= static_cast<size_t>(end_ - next_);
}

bool CodeCache::tryReachBelow(size_t size) {
  if (size <= static_cast<size_t>(data_ - mapping_)) return true;
  uint8_t* start = data_ - roundUp(2 * size, kPageSize);
  if (tryMapAt(reinterpret_cast<uintptr_t>(start), mapping_ - start) == nullptr) return false;
  mapping_ = start;
  return true;
}

void CodeCache::append(std::span<const uint8_t> bytes) {
  if (!tryMakeRoom(bytes.size())) throw std::bad_alloc();
  const Window window(*this, next_, bytes.size());
  if (window.isOpen()) fill(bytes);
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
      size_(start + size - first_page_),
      is_open_(mprotect(first_page_, size_, PROT_READ | PROT_WRITE) == 0) {}

CodeCache::Window::~Window() {
  cache_.is_denied_ |= mprotect(first_page_, size_, PROT_READ | PROT_EXEC) != 0 || !is_open_;
}

}  // namespace limb::jit
