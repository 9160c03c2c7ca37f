// The commonest steps as plain loops over C++'s own number types. Most of an operation is index arithmetic of this
// kind.
#include <type_traits>

#include "vm/numeric/machine/evaluate.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

template <typename Lane, typename Function>
bool forEachLane(const Step& step, Word* result, Function function) {
  const auto* a = reinterpret_cast<const Lane*>(step.operands[0].words);
  const auto* b = reinterpret_cast<const Lane*>(step.operands[1].words);
  for (int index = 0; index < step.operands[0].format.laneCount(); ++index) {
    const auto lane = function(a[index], b[index]);
    if constexpr (std::is_same_v<decltype(lane), const bool>) {
      *result |= Word{lane} << index;
    } else {
      reinterpret_cast<Lane*>(result)[index] = static_cast<Lane>(lane);
    }
  }
  return true;
}

template <typename Lane>
bool evaluateAs(const Step& step, Word* result) {
  using Wrapping = std::conditional_t<std::is_integral_v<Lane>, Word, Lane>;
  const auto each = [&](auto function) { return forEachLane<Lane>(step, result, function); };
  switch (step.primitive) {
    case Add: return each([](Wrapping a, Wrapping b) { return a + b; });
    case Subtract: return each([](Wrapping a, Wrapping b) { return a - b; });
    case Multiply: return each([](Wrapping a, Wrapping b) { return a * b; });
    case Min: return each([](Lane a, Lane b) { return b < a ? b : a; });
    case Max: return each([](Lane a, Lane b) { return a < b ? b : a; });
    case Equal: return each([](Lane a, Lane b) { return a == b; });
    case Less: return each([](Lane a, Lane b) { return a < b; });
    case Greater: return each([](Lane a, Lane b) { return a > b; });
    default: return false;
  }
}

using Evaluator = bool (*)(const Step&, Word*);

// By NumberKind, and from 8 bits to 64.
constexpr Evaluator kEvaluators[][4] = {
    {evaluateAs<uint8_t>, evaluateAs<uint16_t>, evaluateAs<uint32_t>, evaluateAs<uint64_t>},
    {evaluateAs<int8_t>, evaluateAs<int16_t>, evaluateAs<int32_t>, evaluateAs<int64_t>},
    {nullptr, nullptr, evaluateAs<float>, evaluateAs<double>},
};

}  // namespace

bool evaluateDirectly(const Step& step, Word* result) {
  const Format format = step.operands[0].format;
  if (step.operands.size() != 2 || step.operands[1].format.lanes != format.lanes) return false;
  if (step.primitive >= And && step.primitive <= Xor) {
    for (int index = 0; index < format.wordCount(); ++index) {
      const Word a = step.operands[0].words[index];
      const Word b = step.operands[1].words[index];
      result[index] = step.primitive == And ? a & b : step.primitive == Or ? a | b : a ^ b;
    }
    return true;
  }
  if (format.bits < 8 || (format.bits & (format.bits - 1)) != 0) return false;
  const Evaluator evaluator = kEvaluators[static_cast<int>(format.kind)][__builtin_ctz(format.bits / 8)];
  return evaluator != nullptr && evaluator(step, result);
}

}  // namespace limb::vm::numeric
