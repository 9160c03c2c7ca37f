// Loads and stores of vectors. None touches a byte past the vector's end, or a lane that is masked off.
#include <bit>
#include <cstring>

#include "legalize/vector/actions.h"
#include "legalize/vector/masks.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

dag::Access accessOf(const Operation& operation) { return {operation.alias, operation.flags}; }

// What moves `bytes`, a power of two, to or from a vector register. Floats go there with no general register between.
Type carrierOf(Type lane, int bytes) {
  if (bytes >= kBlockBytes) return registerOf(lane, bytes);
  return bytes == 8 ? kF64 : bytes == 4 ? kF32 : Type::integer(8 * bytes);
}

int largestPiece(int bytes) { return static_cast<int>(std::bit_floor(static_cast<unsigned>(bytes))); }

Ref loadRegister(Lowering& lowering, const Operation& load, int start, int bytes) {
  const int size = largestPiece(bytes);
  Ref low = lowering.load(carrierOf(load.type.lane(), size), load.a(), load.offset() + start, accessOf(load));
  if (size < kBlockBytes) low = fromScalar(lowering, low);
  if (size == bytes) return low;
  return concatenate(lowering, low, loadRegister(lowering, load, start + size, bytes - size), size);
}

// The library call behind a masked access that has no instruction. It copies each run of lanes at once.
void copyLanes(char* to, const char* from, uint64_t lanes, int64_t lane_bytes) {
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const int count = std::countr_one(lanes >> first);
    std::memcpy(to + first * lane_bytes, from + first * lane_bytes, count * lane_bytes);
    lanes &= ~dag::lowMask(first + count);
  }
}

// A gather or a scatter.
struct Indexed {
  Ref base;
  Ref indices;
  Ref value;  // kNoRef for a gather
  Ref mask;
  Type type;
};

Indexed indexedOf(Lowering& lowering, const Operation& operation) {
  if (operation.op == Op::Gather) return {operation.a(), operation.b(), kNoRef, operation.c(), operation.type};
  const std::span<const Ref> list = operation.list;
  return {list[0], list[1], list[2], list[3], lowering.typeOf(list[2])};
}

}  // namespace

Ref load(Lowering& lowering, const Operation& operation) {
  const Type part = lowering.target().layoutOf(operation.type).part;
  const int size = part.byteCount();
  Parts parts;
  for (int done = 0; done < operation.type.byteCount(); done += size) {
    const int left = operation.type.byteCount() - done;
    parts.push(view(lowering, part, loadRegister(lowering, operation, done, left < size ? left : size)));
  }
  return lowering.join(operation.type, parts);
}

Ref store(Lowering& lowering, const Operation& operation) {
  const Ref value = operation.b();
  const Type type = lowering.typeOf(value);
  const int limit = lowering.target().layoutOf(type).part.byteCount();
  for (int done = 0; done < type.byteCount();) {
    const int left = type.byteCount() - done;
    const Type carrier = carrierOf(type.lane(), largestPiece(left < limit ? left : limit));
    const Ref piece =
        carrier.isVector() ? bytesAt(lowering, carrier, value, done) : scalarAt(lowering, carrier, value, done);
    lowering.store(operation.a(), operation.offset() + done, piece, accessOf(operation));
    done += carrier.byteCount();
  }
  return kNoRef;
}

Ref splitMasked(Lowering& lowering, const Operation& operation) {
  const bool loads = operation.op == Op::MaskedLoad;
  const Type type = loads ? operation.type : lowering.typeOf(operation.b());
  const Type part = lowering.target().layoutOf(type).part;
  const Parts values = loads ? Parts() : lowering.parts(operation.b());
  Parts parts = masksFor(lowering, loads ? operation.b() : operation.c(), type, SpareLanes::Off);
  Operation piece = operation;
  piece.type = loads ? part : kVoid;
  for (int index = 0; index < parts.size(); ++index) {
    piece.operands[loads ? 1 : 2] = parts[index];
    if (!loads) piece.operands[1] = values[index];
    parts[index] = lowering.emit(piece);
    piece.immediate += part.byteCount();
  }
  return loads ? lowering.join(type, parts) : kNoRef;
}

Ref maskedByCall(Lowering& lowering, const Operation& operation) {
  const bool loads = operation.op == Op::MaskedLoad;
  const Type type = loads ? operation.type : lowering.typeOf(operation.b());
  const Layout layout = lowering.target().layoutOf(type);
  const int size = layout.part.byteCount();
  const Ref lanes = bitsOf(lowering, loads ? operation.b() : operation.c());
  const Ref buffer = lowering.scratch(layout.count * size);
  const Ref memory = lowering.withConstant(Op::Add, operation.a(), operation.offset());
  Parts parts = lowering.parts(loads ? lowering.constant(type, 0) : operation.b());
  for (int part = 0; part < layout.count; ++part) lowering.store(buffer, part * size, parts[part], kScratchAccess);
  const dag::AliasSet own = dag::AliasSet{1} << operation.alias;
  const dag::CallEffects effects{kScratchEffects.reads | own, loads ? kScratchEffects.writes : own};
  lowering.call(kVoid, copyLanes,
                {loads ? buffer : memory, loads ? memory : buffer, lanes, lowering.i64(laneBytes(type))}, effects);
  if (!loads) return kNoRef;
  for (int part = 0; part < layout.count; ++part)
    parts[part] = lowering.load(layout.part, buffer, part * size, kScratchAccess);
  return lowering.join(type, parts);
}

// Requires indices that are no wider than the lanes.
Ref splitIndexed(Lowering& lowering, const Operation& operation) {
  const Indexed access = indexedOf(lowering, operation);
  const Parts indices = lowering.parts(lowering.convert(Op::SignExtend, integersLike(access.type), access.indices));
  Parts parts = masksFor(lowering, access.mask, access.type, SpareLanes::Off);
  Operation piece = operation;
  if (access.value != kNoRef) {
    const Parts values = lowering.parts(access.value);
    for (int part = 0; part < parts.size(); ++part) {
      const Ref operands[] = {access.base, indices[part], values[part], parts[part]};
      piece.list = operands;
      lowering.emit(piece);
    }
    return kNoRef;
  }
  piece.type = lowering.target().layoutOf(access.type).part;
  for (int part = 0; part < parts.size(); ++part) {
    piece.operands[1] = indices[part];
    piece.operands[2] = parts[part];
    parts[part] = lowering.emit(piece);
  }
  return lowering.join(access.type, parts);
}

// There are no branches, so a lane that is masked off is sent to the scratch area instead.
Ref indexedByLane(Lowering& lowering, const Operation& operation) {
  const Indexed access = indexedOf(lowering, operation);
  const Type lane_type = access.type.lane();
  const Type index_type = lowering.typeOf(access.indices).lane();
  const int shift = std::countr_zero(static_cast<unsigned>(laneBytes(lane_type)));
  const dag::Access anywhere{operation.alias, 0};
  const Ref bits = bitsOf(lowering, access.mask);
  const Ref base = lowering.withConstant(Op::Add, access.base, operation.offset());
  Parts lanes;
  for (int lane = 0; lane < access.type.lanes; ++lane) {
    const Ref index = scalarAt(lowering, index_type, access.indices, lane * laneBytes(index_type));
    const Ref distance = lowering.shift(Op::Shl, lowering.convert(Op::SignExtend, kI64, index), shift);
    const Ref bit = lowering.withConstant(Op::And, bits, static_cast<int64_t>(uint64_t{1} << lane));
    const Ref wanted = lowering.binary(Op::Add, base, distance);
    const Ref spare = lowering.scratch(8);
    const Ref address = lowering.select(lowering.compareWith(Condition::NotEqual, bit, 0), wanted, spare);
    if (access.value == kNoRef) {
      lanes.push(lowering.load(lane_type, address, 0, anywhere));
    } else {
      lowering.store(address, 0, scalarAt(lowering, lane_type, access.value, lane * laneBytes(lane_type)), anywhere);
    }
  }
  if (access.value != kNoRef) return kNoRef;
  const Ref gathered = lowering.emitList(Op::BuildVector, access.type, lanes.span());
  return lowering.select(access.mask, gathered, lowering.constant(access.type, 0));
}

}  // namespace limb::legalize::vector
