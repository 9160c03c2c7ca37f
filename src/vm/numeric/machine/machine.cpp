// Keeps the machine's terms, and passes each step to the evaluator and the tracer.
#include "vm/numeric/machine/machine.h"

#include <cstdlib>
#include <cstring>

#include "vm/numeric/machine/evaluate.h"

namespace limb::vm::numeric {

inline Word* Machine::allocate(Format format) {
  const size_t count = format.wordCount();
  Word* words = &scratch_[used_];
  used_ += count;
  // It depends on the operation's code alone, never on a script's data.
  if (used_ + kClearedWords >= scratch_.size()) std::abort();
  std::memset(words, 0, kClearedWords * sizeof(Word));
  if (count > kClearedWords) std::memset(words, 0, count * sizeof(Word));
  return words;
}

inline Term Machine::finishConstant(Format format, const Word* words) {
  return {this, words, format, tracer_ != nullptr ? tracer_->constant(format, words) : 0};
}

inline Term Machine::splatConstant(Format format, Word lane) {
  Word* words = allocate(format);
  if (format.isVector()) {
    splatLane(words, format, lane);
  } else {
    words[0] = lane & support::lowMask(format.bits);
  }
  return finishConstant(format, words);
}

Term Machine::anyConstant(Format format, int64_t value) {
  if (format.isFloat()) return constant(format, static_cast<double>(value));
  if (format.bits <= 64) return splatConstant(format, value);
  Word* words = allocate(format);
  words[0] = value;
  support::signExtend(words, 64, format.wordCount());
  support::zeroExtend(words, format.bits, format.wordCount());
  return finishConstant(format, words);
}

Term Machine::constant(Format format, double value) { return splatConstant(format, encodeFloat(format, value)); }

Term Machine::input(Format format, const Word* words, uint32_t node) {
  Word* copy = allocate(format);
  support::copy(copy, words, format.wordCount());
  support::zeroExtend(copy, format.totalBits(), format.wordCount());
  return {this, copy, format, node};
}

Term Machine::constantWords(Format format, const Word* words) {
  return finishConstant(format, input(format, words, 0).words);
}

Term Machine::minimum(Format integer) {
  if (!integer.isSigned()) return constant(integer, 0);
  const Word sign = Word{1} << (integer.bits - 1) % 64;
  if (integer.bits <= 64) return splatConstant(integer, sign);
  Word* words = allocate(integer);
  words[integer.wordCount() - 1] = sign;
  return finishConstant(integer, words);
}

Term Machine::maximum(Format integer) {
  if (integer.bits <= 64) return splatConstant(integer, support::lowMask(integer.magnitudeBits()));
  Word* words = allocate(integer);
  support::fill(words, ~Word{0}, integer.wordCount());
  support::zeroExtend(words, integer.magnitudeBits(), integer.wordCount());
  return finishConstant(integer, words);
}

Term Machine::apply(const Step& step) {
  Word* words = allocate(step.format);
  if (tracer_ == nullptr || step.primitive < Primitive::Store) {
    evaluate(step, words);
  } else if (step.format != kNothing && step.primitive != Primitive::CallHost) {
    evaluate({Primitive::AtomicLoad, step.format, step.operands, 0}, words);  // an atomic step gives the old value
  }
  if (tracer_ == nullptr) return {this, words, step.format, 0};
  const bool is_immutable =
      step.primitive == Primitive::Load && static_cast<Region>(step.immediate) == Region::Immutable;
  if (is_immutable && isConstant(step.operands[0])) return finishConstant(step.format, words);
  return {this, words, step.format, tracer_->emit(step)};
}

int64_t Machine::fix(const Term& integer) {
  if (!isConstant(integer)) branch(apply(Primitive::Equal, kBoolean, {integer, constantWords(kInt64, integer.words)}));
  return static_cast<int64_t>(integer.words[0]);
}

Term Machine::variable(const Term& initial) {
  Term term{this, allocate(initial.format), initial.format, 0};
  assign(term, initial);
  return term;
}

void Machine::assign(Term& variable, const Term& value) {
  support::copy(const_cast<Word*>(variable.words), value.words, value.format.wordCount());
  variable.node = value.node;
}

}  // namespace limb::vm::numeric
