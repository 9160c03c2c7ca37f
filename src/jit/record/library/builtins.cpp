// Calls of library functions that need no frame: by a rule, or else through the function's fast form.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/call.h"

namespace limb::jit {

using dag::Condition;

namespace {

constexpr int kMostFastArguments = kScratchCount - vm::kMaxFastResults - 1;

// By vm::FastEffects.
constexpr dag::AliasSet kEverythingButStacks =
    memory::kTables | memory::setOf(memory::kBytes, memory::kUserdata, memory::kLibrary);
constexpr dag::CallEffects kFastEffects[] = {
    {0, 0},
    {kEverythingButStacks, 0},
    {kEverythingButStacks, memory::setOf(memory::kLibrary)},
    {kEverythingButStacks, memory::setOf(memory::kBytes)},
    {kEverythingButStacks, kEverythingButStacks},
};

BuiltinRule findRule(const vm::Builtin* builtin, bool types_vary) {
  if (const BuiltinRule rule = findNativeRule(builtin)) return types_vary ? nullptr : rule;
  if (builtin->intrinsic == Intrinsic::None) return nullptr;
  for (const std::span<const IntrinsicRule> rules : {baseRules(), mathRules(), stringRules(), tableRules()}) {
    const auto found = std::ranges::find(rules, builtin->intrinsic, &IntrinsicRule::intrinsic);
    if (found != rules.end()) return types_vary && !found->takes_any_type ? nullptr : found->rule;
  }
  return nullptr;
}

}  // namespace

Ref integerArgument(BuiltinCall& call, int index) {
  return call.seen(index).isNumber() ? exactInteger(call.recorder, call.typed(index)) : kNoRef;
}

const vm::Builtin* pinBuiltin(Recorder& recorder, TraceValue& callee) {
  if (callee.is(Tag::Builtin)) {
    callee = recorder.identify(callee, ExitKind::Callee);
    return callee.seen.builtin;
  }
  if (!callee.is(Tag::CClosure)) return nullptr;
  const vm::Builtin* builtin = callee.seen.c_closure->builtin;
  if (recorder.isConstant(callee)) return builtin;
  const Ref actual =
      recorder.builder.load(dag::kI64, callee.payload, offsetof(vm::CClosure, builtin), memory::kConstant);
  recorder.guard(recorder.builder.compare(Condition::Equal, actual, recorder.builder.address(builtin)),
                 ExitKind::Callee);
  return builtin;
}

bool recordByRule(BuiltinCall& call) {
  const BuiltinRule rule = findRule(call.builtin, call.recorder.isWidened(ExitKind::Type));
  if (rule != nullptr && rule(call.recorder, call)) return true;
  call.results.clear();
  return false;
}

bool callByRule(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments,
                TraceValue& result) {
  BuiltinCall call{recorder, nullptr, handler, arguments, 1, {}};
  call.builtin = pinBuiltin(recorder, call.callee);
  if (call.builtin == nullptr || !recordByRule(call)) return false;
  result = call.results.empty() ? TraceValue::nil() : call.results[0];
  return true;
}

bool recordFastCall(BuiltinCall& call, int result_slot) {
  Recorder& recorder = call.recorder;
  if (call.builtin->fast == nullptr || call.count() > kMostFastArguments || recorder.isWidened(ExitKind::Declined))
    return false;
  const bool is_open = call.wanted == vm::kAllResults;
  recorder.toScratch(vm::kMaxFastResults, call.callee);
  for (int index = 0; index < call.count(); ++index)
    recorder.toScratch(vm::kMaxFastResults + 1 + index, call.arguments[index]);
  dag::CallEffects effects = kFastEffects[static_cast<int>(call.builtin->effects)];
  effects.reads |= memory::setOf(memory::kPrivate);
  effects.writes |= memory::setOf(is_open ? memory::kStack : memory::kPrivate);
  const Ref results = is_open ? recorder.addressOf(result_slot) : recorder.scratch(0);
  const Ref count = recorder.call(
      dag::kI32, call.builtin->fast,
      {recorder.thread(), recorder.scratch(vm::kMaxFastResults + 1), recorder.i64(call.count()), results}, effects);
  recorder.guard(recorder.compare(Condition::GreaterEqualS, count, 0), ExitKind::Declined);
  if (is_open) {
    recorder.forgetFrom(result_slot);
    recorder.forgetStack(result_slot);
    recorder.setOpenList({result_slot, recorder.builder.convert(dag::Op::ZeroExtend, dag::kI64, count)});
    return true;
  }
  for (int index = 0; index < std::min(call.wanted, vm::kMaxFastResults); ++index) {
    const TraceValue value = recorder.loadValue(recorder.scratch(index), 0, memory::kPrivate, vm::Value::nil());
    call.give(nilUnless(recorder, recorder.compare(Condition::GreaterS, count, index), value));
  }
  placeResults(recorder, result_slot, call.results, call.wanted);
  return true;
}

}  // namespace limb::jit
