// The instruction for each operation on vector registers, by lane width, with the CPU level that brings it.
#include "isel/x64/vector_patterns.h"

#include <array>
#include <bit>

namespace limb::isel {
namespace {

using dag::Condition;
using dag::Graph;
using dag::Node;
using dag::Op;
using legalize::LowOp;
using enum Inst;

constexpr LaneInstruction kNone;
constexpr LaneInstruction v1(Inst inst) { return {inst, 1}; }
constexpr LaneInstruction v2(Inst inst) { return {inst, 2}; }
constexpr LaneInstruction v3(Inst inst) { return {inst, 3}; }
constexpr LaneInstruction v4(Inst inst) { return {inst, 4}; }

bool scalarCount(const Graph& graph, const Node& node) { return !graph.typeOf(node.operands[1]).isVector(); }
bool laneCounts(const Graph& graph, const Node& node) { return !scalarCount(graph, node); }
bool constantCount(const Graph& graph, const Node& node) {
  return scalarCount(graph, node) && graph.isConstant(node.operands[1]);
}
bool beyondBlock(const Graph&, const Node& node) { return node.type.byteCount() > 16; }

template <bool kUnsigned>
bool packs(const Graph&, const Node& node) {
  return (node.immediate != 0) == kUnsigned;
}

template <Condition kCondition>
bool is(const Graph&, const Node& node) {
  return node.condition() == kCondition;
}
bool isSigned(const Graph&, const Node& node) { return node.condition() <= Condition::GreaterEqualS; }
bool isUnsigned(const Graph&, const Node& node) {
  return node.condition() >= Condition::LessU && node.condition() <= Condition::GreaterEqualU;
}
bool isFloat(const Graph& graph, const Node& node) { return graph.typeOf(node.operands[0]).isFloat(); }
bool isFloatLess(const Graph& graph, const Node& node) {
  return isFloat(graph, node) && node.condition() <= Condition::NotLessEqualF;
}

// A conversion, or the ConvertLanes that it becomes.
template <Op kConversion, int kFromBits>
bool from(const Graph& graph, const Node& node) {
  return static_cast<Op>(node.immediate) == kConversion && graph.typeOf(node.operands[0]).bits == kFromBits;
}

// Among the lines of one opcode, the first that the level has wins.
// clang-format off
constexpr VectorPattern kPatterns[] = {
    // opcode          form                   8               16              32               64
    {Op::Add,          Form::Binary,          {v1(Paddb),     v1(Paddw),      v1(Paddd),       v1(Paddq)}},
    {Op::Sub,          Form::Binary,          {v1(Psubb),     v1(Psubw),      v1(Psubd),       v1(Psubq)}},
    {Op::Mul,          Form::Binary,          {kNone,         v1(Pmullw),     v2(Pmulld),      v4(Vpmullq)}},
    {Op::MulHighS,     Form::Binary,          {kNone,         v1(Pmulhw),     kNone,           kNone}},
    {Op::MulHighU,     Form::Binary,          {kNone,         v1(Pmulhuw),    kNone,           kNone}},
    {LowOp::MulHalves, Form::Binary,          {kNone,         kNone,          kNone,           v1(Pmuludq)}},
    {Op::AddSatS,      Form::Binary,          {v1(Paddsb),    v1(Paddsw),     kNone,           kNone}},
    {Op::AddSatU,      Form::Binary,          {v1(Paddusb),   v1(Paddusw),    kNone,           kNone}},
    {Op::SubSatS,      Form::Binary,          {v1(Psubsb),    v1(Psubsw),     kNone,           kNone}},
    {Op::SubSatU,      Form::Binary,          {v1(Psubusb),   v1(Psubusw),    kNone,           kNone}},
    {Op::MinS,         Form::Binary,          {v2(Pminsb),    v1(Pminsw),     v2(Pminsd),      v4(Vpminsq)}},
    {Op::MaxS,         Form::Binary,          {v2(Pmaxsb),    v1(Pmaxsw),     v2(Pmaxsd),      v4(Vpmaxsq)}},
    {Op::MinU,         Form::Binary,          {v1(Pminub),    v2(Pminuw),     v2(Pminud),      v4(Vpminuq)}},
    {Op::MaxU,         Form::Binary,          {v1(Pmaxub),    v2(Pmaxuw),     v2(Pmaxud),      v4(Vpmaxuq)}},
    {Op::Abs,          Form::Unary,           {v2(Pabsb),     v2(Pabsw),      v2(Pabsd),       v4(Vpabsq)}},
    {LowOp::SumBytes,  Form::AgainstZero,     {kNone,         kNone,          kNone,           v1(Psadbw)}},
    {Op::Clz,          Form::Unary,           {kNone,         kNone,          v4(Vplzcntd),    v4(Vplzcntq)}},
    {Op::Shl,          Form::Shift,           {kNone,         v1(Psllw),      v1(Pslld),       v1(Psllq)},      scalarCount},
    {Op::Shl,          Form::Binary,          {kNone,         v4(Vpsllvw),    v3(Vpsllvd),     v3(Vpsllvq)},    laneCounts},
    {Op::Shr,          Form::Shift,           {kNone,         v1(Psrlw),      v1(Psrld),       v1(Psrlq)},      scalarCount},
    {Op::Shr,          Form::Binary,          {kNone,         v4(Vpsrlvw),    v3(Vpsrlvd),     v3(Vpsrlvq)},    laneCounts},
    {Op::Sar,          Form::Shift,           {kNone,         v1(Psraw),      v1(Psrad),       v4(Vpsraq)},     scalarCount},
    {Op::Sar,          Form::Binary,          {kNone,         v4(Vpsravw),    v3(Vpsravd),     v4(Vpsravq)},    laneCounts},
    {Op::Rotl,         Form::Shift,           {kNone,         kNone,          v4(Vprold),      v4(Vprolq)},     constantCount},
    {Op::Rotl,         Form::Binary,          {kNone,         kNone,          v4(Vprolvd),     v4(Vprolvq)},    laneCounts},
    {Op::Rotr,         Form::Shift,           {kNone,         kNone,          v4(Vprord),      v4(Vprorq)},     constantCount},
    {Op::Rotr,         Form::Binary,          {kNone,         kNone,          v4(Vprorvd),     v4(Vprorvq)},    laneCounts},

    {Op::FAdd,         Form::Binary,          {kNone,         kNone,          v1(Addps),       v1(Addpd)}},
    {Op::FSub,         Form::Binary,          {kNone,         kNone,          v1(Subps),       v1(Subpd)}},
    {Op::FMul,         Form::Binary,          {kNone,         kNone,          v1(Mulps),       v1(Mulpd)}},
    {Op::FDiv,         Form::Binary,          {kNone,         kNone,          v1(Divps),       v1(Divpd)}},
    // These instructions give their second operand unless the test holds, and the nodes their first.
    {Op::FMin,         Form::Reversed,        {kNone,         kNone,          v1(Minps),       v1(Minpd)}},
    {Op::FMax,         Form::Reversed,        {kNone,         kNone,          v1(Maxps),       v1(Maxpd)}},
    {Op::Sqrt,         Form::Unary,           {kNone,         kNone,          v1(Sqrtps),      v1(Sqrtpd)}},
    {Op::Fma,          Form::Fused,           {kNone,         kNone,          v3(Vfmadd231ps), v3(Vfmadd231pd)}},
    {Op::Round,        Form::Round,           {kNone,         kNone,          v4(Vrndscaleps), v4(Vrndscalepd)}},
    {Op::Round,        Form::Round,           {kNone,         kNone,          v2(Roundps),     v2(Roundpd)}},

    {Op::Splat,        Form::Broadcast,       {v3(Vpbroadcastb), v3(Vpbroadcastw), v3(Vpbroadcastd), v3(Vpbroadcastq)}},
    {LowOp::LookupBytes, Form::Binary,          {v2(Pshufb),    kNone,          kNone,           kNone}},
    {LowOp::LookupLanes, Form::Reversed,        {kNone,         v4(Vpermw),     v3(Vpermd),      v4(Vpermq)},     beyondBlock},
    {LowOp::Pack,      Form::Binary,          {v1(Packsswb),  v1(Packssdw),   kNone,           kNone},          packs<false>},
    {LowOp::Pack,      Form::Binary,          {v1(Packuswb),  v2(Packusdw),   kNone,           kNone},          packs<true>},

    {LowOp::ConvertLanes, Form::Convert, {kNone,         v2(Pmovzxbw),   v2(Pmovzxbd),    v2(Pmovzxbq)},   from<Op::ZeroExtend, 8>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v2(Pmovzxwd),    v2(Pmovzxwq)},   from<Op::ZeroExtend, 16>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          kNone,           v2(Pmovzxdq)},   from<Op::ZeroExtend, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         v2(Pmovsxbw),   v2(Pmovsxbd),    v2(Pmovsxbq)},   from<Op::SignExtend, 8>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v2(Pmovsxwd),    v2(Pmovsxwq)},   from<Op::SignExtend, 16>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          kNone,           v2(Pmovsxdq)},   from<Op::SignExtend, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v1(Cvtdq2ps),    v1(Cvtdq2pd)},
                            from<Op::SignedToFloat, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v4(Vcvtqq2ps),   v4(Vcvtqq2pd)},
                            from<Op::SignedToFloat, 64>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v4(Vcvtudq2ps),  v4(Vcvtudq2pd)},
                            from<Op::UnsignedToFloat, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v4(Vcvtuqq2ps),  v4(Vcvtuqq2pd)},
                            from<Op::UnsignedToFloat, 64>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v1(Cvttps2dq),   v4(Vcvttps2qq)},
                            from<Op::FloatToSigned, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v1(Cvttpd2dq),   v4(Vcvttpd2qq)},
                            from<Op::FloatToSigned, 64>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          kNone,           v1(Cvtps2pd)},   from<Op::FloatConvert, 32>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v1(Cvtpd2ps),    kNone},          from<Op::FloatConvert, 64>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         kNone,          v3(Vcvtph2ps),   kNone},          from<Op::HalfToFloat, 16>},
    {LowOp::ConvertLanes, Form::Convert, {kNone,         v3(Vcvtps2ph),  kNone,           kNone},          from<Op::FloatToHalf, 32>},

    {LowOp::CompareLanes, Form::CompareByNumber, {v4(Vpcmpb),    v4(Vpcmpw),     v4(Vpcmpd),      v4(Vpcmpq)},     isSigned},
    {LowOp::CompareLanes, Form::CompareByNumber, {v4(Vpcmpub),   v4(Vpcmpuw),    v4(Vpcmpud),     v4(Vpcmpuq)},    isUnsigned},
    {LowOp::CompareLanes, Form::CompareByNumber, {kNone,         kNone,          v3(Cmpps),       v3(Cmppd)},      isFloat},
    {LowOp::CompareLanes, Form::CompareByNumber, {kNone,         kNone,          v1(Cmpps),       v1(Cmppd)},      isFloatLess},
    {LowOp::CompareLanes, Form::Binary,          {v1(Pcmpeqb),   v1(Pcmpeqw),    v1(Pcmpeqd),     v2(Pcmpeqq)},    is<Condition::Equal>},
    {LowOp::CompareLanes, Form::Binary,          {v1(Pcmpgtb),   v1(Pcmpgtw),    v1(Pcmpgtd),     v2(Pcmpgtq)},    is<Condition::GreaterS>},
    {LowOp::Blend,     Form::BlendByMask,     {v4(Vpblendmb), v4(Vpblendmw),  v4(Vpblendmd),   v4(Vpblendmq)}},
    {LowOp::Blend,     Form::BlendByLanes,    {v3(Vpblendvb), v3(Vpblendvb),  v3(Vblendvps),   v3(Vblendvpd)}},
    {LowOp::SignBits,  Form::SignBits,        {v1(Pmovmskb),  kNone,          v1(Movmskps),    v1(Movmskpd)}},

    {Op::MaskedLoad,   Form::MaskedByMask,    {v4(Vmovdqu8),  v4(Vmovdqu16),  v4(Vmovdqu32),   v4(Vmovdqu64)}},
    {Op::MaskedLoad,   Form::MaskedByLanes,   {kNone,         kNone,          v3(Vpmaskmovd),  v3(Vpmaskmovq)}},
    {Op::Gather,       Form::Indexed,         {kNone,         kNone,          v3(Vpgatherdd),  v3(Vpgatherqq)}},
    {Op::Scatter,      Form::Indexed,         {kNone,         kNone,          v4(Vpscatterdd), v4(Vpscatterqq)}},
};
// clang-format on

constexpr auto kFirstPattern = [] {
  std::array<uint8_t, dag::kOpCount> first{};
  for (int index = std::size(kPatterns); index-- > 0;) first[static_cast<int>(kPatterns[index].op)] = index;
  return first;
}();

// Opcodes that differ only in an immediate, or in the order of operands, share their lines.
Op representativeOf(Op op) {
  if (op == Op::Floor || op == Op::Ceil || op == Op::FTrunc) return Op::Round;
  return op == Op::MaskedStore ? Op::MaskedLoad : op;
}

}  // namespace

VectorChoice findVectorPattern(CpuLevel level, const Graph& graph, const Node& node, dag::Type data) {
  const Op op = representativeOf(node.op);
  const int column = std::countr_zero(data.bits) - 3;
  for (const VectorPattern& pattern : vectorPatterns().subspan(kFirstPattern[static_cast<int>(op)])) {
    if (pattern.op != op) break;
    const LaneInstruction& instruction = pattern.by_width[column];
    if (instruction.level > static_cast<int>(level)) continue;
    if (pattern.test == nullptr || pattern.test(graph, node)) return {&pattern, &instruction};
  }
  return {};
}

dag::Type dataTypeOf(const Graph& graph, const Node& node, std::span<const dag::Ref> list) {
  switch (node.op) {
    case LowOp::CompareLanes:
    case LowOp::SignBits: return graph.typeOf(node.operands[0]);
    case Op::Store:
    case Op::MaskedStore: return graph.typeOf(node.operands[1]);
    case Op::Scatter: return graph.typeOf(list[2]);
    default: return node.type;
  }
}

std::span<const VectorPattern> vectorPatterns() { return kPatterns; }

}  // namespace limb::isel
