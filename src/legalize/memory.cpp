// Lowers accesses of illegal widths into pieces that cover the same bytes exactly, copies and fills into a few accesses
// or a call, and the atomics that no one instruction does into calls.
#include <bit>
#include <cstring>

#include "dag/tuning.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"
#include "support/atomics.h"

namespace limb::legalize {
namespace {

// The widest access that fits in that many bytes.
Type pieceFor(int64_t bytes) {
  return bytes >= kLimbBytes ? kI64 : Type::integer(8 * static_cast<int>(std::bit_floor(static_cast<uint64_t>(bytes))));
}

dag::Access accessOf(const Operation& operation) { return {operation.alias, operation.flags}; }

dag::CallEffects effectsOn(dag::AliasClass alias) {
  dag::AliasSet classes = 1U << alias | 1U << kScratchClass;
  return {classes, classes};
}

Ref addressOf(Lowering& lowering, const Operation& operation) {
  return lowering.withConstant(Op::Add, operation.a(), operation.offset());
}

// The count operand, when it is a constant that needs few accesses of `unit` bytes each, and otherwise -1.
int64_t inlineCount(const Lowering& lowering, Ref count, int unit) {
  if (!lowering.isConstant(count)) return -1;
  auto value = static_cast<uint64_t>(lowering[count].immediate);
  return value <= static_cast<uint64_t>(dag::tuning::kMaxInlineAccesses * kLimbBytes / unit)
             ? static_cast<int64_t>(value)
             : -1;
}

// Covers the bytes with pieces of one size, the last of which may overlap the one before.
template <typename Visit>
void forEachPiece(int64_t bytes, Visit visit) {
  if (bytes == 0) return;
  Type piece = pieceFor(bytes);
  for (int64_t offset = 0; offset + piece.byteCount() < bytes; offset += piece.byteCount()) visit(piece, offset);
  visit(piece, bytes - piece.byteCount());
}

// A value of 1, 2, 4 or 8 bytes, repeated over a limb.
Ref repeated(Lowering& lowering, Ref value) {
  int bits = 8 * lowering.typeOf(value).byteCount();
  return lowering.withConstant(Op::Mul, lowering.convert(Op::ZeroExtend, kI64, value),
                               static_cast<int64_t>(~uint64_t{0} / support::lowMask(bits)));
}

// Each round doubles what is filled.
void fillWithPattern(char* destination, const char* pattern, size_t size, size_t count) {
  if (count == 0) return;
  std::memcpy(destination, pattern, size);
  size_t total = size * count;
  for (size_t done = size; done < total; done *= 2) {
    std::memcpy(destination + done, destination, done < total - done ? done : total - done);
  }
}

}  // namespace

Ref loadPieces(Lowering& lowering, const Operation& operation) {
  int bytes = operation.type.byteCount();
  Parts limbs;
  for (int offset = 0; offset < bytes; offset += pieceFor(bytes - offset).byteCount()) {
    Ref piece =
        lowering.load(pieceFor(bytes - offset), operation.a(), operation.offset() + offset, accessOf(operation));
    piece = lowering.shift(Op::Shl, lowering.convert(Op::ZeroExtend, kI64, piece), offset % kLimbBytes * 8);
    if (offset % kLimbBytes == 0) {
      limbs.push(piece);
    } else {
      limbs.back() = lowering.binary(Op::Or, limbs.back(), piece);
    }
  }
  return fromLimbs(lowering, operation.type, limbs);
}

Ref storePieces(Lowering& lowering, const Operation& operation) {
  Type type = lowering.typeOf(operation.b());
  int bytes = type.byteCount();
  Parts limbs = limbsOf(lowering, operation.b(), type.bits % 8 == 0 ? Op::AnyExtend : Op::ZeroExtend);
  for (int offset = 0; offset < bytes; offset += pieceFor(bytes - offset).byteCount()) {
    Ref piece = lowering.shift(Op::Shr, limbs[offset / kLimbBytes], offset % kLimbBytes * 8);
    piece = lowering.convert(Op::Truncate, pieceFor(bytes - offset), piece);
    lowering.store(operation.a(), operation.offset() + offset, piece, accessOf(operation));
  }
  return kNoRef;
}

// Every load comes before the first store, since the two ranges may overlap.
Ref copyMemory(Lowering& lowering, const Operation& operation) {
  int64_t bytes = inlineCount(lowering, operation.c(), 1);
  if (bytes < 0) {
    dag::CallEffects effects{dag::kAllMemory, 1U << operation.alias};
    lowering.call(kVoid, std::memmove, {addressOf(lowering, operation), operation.b(), operation.c()}, effects);
    return kNoRef;
  }
  dag::Access access{operation.alias, 0};
  Parts values;
  forEachPiece(bytes, [&](Type piece, int64_t at) { values.push(lowering.load(piece, operation.b(), at, access)); });
  const Ref* value = values.begin();
  forEachPiece(bytes,
               [&](Type, int64_t at) { lowering.store(operation.a(), operation.offset() + at, *value++, access); });
  return kNoRef;
}

Ref fillMemory(Lowering& lowering, const Operation& operation) {
  Type type = lowering.typeOf(operation.b());
  int size = type.byteCount();
  dag::Access access{operation.alias, 0};
  bool divides_limb = type.isInteger() && !type.isVector() && kLimbBytes % size == 0;
  int64_t count = inlineCount(lowering, operation.c(), divides_limb || size > kLimbBytes ? size : kLimbBytes);
  if (count >= 0 && divides_limb) {
    Ref pattern = repeated(lowering, operation.b());
    forEachPiece(count * size, [&](Type piece, int64_t at) {
      lowering.store(operation.a(), operation.offset() + at, lowering.convert(Op::Truncate, piece, pattern), access);
    });
  } else if (count >= 0) {
    for (int i = 0; i < count; i++) lowering.store(operation.a(), operation.offset() + i * size, operation.b(), access);
  } else if (divides_limb && (size == 1 || isZero(lowering, operation.b()))) {
    Parts arguments{addressOf(lowering, operation), lowering.convert(Op::ZeroExtend, kI64, operation.b()),
                    lowering.withConstant(Op::Mul, operation.c(), size)};
    lowering.call(kVoid, std::memset, arguments, effectsOn(operation.alias));
  } else {
    Ref scratch = lowering.scratch(size);
    lowering.store(scratch, 0, operation.b(), kScratchAccess);
    lowering.call(kVoid, fillWithPattern, {addressOf(lowering, operation), scratch, lowering.i64(size), operation.c()},
                  effectsOn(operation.alias));
  }
  return kNoRef;
}

bool needsExchangeLoop(const Target&, const dag::Graph&, const Operation& operation) {
  auto update = static_cast<dag::AtomicOperation>(operation.immediate);
  return update != dag::AtomicOperation::Exchange && update != dag::AtomicOperation::Add;
}

Ref callAtomic(Lowering& lowering, const Operation& operation) {
  constexpr Type kPair = typeOfLimbs(2);
  constexpr dag::CallEffects kOrdersEverything{dag::kAllMemory, dag::kAllMemory};
  if (operation.op == Op::AtomicLoad) {
    return lowering.call(kPair, support::atomicLoadPair, {addressOf(lowering, operation)}, kOrdersEverything);
  }
  if (operation.op == Op::CompareExchange) {
    return lowering.call(kPair, support::compareExchangePair,
                         {addressOf(lowering, operation), operation.b(), operation.c()}, kOrdersEverything);
  }
  auto update = static_cast<dag::AtomicOperation>(operation.immediate);
  if (update == dag::AtomicOperation::Sub && operation.type != kPair) {
    Operation addition = operation;
    addition.immediate = static_cast<int64_t>(dag::AtomicOperation::Add);
    addition.operands[1] = lowering.negate(operation.b());
    return lowering.emit(addition);
  }
  Parts arguments{operation.a(), lowering.i64(operation.type.byteCount()), lowering.i64(operation.immediate),
                  lowering.convert(Op::ZeroExtend, kPair, operation.b())};
  Ref old = lowering.call(kPair, support::atomicUpdate, arguments, kOrdersEverything);
  return lowering.convert(Op::Truncate, operation.type, old);
}

}  // namespace limb::legalize
