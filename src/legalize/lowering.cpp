// See lowering.h.
#include "legalize/lowering.h"

#include "support/words.h"

namespace limb::legalize {
namespace {

// The lanes of a vector constant from `first` on, as a constant of type `part`. Lanes past the end repeat the last
// one, so that a splat stays a splat.
Ref constantPart(Lowering& lowering, Ref whole, Type part, int first) {
  Type type = lowering.typeOf(whole);
  uint64_t words[Parts::kCapacity] = {};
  for (int lane = 0; lane < part.laneCount(); lane++) {
    uint64_t value = lowering.graph().laneOf(whole, first + lane < type.lanes ? first + lane : type.lanes - 1);
    if (type.isMask()) value = -value & support::lowMask(part.bits);
    words[lane * part.bits / 64] |= value << lane * part.bits % 64;
  }
  return lowering.constantWords(part, {words, static_cast<size_t>(part.wordCount())});
}

}  // namespace

Parts Lowering::parts(Ref value) {
  const dag::Node node = graph()[value];
  if (node.op == Op::Parts) return graph().operandsOf(value);
  if (target_.isLegal(node.type)) return {value};
  Layout layout = target_.layoutOf(node.type);
  if (node.op == Op::Undefined) return Parts(layout.count, builder_.emit(Op::Undefined, layout.part));
  assert(node.op == Op::Const);
  Parts result;
  for (int i = 0; i < layout.count; i++) {
    result.push(node.type.isVector() ? constantPart(*this, value, layout.part, i * layout.part.laneCount())
                                     : i64(static_cast<int64_t>(graph().wordsOf(value)[i])));
  }
  return result;
}

Ref Lowering::join(Type type, const Parts& parts) {
  if (parts.size() == 1 && typeOf(parts[0]) == type) return parts[0];
  uint64_t words[Parts::kCapacity];
  int known = 0;
  while (!type.isVector() && known < parts.size() && isConstant(parts[known])) {
    words[known] = graph()[parts[known]].immediate;
    known++;
  }
  if (known < parts.size()) return builder_.emitList(Op::Parts, type, parts.span());
  support::zeroExtend(words, type.bits, known);
  return constantWords(type, {words, static_cast<size_t>(known)});
}

Ref Lowering::emit(const Operation& operation) {
  if (const Row* row = target_.find(graph(), operation)) {
    if (observer_.applied != nullptr) observer_.applied(observer_.client, *row);
    return row->action(*this, operation);
  }
  return dag::isList(operation.op) ? builder_.emitList(operation, operation.list) : builder_.emit(operation);
}

Ref Lowering::emit(Op op, Type type, Ref a, Ref b, Ref c, int64_t immediate) {
  return emit(Operation{{.op = op, .type = type, .operands = {a, b, c}, .immediate = immediate}});
}

Ref Lowering::emitList(Op op, Type type, std::span<const Ref> operands, int64_t immediate, dag::Flags flags) {
  return emit(Operation{{.op = op, .flags = flags, .type = type, .immediate = immediate}, operands});
}

Ref Lowering::compare(Condition condition, Ref a, Ref b) {
  return emit(Op::Compare, typeOf(a).withLane(kBool), a, b, kNoRef, static_cast<int64_t>(condition));
}

Ref Lowering::load(Type type, Ref base, int64_t offset, dag::Access access) {
  return emit(Operation{{Op::Load, access.flags, access.alias, type, {base}, offset}});
}

void Lowering::store(Ref base, int64_t offset, Ref value, dag::Access access) {
  emit(Operation{{Op::Store, access.flags, access.alias, kVoid, {base, value}, offset}});
}

Ref Lowering::resize(Op extension, Type type, Ref a) {
  return convert(type.bits < typeOf(a).bits ? Op::Truncate : extension, type, a);
}

Ref Lowering::callAddress(Type result, int64_t function, const Parts& arguments, dag::CallEffects effects) {
  Parts operands{i64(function)};
  for (Ref argument : arguments) operands.push(argument);
  dag::Flags flags = effects.writes == 0 ? dag::kRemovable : 0;
  return emitList(Op::Call, result, operands.span(), __builtin_bit_cast(int64_t, effects), flags);
}

}  // namespace limb::legalize
