// The legality table for vectors and masks on x86-64.
//
// Rows come in three groups. The first takes whole values, of any size, to nodes on registers. The second splits what
// works lane by lane. The third expands a node on registers for which vector_patterns.cpp has no instruction.
#include "isel/x64/target_tables.h"
#include "isel/x64/vector_patterns.h"
#include "legalize/vector/actions.h"
#include "legalize/vector/masks.h"

namespace limb::isel {
namespace {

using namespace legalize;
using namespace legalize::vector;
using enum Op;

// What a row's condition can ask about a node.
struct Question {
  const Target& target;
  const dag::Graph& graph;
  const Operation& node;

  CpuLevel level() const { return static_cast<CpuLevel>(target.level()); }
  Type result() const { return node.type; }
  Type operand(int index = 0) const {
    return graph.typeOf(dag::isList(node.op) ? node.list[index] : node.operands[index]);
  }
  Type data() const { return dataTypeOf(graph, node, node.list); }
  int bits() const { return data().bits; }
  bool isLegal(Type type) const { return target.isLegal(type); }
  Picks picks() const { return Picks::of(graph, node.c()); }

  bool lacksInstruction() const { return findVectorPattern(level(), graph, node, data()).pattern == nullptr; }
  bool lacksShuffle() const { return findShufflePattern(level(), picks()).pattern == nullptr; }
  bool has(Op op, Type type, int64_t immediate = 0) const {
    dag::Node other = node;
    other.op = op;
    other.type = type;
    other.immediate = immediate;
    return findVectorPattern(level(), graph, other, type).pattern != nullptr;
  }

  bool isMaskRegisterMove() const {
    const bool between =
        (result() == kI64 && operand() == kMaskRegister) || (result() == kMaskRegister && operand() == kI64);
    return between && isLegal(kMaskRegister);
  }
  bool isLowestLane() const {
    return node.immediate == 0 && result().bits >= 32 && operand() == registerOf(result(), kBlockBytes);
  }
  bool passesIllegalVector() const {
    for (const Ref argument : node.list) {
      if (graph.typeOf(argument).isVector() && !isLegal(graph.typeOf(argument))) return true;
    }
    return result().isVector() && !isLegal(result());
  }
  // The mask is an access's last operand.
  bool isInRegisters() const {
    const int count = dag::isList(node.op) ? static_cast<int>(node.list.size()) : dag::infoOf(node.op).operand_count;
    return isLegal(data()) && operand(count - 1) == machineMaskType(target, data());
  }
  bool hasPositiveDivisor() const {
    int64_t divisor = 0;
    return graph.isSmallConstant(node.b(), divisor) && divisor > 0;
  }
  bool hasScalarCount() const { return !operand(1).isVector(); }
  bool rotatesWholeBytes() const {
    return hasScalarCount() && graph.isConstant(node.b()) && graph[node.b()].immediate % 8 == 0;
  }
  bool hasRegisterLookup() const {
    const Layout table = target.layoutOf(operand());
    return table.count == 1 && has(LowOp::LookupLanes, table.part);
  }
};

#define WHEN(...)                                                                    \
  [](const Target& target, const dag::Graph& graph, const Operation& node) -> bool { \
    const Question q{target, graph, node};                                           \
    return __VA_ARGS__;                                                              \
  }
#define LACKING(...) WHEN((__VA_ARGS__) && q.lacksInstruction())

// clang-format off
constexpr OpSet kLaneByLane{
    Add, Sub, Mul, MulHighU, MulHighS, And, Or, Xor, Shl, Shr, Sar, Rotl, Rotr, Clz, Ctz, Popcount, ByteSwap, Abs, MinS,
    MaxS, MinU, MaxU, AddSatS, AddSatU, SubSatS, SubSatU, FAdd, FSub, FMul, FDiv, FNeg, FAbs, FMin, FMax, Fma, Sqrt, Floor,
    Ceil, FTrunc, Round, CopySign, LowOp::SumBytes};
constexpr OpSet kLaneMoves{Splat, BuildVector, InsertLane, Shuffle, Permute, Truncate};
constexpr OpSet kExtensions{ZeroExtend, SignExtend, AnyExtend};
constexpr OpSet kFloatConversions{SignedToFloat, UnsignedToFloat, FloatToSigned, FloatConvert, HalfToFloat, FloatToHalf};
constexpr OpSet kSaturations{FloatToSignedSat, FloatToUnsignedSat};
constexpr OpSet kQuotients{DivU, DivS, DivFloor};

constexpr Row kRows[] = {
    {"mask-logic",          {And, Or, Xor},            kVectors, maskLogic,          WHEN(q.result().isMask() && !q.isLegal(q.result()))},
    {"mask-as-bytes",       kLaneMoves,                kVectors, maskAsBytes,        WHEN(q.result().isMask())},
    {"mask-compare",        {Compare},                 kVectors, maskAsBytes,        WHEN(q.operand().isMask())},
    {"mask-lane",           {ExtractLane},             kVectors, maskAsBits,         WHEN(q.operand().isMask())},
    {"mask-access",         {Load, Store},             kVectors, maskAsBits,         WHEN(q.data().isMask())},
    {"mask-reduce",         {Reduce},                  kVectors, reduceMask,         WHEN(q.operand().isMask())},
    {"mask-extend",         kExtensions,               kVectors, extendMask,         WHEN(q.operand().isMask())},
    {"mask-bitcast",        {Bitcast},                 kVectors, bitcastMask,
                            WHEN((q.result().isMask() || q.operand().isMask()) && !q.isMaskRegisterMove())},
    {"first-lanes",         {FirstLanes},              kVectors, firstLanes},
    {"vector-compare",      {Compare},                 kVectors, compare},
    {"vector-select",       {Select},                  kVectors, vector::select},

    {"vector-bitcast",      {Bitcast},                 kVectors, bitcast,            WHEN(!q.isMaskRegisterMove())},
    {"splat",               {Splat},                   kVectors, splat,              WHEN(!q.isLegal(q.result()) || q.lacksInstruction())},
    {"build-vector",        {BuildVector},             kVectors, buildVector},
    {"extract-lane",        {ExtractLane},             kVectors, extractLane,        WHEN(!q.isLowestLane())},
    {"insert-lane",         {InsertLane},              kVectors, insertLane},
    {"reduce",              {Reduce},                  kVectors, reduce},
    {"sum-lanes",           {SumLanes},                kVectors, sumLanes},
    {"shuffle",             {Shuffle},                 kVectors, shuffle},
    {"permute-bytes",       {Permute},                 kVectors, permuteBytes,       WHEN(q.operand().byteCount() <= 16), from(2)},
    {"permute-in-register", {Permute},                 kVectors, permuteInRegister,  WHEN(q.hasRegisterLookup())},
    {"permute-halves",      {Permute},                 kVectors, permuteHalves,
                            WHEN(q.operand().byteCount() <= (q.level() == CpuLevel::V4 ? 256 : 64)), from(2)},
    {"permute-in-memory",   {Permute},                 kVectors, permuteInMemory},
    {"vector-call",         {Call, CallIf},            kVectors, callWithRegisters,  WHEN(q.passesIllegalVector())},

    {"vector-load",         {Load},                    kVectors, load,               WHEN(!q.isLegal(q.data()))},
    {"vector-store",        {Store},                   kVectors, store,              WHEN(!q.isLegal(q.data()))},
    {"masked-by-call",      {MaskedLoad, MaskedStore}, kVectors, maskedByCall,       LACKING(true)},
    {"masked-split",        {MaskedLoad, MaskedStore}, kVectors, splitMasked,        WHEN(!q.isInRegisters())},
    {"indexed-by-lane",     {Gather, Scatter},         kVectors, indexedByLane,
                            WHEN(q.operand(1).bits > q.bits() || q.lacksInstruction())},
    {"indexed-split",       {Gather, Scatter},         kVectors, splitIndexed,
                            WHEN(!q.isInRegisters() || q.operand(1).bits < q.bits())},

    {"vector-truncate",     {Truncate},                kVectors, vector::truncate},
    {"vector-extend",       kExtensions,               kVectors, convertDirectly},
    {"convert-directly",    kFloatConversions,         kVectors, convertDirectly,
                            WHEN(q.has(LowOp::ConvertLanes, q.result(), static_cast<int>(node.op)))},
    {"narrow-to-float",     {SignedToFloat, UnsignedToFloat}, kVectors, narrowToFloat, WHEN(q.operand().bits < 32)},
    {"unsigned-to-float",   {UnsignedToFloat},         kVectors, unsignedToFloat,    WHEN(q.operand().bits == 32)},
    {"long-to-double",      {SignedToFloat, UnsignedToFloat}, kVectors, longToDouble, WHEN(q.bits() == 64)},
    {"convert-by-lane",     kFloatConversions,         kVectors, scalarize},
    {"saturate-by-clamping", kSaturations,             kVectors, saturateByClamping,
                            WHEN(q.bits() < 32 || (q.bits() < q.operand().bits && node.op == FloatToSignedSat))},
    {"saturate-signed",     {FloatToSignedSat},        kVectors, saturateSigned},
    {"saturate-unsigned",   {FloatToUnsignedSat},      kVectors, saturateUnsigned},

    // Spare lanes may be zero, so a division is never split.
    {"vector-divide-by-constant", kQuotients,          kVectors, divideByConstant,   WHEN(q.hasPositiveDivisor())},
    {"divide-as-floats",    kQuotients,                kVectors, divideAsFloats,     WHEN(q.bits() <= 32)},
    {"divide-by-lane",      kQuotients,                kVectors, scalarize},
    {"vector-remainder",    {RemU, RemS, ModFloor},    kVectors, remainderFromQuotient},

    {"split",               kLaneByLane,               kVectors, split,              WHEN(!q.isLegal(q.result()))},
    {"vector-assertion",    {AssertRange},             kVectors, [](Lowering&, const Operation& node) { return node.a(); }},

    {"multiply-in-pairs",   {Mul, MulHighU},           kVectors, multiplyInPairs,    LACKING(q.bits() <= 32)},
    {"multiply-bytes-signed", {MulHighS},              kVectors, multiplyInPairs,    WHEN(q.bits() == 8)},
    {"multiply-from-halves", {Mul},                    kVectors, multiplyFromHalves, LACKING(true)},
    {"multiply-high-halves", {MulHighU},               kVectors, multiplyHighFromHalves, LACKING(true)},
    {"multiply-high-signed", {MulHighS},               kVectors, multiplyHighSigned, LACKING(true)},
    {"shift-bytes",         {Shl, Shr},                kVectors, shiftBytes,         LACKING(q.hasScalarCount())},
    {"shift-by-flipping",   {Sar},                     kVectors, shiftSignedByFlipping, LACKING(q.hasScalarCount() || q.bits() == 64)},
    {"shift-by-multiplying", {Shl},                    kVectors, shiftByMultiplying, LACKING(graph.isConstant(node.b()))},
    {"shift-by-lane",       {Shl, Shr},                kVectors, scalarize,          LACKING(q.bits() == 64)},
    {"shift-in-steps",      {Shl, Shr, Sar},           kVectors, shiftInSteps,       LACKING(true)},
    {"rotate-by-lane",      {Rotl, Rotr},              kVectors, rotateByLane,       LACKING(q.bits() >= 32), from(4)},
    {"rotate-bytes",        {Rotl, Rotr},              kVectors, rotateBytes,        LACKING(q.rotatesWholeBytes()), from(2)},
    {"rotate-by-shifts",    {Rotl, Rotr},              kVectors, rotateByShifts,     LACKING(true)},
    {"swap-bytes",          {ByteSwap},                kVectors, swapBytes},
    {"vector-abs",          {Abs},                     kVectors, absolute,           LACKING(true)},
    {"vector-min-max",      {MinS, MaxS, MinU, MaxU},  kVectors, minMax,             LACKING(true)},
    {"saturate-unsigned-sum", {AddSatU, SubSatU},      kVectors, saturateUnsignedSum, LACKING(true)},
    {"saturate-signed-sum", {AddSatS, SubSatS},        kVectors, saturateSignedSum,  LACKING(true)},
    {"count-by-bytes",      {Popcount},                kVectors, countByBytes,       WHEN(q.bits() > 8)},
    {"count-by-table",      {Popcount},                kVectors, countByTable,       nullptr, from(2)},
    {"count-by-folding",    {Popcount},                kVectors, countByFolding},
    {"vector-leading-zeros", {Clz},                    kVectors, leadingZeros,       LACKING(true)},
    {"vector-trailing-zeros", {Ctz},                   kVectors, trailingZeros},

    {"change-sign",         {FNeg, FAbs, CopySign},    kVectors, changeSign},
    {"vector-round",        {Floor, Ceil, FTrunc, Round}, kVectors, roundByAdding,   LACKING(true)},
    {"fuse-in-doubles",     {Fma},                     kVectors, fuseInDoubles,      LACKING(q.bits() == 32)},
    {"fuse-by-lane",        {Fma},                     kVectors, scalarize,          LACKING(true)},

    {"extend-by-interleaving", {LowOp::ConvertLanes},  kVectors, extendByInterleaving, LACKING(true)},
    {"pack-with-bias",      {LowOp::Pack},             kVectors, packWithBias,       LACKING(true)},
    {"equal-in-halves",     {LowOp::CompareLanes},     kVectors, equalInHalves,      LACKING(node.condition() == Condition::Equal)},
    {"greater-by-subtracting", {LowOp::CompareLanes},  kVectors, greaterBySubtracting, LACKING(node.condition() == Condition::GreaterS)},
    {"compare-by-identity", {LowOp::CompareLanes},     kVectors, compareByIdentity,  LACKING(true)},
    {"blend-with-logic",    {LowOp::Blend},            kVectors, blendWithLogic,     LACKING(true)},
    {"pick-and-blend",      {LowOp::PickBytes},        kVectors, pickAndBlend,       WHEN(!q.picks().hasOneSource() && q.lacksShuffle())},
    {"pick-across-blocks",  {LowOp::PickBytes},        kVectors, pickAcrossBlocks,
                            WHEN(q.result().byteCount() == 32 && q.lacksShuffle())},
    {"pick-from-words",     {LowOp::PickBytes},        kVectors, pickFromWords,      WHEN(!q.picks().movesWhole(2) && q.lacksShuffle())},
    {"pick-words-in-halves", {LowOp::PickBytes},       kVectors, pickWordsInHalves,  WHEN(q.lacksShuffle()), below(2)},
};
// clang-format on

Layout layoutFor(const Target& target, Type type) {
  constexpr int kRegisterBytes[] = {0, 16, 16, 32, 64};
  return layoutIn(type, kRegisterBytes[target.level()], target.level() == static_cast<int>(CpuLevel::V4));
}

}  // namespace

VectorRules vectorRules() { return {kRows, layoutFor, conform}; }

}  // namespace limb::isel
