// The shuffles that are one instruction. Each pattern views the bytes as elements of its own size, and solves for the
// immediate that moves them as wanted.
#include "isel/x64/vector_patterns.h"

namespace limb::isel {
namespace {

using legalize::vector::kAnyByte;
using legalize::vector::kBlockBytes;
using legalize::vector::Picks;

constexpr int kMismatch = ShufflePattern::kMismatch;
constexpr int kNoImmediate = ShufflePattern::kNoImmediate;

// Whether each element may be the one that the function gives.
template <typename Function>
bool fits(const Elements& elements, Function source_of) {
  for (int index = 0; index < elements.count; ++index) {
    if (elements.from[index] == kAnyByte) continue;
    const int source = source_of(index);
    const bool same_in_first = elements.one_source && elements.from[index] + elements.count == source;
    if (elements.from[index] != source && !same_in_first) return false;
  }
  return true;
}

// Two bits for each of four elements.
int selectors(const Elements& elements, int first) {
  int immediate = 0;
  for (int index = 0; index < 4; ++index) immediate |= (elements.from[first + index] & 3) << 2 * index;
  return immediate;
}

int anyOrder(const Elements&) { return kNoImmediate; }
int anyOfFour(const Elements& elements) { return selectors(elements, 0); }

int broadcast(const Elements& elements) {
  return fits(elements, [](int) { return 0; }) ? kNoImmediate : kMismatch;
}

template <int kHalf>
int withinHalf(const Elements& elements) {
  const auto source = [&](int index) { return index / 4 == kHalf ? kHalf * 4 + (elements.from[index] & 3) : index; };
  return fits(elements, source) ? selectors(elements, kHalf * 4) : kMismatch;
}

template <int kHalf>
int interleave(const Elements& elements) {
  const auto source = [&](int index) { return index % 2 * elements.count + kHalf * elements.count / 2 + index / 2; };
  return fits(elements, source) ? kNoImmediate : kMismatch;
}

int twoFromEach(const Elements& elements) {
  const auto source = [&](int index) { return index / 2 * 4 + (elements.from[index] & 3); };
  return fits(elements, source) ? selectors(elements, 0) : kMismatch;
}

int blend(const Elements& elements) {
  int immediate = 0;
  for (int index = 0; index < elements.count; ++index)
    immediate |= int{elements.from[index] >= elements.count} << index;
  const auto source = [&](int index) { return index + (immediate >> index & 1) * elements.count; };
  return fits(elements, source) ? immediate : kMismatch;
}

// How far down the first wanted element moves.
int distanceOf(const Elements& elements) {
  int index = 0;
  while (index + 1 < elements.count && elements.from[index] == kAnyByte) ++index;
  return elements.from[index] - index;
}

template <int kDirection>
int slide(const Elements& elements) {
  const int distance = distanceOf(elements);
  const auto source = [&](int index) { return index + distance < elements.count ? index + distance : kAnyByte; };
  return distance * kDirection > 0 && fits(elements, source) ? distance * kDirection : kMismatch;
}

// A window on the second source followed by the first.
int window(const Elements& elements) {
  const int distance = distanceOf(elements) & (elements.count - 1);
  return fits(elements, [&](int index) { return (index + distance) ^ elements.count; }) ? distance : kMismatch;
}

int insertUpper(const Elements& elements) {
  return fits(elements, [](int index) { return 2 * index; }) ? 1 : kMismatch;
}
int anyTwoBlocks(const Elements& elements) { return (elements.from[0] & 3) | (elements.from[1] & 3) << 4; }

using enum Inst;
using enum CpuLevel;
using enum ShufflePattern::Operands;
constexpr uint8_t kAny = 16 | 32 | 64;
constexpr uint8_t kVex = Instruction::kBasicRegisters;

// The cheapest come first.
// clang-format off
constexpr ShufflePattern kPatterns[] = {
    // instruction  level sizes   element blocks  operands         immediate
    {Blendps,       V2, 16 | 32,  4,      false,  kTwo,            blend, kVex},
    {Pshufd,        V1, kAny,     4,      true,   kOne,            anyOfFour},
    {Pshuflw,       V1, kAny,     2,      true,   kOne,            withinHalf<0>},
    {Pshufhw,       V1, kAny,     2,      true,   kOne,            withinHalf<1>},
    {Psrldq,        V1, kAny,     1,      true,   kOne,            slide<1>},
    {Pslldq,        V1, kAny,     1,      true,   kOne,            slide<-1>},
    {Punpcklqdq,    V1, kAny,     8,      true,   kTwo,            interleave<0>},
    {Punpckhqdq,    V1, kAny,     8,      true,   kTwo,            interleave<1>},
    {Punpckldq,     V1, kAny,     4,      true,   kTwo,            interleave<0>},
    {Punpckhdq,     V1, kAny,     4,      true,   kTwo,            interleave<1>},
    {Punpcklwd,     V1, kAny,     2,      true,   kTwo,            interleave<0>},
    {Punpckhwd,     V1, kAny,     2,      true,   kTwo,            interleave<1>},
    {Punpcklbw,     V1, kAny,     1,      true,   kTwo,            interleave<0>},
    {Punpckhbw,     V1, kAny,     1,      true,   kTwo,            interleave<1>},
    {Shufps,        V1, kAny,     4,      true,   kTwo,            twoFromEach},
    {Pblendw,       V2, 16 | 32,  2,      true,   kTwo,            blend, kVex},
    {Palignr,       V2, kAny,     1,      true,   kTwo,            window},
    {Vpbroadcastq,  V3, 32 | 64,  8,      false,  kLowBlock,       broadcast},
    {Vpbroadcastd,  V3, 32 | 64,  4,      false,  kLowBlock,       broadcast},
    {Vpbroadcastw,  V3, kAny,     2,      false,  kLowBlock,       broadcast},
    {Vpbroadcastb,  V3, kAny,     1,      false,  kLowBlock,       broadcast},
    {Pshufb,        V2, kAny,     1,      false,  kControlLast,    anyOrder},
    {Vinserti128,   V3, 32,       16,     false,  kInsertBlock,    insertUpper, kVex},
    {Vpermq,        V3, 32,       8,      false,  kOne,            anyOfFour},
    {Vperm2i128,    V3, 32,       16,     false,  kTwo,            anyTwoBlocks, kVex},
    {Vshufi64x2,    V4, 64,       16,     false,  kTwo,            twoFromEach},
    {Vpermd,        V3, 32 | 64,  4,      false,  kControlFirst,   anyOrder},
    {Vpermw,        V4, 32 | 64,  2,      false,  kControlFirst,   anyOrder},
    {Vpermi2d,      V4, kAny,     4,      false,  kControlThenTwo, anyOrder},
    {Vpermi2w,      V4, kAny,     2,      false,  kControlThenTwo, anyOrder},
};
// clang-format on

// Gives false if the pattern does the same in each block and the picks do not.
bool viewAsElements(const Picks& picks, const ShufflePattern& pattern, Elements& elements) {
  const int total = picks.size / pattern.element_bytes;
  const int count = pattern.each_block ? kBlockBytes / pattern.element_bytes : total;
  elements.count = count;
  for (int index = 0; index < count; ++index) elements.from[index] = kAnyByte;
  for (int index = 0; index < total; ++index) {
    const int source = picks.sourceOf(index, pattern.element_bytes);
    if (source == kAnyByte) continue;
    const int local = (source & (count - 1)) + (source < total ? 0 : count);
    int8_t& slot = elements.from[index & (count - 1)];
    if (slot != kAnyByte && slot != local) return false;
    slot = static_cast<int8_t>(local);
  }
  return true;
}

}  // namespace

ShuffleChoice findShufflePattern(CpuLevel level, const Picks& picks) {
  int largest = kBlockBytes;
  while (largest > 1 && !picks.movesWhole(largest)) largest /= 2;
  const bool in_blocks =
      picks.all([&](int byte, int source) { return ((byte ^ source) & (picks.size - kBlockBytes)) == 0; });
  Elements elements;
  elements.one_source = picks.hasOneSource();
  for (const ShufflePattern& pattern : kPatterns) {
    const bool takes_two =
        pattern.operands == kTwo || pattern.operands == kInsertBlock || pattern.operands == kControlThenTwo;
    if (pattern.level > level || (pattern.sizes & picks.size) == 0 || pattern.element_bytes > largest) continue;
    if (!in_blocks && (pattern.each_block || pattern.operands == kControlLast)) continue;
    if ((!takes_two && !elements.one_source) || !viewAsElements(picks, pattern, elements)) continue;
    if (const int immediate = pattern.solve(elements); immediate != kMismatch) return {&pattern, false, immediate};
    if (elements.one_source) continue;
    for (int8_t& source : std::span(elements.from, elements.count)) {
      if (source != kAnyByte) source = static_cast<int8_t>(source ^ elements.count);
    }
    if (const int immediate = pattern.solve(elements); immediate != kMismatch) return {&pattern, true, immediate};
  }
  return {};
}

std::span<const ShufflePattern> shufflePatterns() { return kPatterns; }

}  // namespace limb::isel
