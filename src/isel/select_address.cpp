// Addressing modes: as much of an address's arithmetic as fits base + (index << shift) + offset.
#include <utility>

#include "isel/selector.h"

namespace limb::isel {

using dag::Op;
using dag::Ref;

// An addressing mode is free, so it may repeat work for several accesses. But when the node is computed anyway, looking
// into it would only keep its operands alive for longer.
bool Selector::canLookInto(Ref ref, Op op) const { return (*this)[ref].op == op && isNear(ref) && !isNeeded(ref); }

Ref Selector::peelOffset(Ref ref, int shift, int64_t& offset) const {
  if (!canLookInto(ref, Op::Add)) return ref;
  const dag::Node& sum = (*this)[ref];
  const dag::Node& addend = (*this)[sum.operands[1]];
  if (addend.op != Op::Const || !isInt32(addend.immediate) || !isInt32(offset + addend.immediate * (1 << shift))) {
    return ref;
  }
  offset += addend.immediate * (1 << shift);
  return sum.operands[0];
}

Operand Selector::address(Ref base, int64_t offset, int size) {
  if (graph_->isConstant(base)) {
    const auto absolute = static_cast<int64_t>(static_cast<uint64_t>((*this)[base].immediate) + offset);
    if (isInReach(absolute)) return placeOf(Operand::Kind::Absolute, absolute, size);
  }
  Operand memory = placeOf(Operand::Kind::Memory, offset, size);
  if (!isInt32(offset)) {
    memory.number = 0;
    memory.value = base;
    memory.index = emit(Inst::Mov, {fresh(dag::kI64), immediate(offset)});
    return memory;
  }
  base = peelOffset(base, 0, memory.number);
  if ((*this)[base].op == Op::Scratch) {
    return placeOf(scratch((*this)[base].immediate).kind, memory.number, size);
  }
  memory.value = base;
  if (!canLookInto(base, Op::Add)) return memory;

  const auto is_scaled = [this](Ref ref) {
    if (!canLookInto(ref, Op::Shl)) return false;
    const dag::Node& count = (*this)[(*this)[ref].operands[1]];
    return count.op == Op::Const && static_cast<uint64_t>(count.immediate) <= 3;
  };
  Ref index = (*this)[base].operands[1];
  base = (*this)[base].operands[0];
  if (is_scaled(base) && !is_scaled(index)) std::swap(base, index);
  if (is_scaled(index)) {
    memory.shift = (*this)[(*this)[index].operands[1]].immediate;
    index = (*this)[index].operands[0];
  }
  memory.index = peelOffset(index, memory.shift, memory.number);
  memory.value = peelOffset(base, 0, memory.number);
  return memory;
}

Operand Selector::indexedByVector(Ref base, int64_t offset, Operand indices, int shift, int size) {
  Operand memory = placeOf(Operand::Kind::Memory, offset, size);
  memory.value = base;
  memory.index = indices.value;
  memory.index_size = indices.size;
  memory.shift = shift;
  return memory;
}

}  // namespace limb::isel
