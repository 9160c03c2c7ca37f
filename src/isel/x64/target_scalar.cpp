// What x86-64 lacks for scalars, and the action that makes up for each. These live nodes are left, and have patterns:
//
//   types      i1, i8, i16, i32, i64, f32, f64
//   any type   Const, Undefined, Param, Carried, AssertRange (no code), the extensions
//   not i1     Load, Store, Select, Compare, the result of Truncate or of a Call. Arguments have 32 or 64 bits.
//   integers   And, Or, Xor
//   i8 to i64  Add, Sub, AtomicLoad, CompareExchange, AtomicUpdate with Exchange or Add
//   i32, i64   Mul, Shl, Shr, Sar, Rotl, Rotr, ByteSwap, DivU, RemU; DivS and RemS that cannot see minimum / -1;
//              Popcount from level 2; Clz and Ctz from level 3; Bitcast, SignedToFloat, FloatToSigned
//   i64        MulHighU, MulHighS, AddOverflowS, SubOverflowS, MulOverflowS, MulOverflowU, AddCarry, CarryOut,
//              SubBorrow, BorrowOut, FunnelLeft, FunnelRight, DivideLong, RemainderLong, HighestBit, UpperResult,
//              Context, Scratch, Allocate, Intrinsic
//   f32, f64   FAdd, FSub, FMul, FDiv, FNeg, FAbs, FMin, FMax, Sqrt, FloatConvert; Floor, Ceil, FTrunc and Round from
//              level 2; Fma from level 3
//   no value   Fence, Prefetch, CallIf, guards, snapshots and the ends of a trace
#include "isel/common/target.h"
#include "isel/x64/target_tables.h"
#include "legalize/actions.h"

namespace limb::isel {
namespace {

using namespace legalize;
using enum dag::Op;

constexpr OpSet kDivisions{DivU, RemU, DivS, RemS, DivFloor, ModFloor};
constexpr OpSet kShiftsAndRotations{Shl, Shr, Sar, Rotl, Rotr};
constexpr TypeSet kBelow32 = kBools | kNarrow;
constexpr TypeSet kNot64 = kIntegers & ~kInt64;

bool endsWithinLimb(const Target& target, const dag::Graph& graph, const Operation& operation) {
  return !fillsLimbs(target, graph, operation);
}

// clang-format off
constexpr Row kRows[] = {
  // name                 operations                                    types              action, condition, levels
  {"min-max",             {MinS, MaxS, MinU, MaxU},                     kIntegers,         selectMinMax},
  {"absolute",            {Abs},                                        kIntegers,         absoluteBySign},
  {"saturate",            {AddSatS, AddSatU, SubSatS, SubSatU},         kIntegers,         saturateByOverflow},
  {"overflow-signed",     {AddOverflowS, SubOverflowS},                 kNot64,            overflowBySigns},
  {"overflow-carry",      {AddOverflowU},                               kWide,             carryOfChain, fillsLimbs},
  {"overflow-unsigned",   {AddOverflowU},                               kIntegers,         overflowByComparing},
  {"overflow-product",    {MulOverflowS, MulOverflowU},                 kNot64,            promoteProductOverflow},
  {"high-product",        {MulHighS, MulHighU},                         kNot64,            promoteHighProduct},
  {"rotate",              {Rotl, Rotr},                                 kSmall | kWide,    rotateByShifts, endsWithinLimb},
  {"swap-limbs",          {ByteSwap},                                   kWide,             reverseLimbs, fillsLimbs},
  {"swap-wider",          {ByteSwap},                                   kSmall | kWide,    swapBytesOfWider},

  {"promote-bool",        {Add, Sub},                                   kBools,            promoteAnyExtended},
  {"promote-any",         {Mul, Shl},                                   kBelow32,          promoteAnyExtended},
  {"promote-shr",         {Shr},                                        kBelow32,          promoteZeroExtended},
  {"promote-sar",         {Sar},                                        kBelow32,          promoteSignExtended},
  {"promote-unsigned",    {DivU, RemU},                                 kSmall,            promoteZeroExtended},
  {"promote-signed",      {DivS, RemS, DivFloor, ModFloor},             kSmall,            promoteSignExtended},
  {"promote-compare",     {Compare},                                    kBools,            promoteComparison},
  {"truncate-bool",       {Truncate},                                   kBools,            truncateToBool, givesBool},
  {"select-bool",         {Select},                                     kBools,            selectBools},

  {"resize",              {Truncate, ZeroExtend, SignExtend, AnyExtend}, kInParts,         resizeLimbs},
  {"each-limb",           {And, Or, Xor, Select},                       kInParts,          eachLimb},
  {"chain",               {Add, Sub},                                   kInParts,          carryChain},
  {"product",             {Mul},                                        kInParts,          multiplyLimbs},
  {"compare",             {Compare},                                    kInParts,          compareLimbs},
  {"assert",              {AssertRange},                                kInParts,          assertLimbs},
  {"shift-constant",      kShiftsAndRotations,                          kInParts,          shiftByConstant, hasConstantCount},
  {"shift-select",        kShiftsAndRotations,                          kInParts,          shiftBySelecting, hasFewLimbs},
  {"shift-memory",        kShiftsAndRotations,                          kWide,             shiftThroughMemory},

  {"count",               {Clz, Ctz, Popcount},                         kSmall | kWide,    countLimbs},
  {"count-zeros-32",      {Clz, Ctz},                                   kInt32,            countLimbs, nullptr, below(3)},
  {"count-ones-32",       {Popcount},                                   kInt32,            countLimbs, nullptr, below(2)},
  {"count-zeros",         {Clz, Ctz},                                   kInt64,            countZerosByHighestBit, nullptr, below(3)},
  {"count-ones",          {Popcount},                                   kInt64,            countOnesInParallel, nullptr, below(2)},

  {"remainder-folded",    {RemU},                                       kWide,             remainderByFolding, hasFoldingModulus},
  {"divide-constant",     kDivisions,                                   kInt32Or64 | kWide, divideByConstant, hasConstantDivisor},
  {"divide-signed",       {DivS, RemS},                                 kInt32Or64,        divideWithoutTrap, mayTrap},
  {"divide-floor",        {DivFloor, ModFloor},                         kInt32Or64,        floorByAdjusting},
  {"divide-wide",         kDivisions,                                   kWide,             divideLimbs},

  {"round",               {Floor, Ceil, FTrunc, Round},                 kFloats,           roundByAdding, nullptr, below(2)},
  {"fma",                 {Fma},                                        kFloats,           callFma, nullptr, below(3)},
  {"copy-sign",           {CopySign},                                   kFloats,           copySignByBits},
  {"from-half",           {HalfToFloat},                                kFloats,           halfToFloatByBits},
  {"to-half",             {FloatToHalf},                                kFloats | kNarrow, floatToHalfByBits},
  {"from-signed",         {SignedToFloat},                              kSmall | kWide,    integerToFloat},
  {"from-unsigned",       {UnsignedToFloat},                            kIntegers,         integerToFloat},
  {"to-wide",             {FloatToSigned, FloatToSignedSat, FloatToUnsignedSat}, kWide,    floatToLimbs},
  {"to-narrow",           {FloatToSigned},                              kSmall,            floatToNarrowInteger},
  {"to-saturated",        {FloatToSignedSat, FloatToUnsignedSat},       kIntegers,         saturateFloat},

  {"load",                {Load},                                       kBools | kInParts, loadPieces},
  {"store",               {Store},                                      kBools | kInParts, storePieces},
  {"copy",                {CopyMemory},                                 kInt64,            copyMemory},
  {"fill",                {FillMemory},                                 kIntegers | kFloats | kVectors, fillMemory},
  {"atomic-wide",         {AtomicLoad, AtomicUpdate, CompareExchange},  kWide,             callAtomic},
  {"atomic-loop",         {AtomicUpdate},                               kNarrow | kInt32Or64, callAtomic, needsExchangeLoop},
  {"call",                {Call, CallIf},                               kSmall | kWide,    splitCall, hasIllegalSignature},
};
// clang-format on

template <CpuLevel level>
const Target& targetAt() {
  static const Target target(static_cast<int>(level), level >= CpuLevel::V3, kRows, vectorRules());
  return target;
}

}  // namespace

std::span<const Row> scalarRows() { return kRows; }

const Target& targetFor(CpuLevel level) {
  constexpr const Target& (*kTargets[])() = {targetAt<CpuLevel::V1>, targetAt<CpuLevel::V2>, targetAt<CpuLevel::V3>,
                                             targetAt<CpuLevel::V4>};
  return kTargets[static_cast<int>(level) - 1]();
}

}  // namespace limb::isel
