#include "jit/record/numeric/invariant_loads.h"

#include <algorithm>

#include "jit/record/numeric/steps.h"
#include "jit/record/recorder.h"

namespace limb::jit {
namespace {

using dag::Op;
using vm::numeric::Primitive;
using vm::numeric::Step;

// Beyond these, hoisted elements would be spilled, and a reload costs as much as the load that it replaces.
size_t spareRegisters(const Recorder& recorder) {
  return recorder.options.level() == isel::CpuLevel::V4 ? kSpareVectorRegistersAtV4 : kSpareVectorRegisters;
}

// New cdata is apart from everything, and the graph knows that.
bool isInArray(const Recorder& recorder, const Step& step) {
  using vm::numeric::Region;
  const auto region = static_cast<Region>(step.immediate);
  const dag::Node& address = recorder.graph[step.operands[0].node];
  const bool is_new = address.op == Op::Add && recorder.graph[address.operands[0]].op == Op::Allocate;
  return region == Region::Elements || (region == Region::Foreign && !is_new);
}

bool looksInvariant(const Recorder& recorder, Ref ref, int depth = 0) {
  const dag::Node& node = recorder.graph[ref];
  if (node.op == Op::Const || ref == recorder.anchor()) return true;
  if (node.op == Op::Carried || depth == kDeepestInvariantAddress) return false;
  if (node.op == Op::Load && node.operands[0] == recorder.anchor()) {
    const int index = recorder.slotAtOffset(node.offset()) - recorder.ownLoop().base;
    const RegisterSet& assigned = recorder.ownLoop().loop->assigned;
    return index < 0 || (index < std::ssize(assigned) && !assigned[index]);
  }
  if (node.op == Op::Load ? node.alias == memory::kBytes.alias : !dag::isPure(node.op)) return false;
  return std::ranges::all_of(recorder.graph.operandsOf(ref), [&](Ref operand) {
    return operand == kNoRef || looksInvariant(recorder, operand, depth + 1);
  });
}

}  // namespace

void InvariantLoads::clear() {
  spans_.clear();
  loads_ = guards_ = 0;
}

Ref InvariantLoads::emit(Recorder& recorder, const Step& step) {
  if (recorder.ownLoop().loop == nullptr) return emitStep(recorder.builder, step);
  if (step.primitive == Primitive::Load) return emitLoad(recorder, step);
  const bool is_store =
      (step.primitive == Primitive::Store || step.primitive == Primitive::MaskedStore) && isInArray(recorder, step);
  return emitStep(recorder.builder, step, is_store && guardStore(recorder, step) ? dag::kDisjoint : 0);
}

Ref InvariantLoads::emitLoad(Recorder& recorder, const Step& step) {
  const vm::numeric::Term& address = step.operands[0];
  const bool is_noted = isInArray(recorder, step) && guards_ == 0 && loads_ < spareRegisters(recorder) &&
                        looksInvariant(recorder, address.node);
  const Ref first_new = recorder.graph.size();
  const Ref result = emitStep(recorder.builder, step, is_noted ? dag::kDisjoint : 0);
  for (Ref ref = first_new; is_noted && ref < recorder.graph.size(); ++ref) {
    const dag::Node& load = recorder.graph[ref];
    if (load.op != Op::Load) continue;
    note({load.operands[0], address.words[0] - load.offset(), load.offset(), load.offset() + load.type.byteCount()});
  }
  return result;
}

void InvariantLoads::note(const Span& added) {
  ++loads_;
  const auto span = std::ranges::find(spans_, added.base, &Span::base);
  if (span == spans_.end()) {
    spans_.push_back(added);
  } else {
    span->begin = std::min(span->begin, added.begin);
    span->end = std::max(span->end, added.end);
  }
}

// Two ranges overlap when the last byte of one is past the start of the other by less than both their lengths, less
// one.
bool InvariantLoads::guardStore(Recorder& recorder, const Step& step) {
  if (spans_.empty() || (guards_ + spans_.size()) * kLoadsPerGuard > loads_ || recorder.isWidened(ExitKind::Guess))
    return false;
  const vm::numeric::Term& address = step.operands[0];
  const int64_t last = step.operands[1].format.byteCount() - 1;
  const auto is_hit = [&](const Span& span) {
    return address.words[0] - span.seen + (last - span.begin) < static_cast<uint64_t>(span.end - span.begin + last);
  };
  if (std::ranges::any_of(spans_, is_hit)) return false;
  for (const Span& span : spans_) {
    const Ref start = recorder.add(span.base, span.begin - last);
    const Ref distance = recorder.builder.binary(Op::Sub, address.node, start);
    recorder.guess(recorder.compare(dag::Condition::GreaterEqualU, distance, span.end - span.begin + last));
  }
  guards_ += spans_.size();
  return true;
}

}  // namespace limb::jit
