// Moves bytes between vector registers.
#include "legalize/vector/registers.h"

#include <cstring>

namespace limb::legalize::vector {
namespace {

int sizeOf(Lowering& lowering, Ref value) { return lowering.typeOf(value).byteCount(); }

// One register of a result. Sources are taken two at first, and then one at a time into what has been collected.
Ref collectRegister(Lowering& lowering, Type type, const Parts& sources, const int16_t* from, int count) {
  const int size = type.byteCount();
  const int source_size = sizeOf(lowering, sources[0]);
  const int piece_size = source_size < size ? source_size : size;
  const int pieces_in_source = source_size / piece_size;
  Picks picks = Picks::of(size, [](int) { return kAnyByte; });
  Ref collected = kNoRef;
  for (int first = 0; first < count; ++first) {
    if (from[first] == kAnyByte || picks.from[first] != kAnyByte) continue;
    const int piece = from[first] / piece_size;
    const Ref source = view(lowering, type, sources[piece / pieces_in_source], piece % pieces_in_source);
    for (int byte = first; byte < count; ++byte) {
      if (from[byte] == kAnyByte || from[byte] / piece_size != piece) continue;
      picks.from[byte] = static_cast<int8_t>(from[byte] % piece_size + (collected == kNoRef ? 0 : size));
    }
    if (collected == kNoRef) {
      collected = source;
      continue;
    }
    collected = pick(lowering, type, collected, source, picks);
    picks = Picks::of(size, [&](int byte) { return picks.from[byte] == kAnyByte ? kAnyByte : byte; });
  }
  return collected == kNoRef ? lowering.constant(type, 0) : pick(lowering, type, collected, collected, picks);
}

// Halves the width of each lane. Packing works within blocks, so a wider register is put in order afterwards.
Ref packHalf(Lowering& lowering, Ref value, Range range) {
  const Type type = withWidth(lowering.typeOf(value), lowering.typeOf(value).bits / 2);
  const Type part = lowering.target().layoutOf(type).part;
  const int size = part.byteCount();
  Parts sources = lowering.parts(value);
  if (sizeOf(lowering, sources[0]) > size) {
    const Type half = registerOf(lowering.typeOf(value).lane(), size);
    sources = {view(lowering, half, sources[0], 0), view(lowering, half, sources[0], 1)};
  }
  const Picks order = Picks::of(size, [&](int byte) { return byte / 8 * 16 % size + byte * 2 / size * 8 + byte % 8; });
  Parts packed;
  for (int index = 0; index < sources.size(); index += 2) {
    const Ref high = sources[index + 1 < sources.size() ? index + 1 : index];
    const Ref mixed = lowering.emit(LowOp::Pack, part, sources[index], high, kNoRef, static_cast<int64_t>(range));
    packed.push(pick(lowering, part, mixed, mixed, order));
  }
  return lowering.join(type, packed);
}

}  // namespace

Picks Picks::of(const dag::Graph& graph, Ref constant) {
  Picks picks{graph.typeOf(constant).lanes};
  std::memcpy(picks.from, graph.wordsOf(constant).data(), picks.size);
  return picks;
}

int Picks::sourceOf(int element, int element_bytes) const {
  for (int byte = element * element_bytes; byte < (element + 1) * element_bytes; ++byte) {
    if (from[byte] != kAnyByte) return from[byte] >> __builtin_ctz(element_bytes);
  }
  return kAnyByte;
}

bool Picks::movesWhole(int element_bytes) const {
  const int shift = __builtin_ctz(element_bytes);
  return all([&](int byte, int source) {
    return source == sourceOf(byte >> shift, element_bytes) * element_bytes + (byte & (element_bytes - 1));
  });
}

Ref view(Lowering& lowering, Type type, Ref source, int index) {
  const dag::Node node = lowering[source];
  if (node.type == type) return source;
  if (node.op == LowOp::Piece && node.immediate == 0 && index == 0) return view(lowering, type, node.operands[0]);
  return lowering.emit(LowOp::Piece, type, source, kNoRef, kNoRef, index);
}

Ref recast(Lowering& lowering, Type lane, Ref value) {
  const int bytes = sizeOf(lowering, value);
  Parts parts = lowering.parts(value);
  for (Ref& part : parts) part = view(lowering, registerOf(lane, sizeOf(lowering, part)), part);
  return lowering.join(Type::vector(lane, bytes / laneBytes(lane)), parts);
}

Ref pick(Lowering& lowering, Type type, Ref first, Ref second, Picks picks) {
  const int size = picks.size;
  if (picks.all([&](int, int source) { return source >= size; })) first = second;
  if (first == second || picks.hasOneSource()) {
    second = first;
    picks =
        Picks::of(size, [&](int byte) { return picks.from[byte] < size ? picks.from[byte] : picks.from[byte] - size; });
  }
  if (picks.all([](int byte, int source) { return source == byte; })) return view(lowering, type, first);
  const Ref indices = laneConstant(lowering, registerOf(kI8, size), [&](int byte) { return picks.from[byte]; });
  return lowering.emit(LowOp::PickBytes, type, view(lowering, type, first), view(lowering, type, second), indices);
}

Ref collect(Lowering& lowering, Type type, const Parts& sources, const int16_t* from) {
  const Layout layout = lowering.target().layoutOf(type);
  const int size = layout.part.byteCount();
  Parts parts;
  for (int done = 0; done < type.byteCount(); done += size) {
    const int left = type.byteCount() - done;
    parts.push(collectRegister(lowering, layout.part, sources, from + done, left < size ? left : size));
  }
  return lowering.join(type, parts);
}

Ref bytesAt(Lowering& lowering, Type type, Ref value, int offset) {
  const int end = sizeOf(lowering, value);
  const Parts parts = lowering.parts(value);
  const int size = type.byteCount();
  if (sizeOf(lowering, parts[0]) == size && offset % size == 0 && offset < end)
    return view(lowering, type, parts[offset / size]);
  return collectBy(lowering, type, parts, [&](int byte) { return offset + byte < end ? offset + byte : kAnyByte; });
}

Ref scalarAt(Lowering& lowering, Type type, Ref value, int offset) {
  if (type.bits < 32) {
    const Ref word = scalarAt(lowering, kI32, value, offset & ~3);
    return lowering.convert(Op::Truncate, type, lowering.shift(Op::Shr, word, offset % 4 * 8));
  }
  const Ref moved = lowering.parts(bytesAt(lowering, Type::vector(type, 1), value, offset))[0];
  return lowering.emit(Op::ExtractLane, type, moved);
}

Ref fromScalar(Lowering& lowering, Ref scalar) {
  if (lowering.typeOf(scalar).bits < 32) scalar = lowering.convert(Op::AnyExtend, kI32, scalar);
  return lowering.emit(LowOp::FromScalar, registerOf(lowering.typeOf(scalar), kBlockBytes), scalar);
}

Ref concatenate(Lowering& lowering, Ref low, Ref high, int bytes) {
  const Type type = registerOf(lowering.typeOf(low).lane(), 2 * bytes);
  const int size = type.byteCount();
  const Picks picks = Picks::of(size, [&](int byte) {
    return byte < bytes ? byte : byte < 2 * bytes ? size + byte - bytes : kAnyByte;
  });
  return pick(lowering, type, low, high, picks);
}

Ref pack(Lowering& lowering, Type type, Ref value, Range range) {
  if (lowering.typeOf(value).bits == 64 && type.bits < 64) {
    value = lowering.convert(Op::Truncate, withWidth(type, 32), value);
  }
  for (int bits = lowering.typeOf(value).bits / 2; bits >= type.bits; bits /= 2) {
    value = packHalf(lowering, value, bits == type.bits ? range : Range::Signed);
  }
  return value;
}

}  // namespace limb::legalize::vector
