// The atomic operations that take a loop or 16 bytes. Addresses are aligned; the order is sequentially consistent.
#pragma once

#include "support/words.h"

namespace limb::support {

enum class AtomicOperation : uint8_t { Exchange, Add, Sub, And, Or, Xor, Nand, MinS, MaxS, MinU, MaxU };

// Each gives the old value, zero-extended. `bytes` is 1, 2, 4, 8 or 16.
DoubleWord atomicUpdate(void* address, int bytes, AtomicOperation operation, DoubleWord operand);
DoubleWord compareExchangePair(void* address, DoubleWord expected, DoubleWord desired);
DoubleWord atomicLoadPair(void* address);  // the memory must be writable

}  // namespace limb::support
