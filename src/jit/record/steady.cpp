// Locals that a script sets once and then uses as constants in its loops, such as a modulus.
//
// An upvalue of that kind is a constant already. In the function that declares it, it is in a register, so its value is
// guessed where a constant is worth much: as a divisor, or as a wide integer, whose zero words then fold away.
#include "jit/record/instructions.h"

namespace limb::jit {
namespace {

constexpr int kFarthestLiteral = 256;  // instructions before the loop

bool isSetByLiteral(const Flow& flow, int index, int before) {
  for (int pc = before - 1; pc >= std::max(before - kFarthestLiteral, 0); --pc) {
    const RegisterRange written = writtenBy(flow.at(pc));
    if (index >= written.first && index < written.end)
      return flow.at(pc).opcode() == Opcode::LoadI || flow.at(pc).opcode() == Opcode::LoadK;
  }
  return false;
}

// A main chunk mostly runs once, so what none of its loops assigns stays as it is.
bool isSteady(Recorder& recorder, int index) {
  const Loop* loop = recorder.flow().outermostLoopAround(recorder.pc);
  if (loop == nullptr || loop->assigned[index] || recorder.isShared(recorder.slotOf(index))) return false;
  return recorder.prototype()->first_line == 0 || isSetByLiteral(recorder.flow(), index, loop->header);
}

}  // namespace

void guessSteadyValue(Recorder& recorder, int index, bool is_divisor) {
  const int slot = recorder.slotOf(index);
  const Tag tag = recorder.observed(slot).tag;
  if (tag != Tag::WideInteger && (tag != Tag::Integer || !is_divisor)) return;
  if (recorder.isWidened(ExitKind::Guess) || recorder.isWidened(ExitKind::Type) || !isSteady(recorder, index)) return;
  const Operand value = recorder.readTyped(slot);
  if (value.payload != kNoRef) recorder.identify(value, ExitKind::Guess);
}

}  // namespace limb::jit
