// memchr is the quickest way to a rare first byte. Where that byte is common, a block of places is tested at once, for
// the first and the last byte. If even those mislead too often, memmem keeps the time linear, but it is slow otherwise.
#include "vm/lib/string/plain_search.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace limb::vm {
namespace {

using Bytes = char __attribute__((vector_size(16)));
using Words = uint64_t __attribute__((vector_size(16)));

constexpr ptrdiff_t kBlockSize = sizeof(Bytes);
constexpr int kBlocksPerFalseStart = 8;
constexpr ptrdiff_t kFreeComparedBytes = 512;

bool blockMayStart(const char* block, std::string_view text) {
  Bytes firsts;
  Bytes lasts;
  std::memcpy(&firsts, block, sizeof firsts);
  std::memcpy(&lasts, block + text.size() - 1, sizeof lasts);
  const auto hits = __builtin_bit_cast(Words, (firsts == text.front()) & (lasts == text.back()));
  return (hits[0] | hits[1]) != 0;
}

// Passes some places where the text cannot start. `limit` is after the last place where it would fit.
const char* skipBlocks(const char* at, const char* limit, std::string_view text) {
  for (int count = 0; count < kBlocksPerFalseStart && limit - at >= kBlockSize && !blockMayStart(at, text); ++count)
    at += kBlockSize;
  return at;
}

}  // namespace

const char* findBytes(const char* from, const char* end, std::string_view text) {
  const auto size = static_cast<ptrdiff_t>(text.size());
  if (size == 0 || size > end - from) return size == 0 ? from : nullptr;
  const char* limit = end - size + 1;
  ptrdiff_t compared = -kFreeComparedBytes;
  for (const char* at = from;; at = skipBlocks(at + 1, limit, text)) {
    at = static_cast<const char*>(std::memchr(at, text.front(), limit - at));
    if (at == nullptr) return nullptr;
    if (at[size - 1] != text.back()) continue;
    if (size <= 2 || std::memcmp(at, text.data(), size) == 0) return at;
    compared += size + kBlockSize;
    if (compared > at - from) return static_cast<const char*>(memmem(at, end - at, text.data(), size));
  }
}

}  // namespace limb::vm
