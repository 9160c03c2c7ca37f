// Shuffles, by constant and by variable indices.
//
// A constant shuffle becomes one PickBytes for each register of its result. One that is not an instruction is taken
// apart in steps that each remove one difficulty: two sources, bytes within words, or movement between blocks.
#include <algorithm>
#include <bit>
#include <functional>

#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

template <typename Function>
Picks keepOnly(const Picks& picks, Function wanted) {
  return Picks::of(picks.size, [&](int byte) { return wanted(byte) ? picks.from[byte] : kAnyByte; });
}

// Each byte stays in place, and is from `second` where the function says so.
template <typename Function>
Ref blendBytes(Lowering& lowering, Type type, const Picks& picks, Ref first, Ref second, Function is_second) {
  return pick(lowering, type, first, second, Picks::of(picks.size, [&](int byte) {
                return picks.from[byte] == kAnyByte ? kAnyByte : is_second(byte) ? picks.size + byte : byte;
              }));
}

// Moves words within one half of a block, and leaves the other half in place.
Ref pickInHalf(Lowering& lowering, Type type, Ref source, const Picks& picks, int half) {
  return pick(lowering, type, source, source, Picks::of(picks.size, [&](int byte) {
                if (picks.from[byte] == kAnyByte) return kAnyByte;
                return byte / 8 == half ? half * 8 + picks.from[byte] % 8 : byte;
              }));
}

bool isZeroVector(Lowering& lowering, Ref vector) {
  const auto is_zero = [&lowering](Ref part) {
    return lowering.isConstant(part) && std::ranges::all_of(lowering.graph().wordsOf(part), std::logical_not());
  };
  return std::ranges::all_of(lowering.parts(vector), is_zero);
}

Ref indicesAs(Lowering& lowering, const Operation& permute, int bits) {
  return lowering.resize(Op::ZeroExtend, withWidth(permute.type, bits), permute.b());
}

}  // namespace

Ref shuffle(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const int bytes = laneBytes(from);
  Parts sources = lowering.parts(operation.a());
  const int second_start =
      operation.a() == operation.b() ? 0 : sources.size() * lowering.typeOf(sources[0]).byteCount();
  // Zeros come from the place where they are wanted, which makes a blend.
  const bool takes_zeros = operation.a() != operation.b() && isZeroVector(lowering, operation.b());
  const Type part = lowering.typeOf(sources[0]);
  for (const Ref second : lowering.parts(operation.b())) {
    sources.push(takes_zeros ? view(lowering, part, lowering.constant(integersLike(part), 0)) : second);
  }
  const Picks lanes = Picks::of(lowering.graph(), operation.c());
  return collectBy(lowering, operation.type, sources, [&](int byte) {
    const int lane = lanes.from[byte / bytes];  // NOLINT(bugprone-signed-char-misuse): a number
    if (lane < 0) return kAnyByte;
    if (takes_zeros && lane >= from.lanes) return second_start + byte % part.byteCount();
    return (lane < from.lanes ? lane * bytes : second_start + (lane - from.lanes) * bytes) + byte % bytes;
  });
}

Ref pickAndBlend(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const Picks picks = Picks::of(lowering.graph(), operation.c());
  const auto is_second = [&](int byte) { return picks.from[byte] >= picks.size; };
  if (picks.all([&](int byte, int source) { return source % picks.size == byte; })) {
    const Type bytes = registerOf(kI8, picks.size);
    const Ref mask = laneConstant(lowering, withWidth(bytes, 1), is_second);
    const Ref second = view(lowering, bytes, operation.b());
    return view(lowering, type, lowering.select(mask, second, view(lowering, bytes, operation.a())));
  }
  const Ref first =
      pick(lowering, type, operation.a(), operation.b(), keepOnly(picks, [&](int byte) { return !is_second(byte); }));
  const Ref second = pick(lowering, type, operation.a(), operation.b(), keepOnly(picks, is_second));
  return blendBytes(lowering, type, picks, first, second, is_second);
}

// Shuffles bytes with only shuffles of 16-bit words. A byte that must change its place within a word is taken from a
// copy of the source in which each word's bytes are swapped.
Ref pickFromWords(Lowering& lowering, const Operation& operation) {
  const Picks picks = Picks::of(lowering.graph(), operation.c());
  const Type type = registerOf(kI16, picks.size);
  const Ref words = view(lowering, type, operation.a());
  const Ref raised = lowering.shift(Op::Shl, words, 8);
  const Ref swapped = lowering.binary(Op::Or, raised, lowering.shift(Op::Shr, words, 8));
  Ref halves[2];
  for (int half = 0; half < 2; ++half) {
    halves[half] = pick(lowering, type, words, swapped, Picks::of(picks.size, [&](int byte) {
                          const int source = picks.from[byte / 2 * 2 + half];  // NOLINT(bugprone-signed-char-misuse)
                          if (source == kAnyByte) return kAnyByte;
                          return (source % 2 == half ? 0 : picks.size) + source / 2 * 2 + byte % 2;
                        }));
  }
  return blendBytes(lowering, operation.type, picks, halves[0], halves[1], [](int byte) { return byte % 2 == 1; });
}

// Words move only within a half of the block, so first each half gets a copy of the one that it draws on.
Ref pickWordsInHalves(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const Ref source = operation.a();
  const Picks picks = Picks::of(lowering.graph(), operation.c());
  const auto strays = [&](int byte) { return picks.from[byte] / 8 != picks.sourceOf(byte / 8, 8); };
  if (!picks.all([&](int byte, int) { return !strays(byte); })) {
    const Ref first = pick(lowering, type, source, source, keepOnly(picks, [&](int byte) { return !strays(byte); }));
    const Ref second = pick(lowering, type, source, source, keepOnly(picks, strays));
    return blendBytes(lowering, type, picks, first, second, strays);
  }
  const Ref halves = pick(lowering, type, source, source, Picks::of(picks.size, [&](int byte) {
                            const int half = picks.sourceOf(byte / 8, 8);
                            return half == kAnyByte ? kAnyByte : half * 8 + byte % 8;
                          }));
  const Picks low = Picks::of(picks.size, [&](int byte) { return byte < 8 ? picks.from[byte] : byte; });
  return pickInHalf(lowering, type, pickInHalf(lowering, type, halves, low, 0), picks, 1);
}

// For a register of two blocks: what is not in a byte's own block is there once the blocks are swapped.
Ref pickAcrossBlocks(Lowering& lowering, const Operation& operation) {
  const Picks picks = Picks::of(lowering.graph(), operation.c());
  const Ref swapped = pick(lowering, operation.type, operation.a(), operation.a(),
                           Picks::of(picks.size, [](int byte) { return byte ^ kBlockBytes; }));
  return pick(lowering, operation.type, operation.a(), swapped, Picks::of(picks.size, [&](int byte) {
                const int source = picks.from[byte];  // NOLINT(bugprone-signed-char-misuse): a number
                if (source == kAnyByte || source / kBlockBytes == byte / kBlockBytes) return source;
                return picks.size + (source ^ kBlockBytes);
              }));
}

Ref permuteInRegister(Lowering& lowering, const Operation& operation) {
  const Ref table = lowering.parts(operation.a())[0];
  const Type part = lowering.target().layoutOf(operation.type).part;
  const Type type = lowering.typeOf(table).lanes > part.lanes ? lowering.typeOf(table) : part;
  Parts results = lowering.parts(indicesAs(lowering, operation, type.bits));
  for (Ref& result : results) {
    const Ref indices = view(lowering, integersLike(type), result);
    result = view(lowering, part, lowering.emit(LowOp::LookupLanes, type, view(lowering, type, table), indices));
  }
  return lowering.join(operation.type, results);
}

// For a table of one block. Each index is spread into the indices of its lane's bytes.
Ref permuteBytes(Lowering& lowering, const Operation& operation) {
  const Type part = lowering.target().layoutOf(operation.type).part;
  const Type bytes = registerOf(kI8, part.byteCount());
  const int size = laneBytes(part);
  const Ref table =
      collectBy(lowering, bytes, lowering.parts(operation.a()), [](int byte) { return byte % kBlockBytes; });
  const Picks spread = Picks::of(bytes.lanes, [&](int byte) { return byte / size * size; });
  const Ref within_lane = laneConstant(lowering, bytes, [&](int byte) { return byte % size; });
  Parts results = lowering.parts(indicesAs(lowering, operation, part.bits));
  for (Ref& result : results) {
    const Ref starts = lowering.shift(Op::Shl, result, std::countr_zero(static_cast<unsigned>(size)));
    const Ref indices = lowering.binary(Op::Or, pick(lowering, bytes, starts, starts, spread), within_lane);
    result = view(lowering, part, lowering.emit(LowOp::LookupBytes, bytes, table, indices));
  }
  return lowering.join(operation.type, results);
}

Ref permuteHalves(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const Type half = withLanes(from, static_cast<int>(std::bit_ceil(from.lanes)) / 2);
  const Ref indices = indicesAs(lowering, operation, from.bits);
  const Ref within = lowering.withConstant(Op::And, indices, half.lanes - 1);
  Ref found[2];
  for (int index = 0; index < 2; ++index) {
    const Ref table = bytesAt(lowering, half, operation.a(), index * half.byteCount());
    found[index] = lowering.emit(Op::Permute, operation.type, table, within);
  }
  return lowering.select(lowering.compare(Condition::Equal, indices, within), found[0], found[1]);
}

Ref permuteInMemory(Lowering& lowering, const Operation& operation) {
  const Ref indices = indicesAs(lowering, operation, 32);
  const Parts parts = lowering.parts(operation.a());
  const int size = lowering.typeOf(parts[0]).byteCount();
  const Ref table = lowering.scratch(parts.size() * size);
  for (int part = 0; part < parts.size(); ++part) lowering.store(table, part * size, parts[part], kScratchAccess);
  Operation gather;
  gather.op = Op::Gather;
  gather.alias = kScratchClass;
  gather.type = operation.type;
  gather.operands[0] = table;
  gather.operands[1] = indices;
  gather.operands[2] = lowering.constant(withWidth(operation.type, 1), -1);
  return lowering.emit(gather);
}

}  // namespace limb::legalize::vector
