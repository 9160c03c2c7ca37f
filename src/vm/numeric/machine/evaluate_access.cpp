// The primitives that read and write memory. Their addresses have been checked.
#include <cstring>

#include "support/atomics.h"
#include "vm/numeric/machine/evaluate.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;
using support::DoubleWord;

DoubleWord joined(const Term& term) {
  return support::joinWords(term.format.bits > 64 ? term.words[1] : 0, term.words[0]);
}

template <typename Cell>
DoubleWord accessCell(const Step& step, char* address) {
  auto* cell = reinterpret_cast<Cell*>(address);
  if (step.primitive == AtomicLoad) return __atomic_load_n(cell, __ATOMIC_SEQ_CST);
  return __sync_val_compare_and_swap(cell, step.operands[1].words[0], step.operands[2].words[0]);
}

DoubleWord accessAtomically(const Step& step, char* address) {
  if (step.primitive == AtomicUpdate) {
    return support::atomicUpdate(address, step.format.byteCount(),
                                 static_cast<support::AtomicOperation>(step.immediate), joined(step.operands[1]));
  }
  switch (step.format.bits) {
    case 8: return accessCell<uint8_t>(step, address);
    case 16: return accessCell<uint16_t>(step, address);
    case 32: return accessCell<uint32_t>(step, address);
    case 64: return accessCell<uint64_t>(step, address);
    default: break;
  }
  if (step.primitive == AtomicLoad) return support::atomicLoadPair(address);
  return support::compareExchangePair(address, joined(step.operands[1]), joined(step.operands[2]));
}

// Calls `move` with each active lane's offset in the vector, its address and its size.
template <typename Move>
void forActiveLanes(const Step& step, char* address, Format vector, Move move) {
  const bool is_indexed = step.primitive == Gather || step.primitive == Scatter;
  const int64_t size = vector.bits / 8;
  for (int lane = 0; lane < vector.lanes; ++lane) {
    if (laneOf(step.operands.back(), lane) == 0) continue;
    const int64_t index = is_indexed ? static_cast<int64_t>(laneOf(step.operands[1], lane)) : lane;
    move(lane * size, address + index * size, size);
  }
}

void fillElements(char* address, const Term& value, size_t count) {
  const size_t total = count * value.format.byteCount();
  if (total == 0) return;
  std::memcpy(address, value.words, value.format.byteCount());
  for (size_t done = value.format.byteCount(); done < total; done *= 2) {
    std::memcpy(address + done, address, done < total - done ? done : total - done);
  }
}

}  // namespace

void evaluateAccess(const Step& step, Word* result) {
  if (step.primitive == Fence) return __atomic_thread_fence(__ATOMIC_SEQ_CST);
  const auto& operands = step.operands;
  char* address = reinterpret_cast<char*>(operands[0].words[0]);
  switch (step.primitive) {
    case Load: std::memcpy(result, address, step.format.byteCount()); break;
    case Store: std::memcpy(address, operands[1].words, operands[1].format.byteCount()); break;
    case MaskedLoad:
    case Gather:
      forActiveLanes(step, address, step.format, [&](int64_t offset, const char* element, size_t size) {
        std::memcpy(reinterpret_cast<char*>(result) + offset, element, size);
      });
      break;
    case MaskedStore:
    case Scatter: {
      const Term& vector = operands[operands.size() - 2];
      forActiveLanes(step, address, vector.format, [&](int64_t offset, char* element, size_t size) {
        std::memcpy(element, reinterpret_cast<const char*>(vector.words) + offset, size);
      });
      break;
    }
    case Copy: std::memmove(address, reinterpret_cast<const char*>(operands[1].words[0]), operands[2].words[0]); break;
    case Fill: fillElements(address, operands[1], operands[2].words[0]); break;
    case AtomicLoad:
    case AtomicUpdate:
    case CompareExchange: {
      const DoubleWord old_value = accessAtomically(step, address);
      std::memcpy(result, &old_value, step.format.byteCount());
      break;
    }
    default: __builtin_prefetch(address); break;
  }
}

}  // namespace limb::vm::numeric
