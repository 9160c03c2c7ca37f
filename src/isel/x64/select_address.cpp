// Addressing modes: as much of an address's arithmetic as fits base + (index << shift) + offset.
#include <utility>

#include "isel/x64/selector.h"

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

bool Selector::isTimes16(Ref ref) const {
  const dag::Node& node = (*this)[ref];
  return canLookInto(ref, Op::Shl) && graph_->isConstant(node.operands[1]) && (*this)[node.operands[1]].immediate == 4;
}

// An index cannot be scaled by 16, but doubling it takes one lea, where shifting it takes a copy too.
Value Selector::eighthOf(Ref times_16) {
  Value& eighth = facts_[times_16].eighth;
  if (eighth == kNoValue) eighth = fresh(dag::kI64).value;
  return eighth;
}

void Selector::selectEighth(Ref times_16) {
  Operand eighth = use(facts_[times_16].eighth);
  eighth.role = Operand::kDefined;
  const Operand index = use((*this)[times_16].operands[0]);
  emit(Inst::Sum, {eighth, index, index});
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
  if ((is_scaled(base) || isTimes16(base)) && !is_scaled(index)) std::swap(base, index);
  if (is_scaled(index)) {
    memory.shift = (*this)[(*this)[index].operands[1]].immediate;
    index = (*this)[index].operands[0];
  }
  if (memory.shift == 0 && isTimes16(index)) {
    memory.shift = 3;
    memory.index = eighthOf(index);
  } else {
    memory.index = peelOffset(index, memory.shift, memory.number);
  }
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
