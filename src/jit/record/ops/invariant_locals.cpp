// Locals that a script sets once and then uses as constants in its loops, such as a size or a modulus.
//
// An upvalue of that kind is a constant already. In the function that declares it, it is in a register, so its value is
// guessed: always for an integer literal, and else where a constant is worth much, as a divisor or a wide integer is.
#include "jit/record/ops/instructions.h"

namespace limb::jit {

void guessInvariant(Recorder& recorder, int index, bool is_divisor) {
  const int slot = recorder.slotOf(index);
  const Tag tag = recorder.observed(slot).tag;
  if (tag != Tag::Integer && tag != Tag::WideInteger) return;
  const Loop* loop = recorder.flow().outermostLoopAround(recorder.pc());
  if (loop == nullptr || loop->assigned[index] || recorder.isShared(slot)) return;
  if (!loop->literals[index] && !is_divisor && tag != Tag::WideInteger) return;
  if (recorder.isWidened(ExitKind::Guess) || recorder.isWidened(ExitKind::Type)) return;
  const TraceValue value = recorder.readTyped(slot);
  if (value.payload != kNoRef) recorder.identify(value, ExitKind::Guess);
}

}  // namespace limb::jit
