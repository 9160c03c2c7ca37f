// See machine.h.
#include "isel/common/machine.h"

#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dag/tuning.h"

namespace limb::isel {

Operand Program::pooled(const void* bytes, int size) {
  pool_index.resize(dag::tuning::kPoolIndexSize);
  // The index is never cleared: an entry counts only if the bytes that it points at are the right ones.
  uint32_t& offset = pool_index[XXH64(bytes, size, 0) % dag::tuning::kPoolIndexSize];
  if (offset % size != 0 || offset + size > pool.size() || std::memcmp(&pool[offset], bytes, size) != 0) {
    offset = (pool.size() + size - 1) / size * size;
    pool.resize(offset + size);
    std::memcpy(&pool[offset], bytes, size);
  }
  if (static_cast<uint32_t>(size) > pool_alignment) pool_alignment = size;
  return placeOf(Operand::Kind::Pool, offset, size);
}

Operand Program::pooled(const dag::Graph& graph, dag::Ref constant) {
  const std::span<const uint64_t> words = graph.wordsOf(constant);
  return pooled(words.data(), static_cast<int>(words.size_bytes()));
}

void Allocation::add(Inst inst, std::initializer_list<Operand> added) {
  instructions.push({inst, 0, Flag::Always, kAdded + operands.size(), static_cast<uint32_t>(added.size())});
  for (const Operand& operand : added) operands.push(operand);
}

void Program::clear() {
  instructions.setSize(0);
  operands.setSize(0);
  values.setSize(0);
  exits.setSize(0);
  leaves.setSize(0);
  recipes.setSize(0);
  pool.clear();
  pool_alignment = 8;
  scratch_size = 0;
  wide = false;
}

}  // namespace limb::isel
