// See atomics.h.
#include "support/atomics.h"

namespace limb::support {
namespace {

template <typename Integer>
Integer combine(AtomicOperation operation, Integer old, Integer operand) {
  constexpr Integer kSignBit = Integer{1} << (8 * sizeof(Integer) - 1);
  bool is_less_signed = (old ^ kSignBit) < (operand ^ kSignBit);
  switch (operation) {
    case AtomicOperation::Exchange: break;
    case AtomicOperation::Add: return old + operand;
    case AtomicOperation::Sub: return old - operand;
    case AtomicOperation::And: return old & operand;
    case AtomicOperation::Or: return old | operand;
    case AtomicOperation::Xor: return old ^ operand;
    case AtomicOperation::Nand: return ~(old & operand);
    case AtomicOperation::MinS: return is_less_signed ? old : operand;
    case AtomicOperation::MaxS: return is_less_signed ? operand : old;
    case AtomicOperation::MinU: return old < operand ? old : operand;
    case AtomicOperation::MaxU: return old < operand ? operand : old;
  }
  return operand;
}

template <typename Integer>
Integer compareExchange(void* address, Integer expected, Integer desired) {
  return __sync_val_compare_and_swap(static_cast<Integer*>(address), expected, desired);
}

template <typename Integer>
DoubleWord update(void* address, AtomicOperation operation, Integer operand) {
  Integer expected = 0;  // only a first guess, and 16 bytes have no plain atomic load
  if constexpr (sizeof(Integer) <= sizeof(Word))
    expected = __atomic_load_n(static_cast<Integer*>(address), __ATOMIC_RELAXED);
  while (true) {
    Integer old = compareExchange(address, expected, combine(operation, expected, operand));
    if (old == expected) return old;
    expected = old;
  }
}

}  // namespace

DoubleWord atomicUpdate(void* address, int bytes, AtomicOperation operation, DoubleWord operand) {
  switch (bytes) {
    case 1: return update<uint8_t>(address, operation, operand);
    case 2: return update<uint16_t>(address, operation, operand);
    case 4: return update<uint32_t>(address, operation, operand);
    case 8: return update<uint64_t>(address, operation, operand);
    default: return update<DoubleWord>(address, operation, operand);
  }
}

DoubleWord compareExchangePair(void* address, DoubleWord expected, DoubleWord desired) {
  return compareExchange(address, expected, desired);
}

DoubleWord atomicLoadPair(void* address) { return compareExchange<DoubleWord>(address, 0, 0); }

}  // namespace limb::support
