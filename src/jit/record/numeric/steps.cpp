// Each primitive is one node. The machine's formats have a sign where the DAG's opcodes do.
#include "jit/record/numeric/steps.h"

#include <array>

#include "jit/record/state/trace_value.h"

namespace limb::jit {
namespace {

using dag::Condition;
using dag::Op;
using vm::numeric::Format;
using vm::numeric::Primitive;

using vm::numeric::Step;
using vm::numeric::Term;

// By NumberKind.
struct Opcodes {
  Primitive primitive;
  Op by_kind[3];
};

constexpr Opcodes always(Primitive primitive, Op op) { return {primitive, {op, op, op}}; }

constexpr Opcodes kOpcodeRows[] = {
    {Primitive::Add, {Op::Add, Op::Add, Op::FAdd}},
    {Primitive::Subtract, {Op::Sub, Op::Sub, Op::FSub}},
    {Primitive::Multiply, {Op::Mul, Op::Mul, Op::FMul}},
    {Primitive::MultiplyHigh, {Op::MulHighU, Op::MulHighS}},
    {Primitive::Abs, {Op::Nop, Op::Abs, Op::FAbs}},
    {Primitive::Divide, {Op::DivU, Op::DivFloor, Op::FDiv}},
    {Primitive::Modulo, {Op::RemU, Op::ModFloor}},
    {Primitive::Quotient, {Op::DivU, Op::DivS}},
    {Primitive::Remainder, {Op::RemU, Op::RemS}},
    {Primitive::Min, {Op::MinU, Op::MinS, Op::FMin}},
    {Primitive::Max, {Op::MaxU, Op::MaxS, Op::FMax}},
    {Primitive::AddSaturating, {Op::AddSatU, Op::AddSatS}},
    {Primitive::SubtractSaturating, {Op::SubSatU, Op::SubSatS}},
    {Primitive::AddOverflows, {Op::AddOverflowU, Op::AddOverflowS}},
    {Primitive::SubtractOverflows, {Op::Nop, Op::SubOverflowS}},
    {Primitive::MultiplyOverflows, {Op::MulOverflowU, Op::MulOverflowS}},
    always(Primitive::Negate, Op::FNeg),
    always(Primitive::And, Op::And),
    always(Primitive::Or, Op::Or),
    always(Primitive::Xor, Op::Xor),
    always(Primitive::ShiftLeft, Op::Shl),
    always(Primitive::ShiftRight, Op::Shr),
    always(Primitive::ShiftRightSigned, Op::Sar),
    always(Primitive::RotateLeft, Op::Rotl),
    always(Primitive::RotateRight, Op::Rotr),
    always(Primitive::LeadingZeros, Op::Clz),
    always(Primitive::TrailingZeros, Op::Ctz),
    always(Primitive::Popcount, Op::Popcount),
    always(Primitive::ByteSwap, Op::ByteSwap),
    always(Primitive::Fma, Op::Fma),
    always(Primitive::Sqrt, Op::Sqrt),
    always(Primitive::Floor, Op::Floor),
    always(Primitive::Ceil, Op::Ceil),
    always(Primitive::Truncate, Op::FTrunc),
    always(Primitive::Round, Op::Round),
    always(Primitive::CopySign, Op::CopySign),
    always(Primitive::Select, Op::Select),
    always(Primitive::Bitcast, Op::Bitcast),
    always(Primitive::Splat, Op::Splat),
    always(Primitive::Build, Op::BuildVector),
    always(Primitive::Extract, Op::ExtractLane),
    always(Primitive::Insert, Op::InsertLane),
    always(Primitive::Shuffle, Op::Shuffle),
    always(Primitive::Permute, Op::Permute),
    always(Primitive::Reduce, Op::Reduce),
    always(Primitive::FirstLanes, Op::FirstLanes),
    always(Primitive::Load, Op::Load),
    always(Primitive::MaskedLoad, Op::MaskedLoad),
    always(Primitive::Gather, Op::Gather),
    always(Primitive::Store, Op::Store),
    always(Primitive::MaskedStore, Op::MaskedStore),
    always(Primitive::Scatter, Op::Scatter),
    always(Primitive::Copy, Op::CopyMemory),
    always(Primitive::Fill, Op::FillMemory),
    always(Primitive::AtomicLoad, Op::AtomicLoad),
    always(Primitive::AtomicUpdate, Op::AtomicUpdate),
    always(Primitive::CompareExchange, Op::CompareExchange),
    always(Primitive::Fence, Op::Fence),
    always(Primitive::Prefetch, Op::Prefetch),
};

constexpr auto kOpcodes = [] {
  std::array<Opcodes, static_cast<size_t>(Primitive::Prefetch) + 1> table{};
  for (const Opcodes& row : kOpcodeRows) table[static_cast<size_t>(row.primitive)] = row;
  return table;
}();

// From Primitive::Equal on, and by NumberKind.
constexpr Condition kConditions[][3] = {
    {Condition::Equal, Condition::Equal, Condition::EqualF},
    {Condition::NotEqual, Condition::NotEqual, Condition::NotEqualF},
    {Condition::LessU, Condition::LessS, Condition::LessF},
    {Condition::LessEqualU, Condition::LessEqualS, Condition::LessEqualF},
    {Condition::GreaterU, Condition::GreaterS, Condition::GreaterF},
    {Condition::GreaterEqualU, Condition::GreaterEqualS, Condition::GreaterEqualF},
};

Op opcodeOf(Primitive primitive, Format format) {
  return kOpcodes[static_cast<size_t>(primitive)].by_kind[static_cast<int>(format.kind)];
}

// An f16 is its bits, and converts only to and from the other floats.
Ref emitConversion(dag::Builder& builder, Format from, Ref value, Format to) {
  using namespace vm::numeric;
  if (from == kFloat16) return emitConversion(builder, kFloat32, builder.emit(Op::HalfToFloat, dag::kF32, value), to);
  if (to == kFloat16) return builder.emit(Op::FloatToHalf, dag::kI16, emitConversion(builder, from, value, kFloat64));
  Op op = to.bits < from.bits ? Op::Truncate : from.isSigned() ? Op::SignExtend : Op::ZeroExtend;
  if (from.isFloat()) {
    op = to.isFloat() ? Op::FloatConvert : to.isSigned() ? Op::FloatToSignedSat : Op::FloatToUnsignedSat;
  } else if (to.isFloat()) {
    op = from.isSigned() ? Op::SignedToFloat : Op::UnsignedToFloat;
  }
  return builder.convert(op, typeOf(to), value);
}

// The primitives that are not their row's opcode on the same operands. kNoRef for the others.
Ref emitSpecial(dag::Builder& builder, const Step& step) {
  const Term& a = step.operands.front();
  const Ref b = step.operands.back().node;
  if (step.primitive >= Primitive::Equal && step.primitive <= Primitive::GreaterEqual) {
    const int relation = static_cast<int>(step.primitive) - static_cast<int>(Primitive::Equal);
    return builder.compare(kConditions[relation][static_cast<int>(a.format.kind)], a.node, b);
  }
  if (step.primitive == Primitive::Convert) return emitConversion(builder, a.format, a.node, step.format);
  if (step.primitive == Primitive::Negate && !a.format.isFloat()) {
    return builder.binary(Op::Sub, builder.constant(typeOf(a.format), 0), a.node);
  }
  if (step.primitive == Primitive::SubtractOverflows && !a.format.isSigned())
    return builder.compare(Condition::LessU, a.node, b);
  return kNoRef;
}

Ref emitHostCall(dag::Builder& builder, const Step& step, std::span<const Ref> operands) {
  using vm::numeric::Purity;
  const auto purity = static_cast<Purity>(step.immediate);
  const dag::AliasSet touched = memory::setOf(memory::kBytes, memory::kUserdata);
  const dag::CallEffects effects{purity == Purity::Pure ? 0 : touched, purity == Purity::Impure ? touched : 0};
  return builder.call(typeOf(step.format), operands[0], operands.subspan(1), effects,
                      purity == Purity::Impure ? 0 : dag::kRemovable);
}

// By Region.
constexpr dag::Access kAccesses[] = {memory::kBytes,
                                     memory::kConstant,
                                     {memory::kUserdata.alias},
                                     {memory::kBytes.alias, dag::kRaw},
                                     {memory::kBytes.alias, dag::kRaw | dag::kVolatile}};

}  // namespace

dag::Type typeOf(Format format) {
  if (format == vm::numeric::kNothing) return dag::kVoid;
  return {format.bits, format.isFloat() && format.bits != 16 ? dag::Kind::Float : dag::Kind::Integer, format.lanes};
}

Ref emitStep(dag::Builder& builder, const Step& step, dag::Flags flags) {
  Ref operands[vm::numeric::kMaxLanes];
  size_t count = 0;
  for (const Term& operand : step.operands) operands[count++] = operand.node;
  if (step.primitive == Primitive::CallHost) return emitHostCall(builder, step, {operands, count});

  const bool is_access = step.primitive >= Primitive::Load;
  if (!is_access) {
    if (const Ref special = emitSpecial(builder, step); special != kNoRef) return special;
  }
  const Format format = is_access ? step.format : step.operands.front().format;
  dag::Node node{
      .op = opcodeOf(step.primitive, format), .flags = flags, .type = typeOf(step.format), .immediate = step.immediate};
  if (step.primitive == Primitive::Reduce) {
    node.immediate = static_cast<int64_t>(opcodeOf(static_cast<Primitive>(step.immediate), format));
  }
  if (is_access) node.alias = memory::kBytes.alias;
  if (is_access && step.primitive <= Primitive::Fill) {
    node.alias = kAccesses[step.immediate].alias;
    node.flags |= kAccesses[step.immediate].flags;
    node.immediate = 0;
  }

  return builder.emitList(node, {operands, count});
}

}  // namespace limb::jit
