// Records limb.int, limb.simd and limb.array by running each operation's own code with a tracer attached.
//
// There is no rule for any one operation here. What an operation computes becomes nodes, and what it decides becomes
// guards; one that would raise an error, or needs the library, is declined and called instead.
#include <csetjmp>

#include "jit/record/library/builtins.h"
#include "jit/record/numeric/foreign.h"
#include "jit/record/numeric/operators.h"
#include "jit/record/numeric/steps.h"
#include "jit/record/numeric/views.h"
#include "jit/record/ops/instructions.h"
#include "vm/exec/call.h"
#include "vm/numeric/call.h"

namespace limb::jit {
namespace {

using vm::numeric::Argument;
using vm::numeric::Check;
using vm::numeric::Format;
using vm::numeric::Term;

class OperationTracer final : public vm::numeric::Tracer {
 public:
  explicit OperationTracer(BuiltinCall& call) : call_(call), recorder_(call.recorder) {}

  bool record(const vm::numeric::Operation& operation) {
    std::vector<vm::Value> seen{call_.callee.seen};
    for (const TraceValue& argument : call_.arguments) seen.push_back(argument.seen);
    const vm::Value* first = seen.data() + 1;
    uint64_t scratch[vm::numeric::Machine::kScratchWords];
    vm::numeric::Call call(recorder_.state(), operation, {&first, call_.count()}, scratch, this);
    // An open list of results must fit in the stack's spare slots. Only `unpack` gives more, and it has no effects.
    if (runRecipe(call) && (call_.wanted != vm::kAllResults || call_.results.size() <= vm::kMaxFastResults))
      return true;
    call_.results.clear();
    return false;
  }

  uint32_t constant(Format format, const uint64_t* words) override {
    return recorder_.builder.constantWords(typeOf(format), {words, static_cast<size_t>(format.wordCount())});
  }

  uint32_t emit(const vm::numeric::Step& step) override { return recorder_.invariantLoads().emit(recorder_, step); }

  bool isConstant(uint32_t node) override { return recorder_.isConstant(node); }

  // A side trace that starts here must get past this check, whatever later ones would say.
  void guard(uint32_t condition, bool outcome, Check check) override {
    const bool is_retry = recorder_.steps() == 0 && recorder_.trace().parent != nullptr;
    if (check == Check::Plain || !outcome || is_retry || isConstant(condition)) {
      recorder_.follow(condition, outcome, ExitKind::Range);
      return;
    }
    const bool hoists =
        check == Check::Bounds && recorder_.ownLoop().is_counted && !recorder_.isWidened(ExitKind::Guess);
    recorder_.builder.emit({.op = dag::Op::Guard,
                            .flags = static_cast<dag::Flags>(dag::kMergeable | (hoists ? dag::kHoistable : 0)),
                            .operands = {condition, recorder_.snapshot()},
                            .immediate = static_cast<int64_t>(hoists ? ExitKind::Guess : ExitKind::Range)});
  }

  uint32_t argument(int index) override {
    const TraceValue typed = call_.typed(index);
    return call_.seen(index).isBox() ? fullIfInherited(recorder_.unbox(typed).unboxed, call_.seen(index).box)
                                     : typed.payload;
  }

  void pin(int index) override { recorder_.identify(index < 0 ? call_.callee : call_.typed(index)); }

  void give(Tag tag, const Term& term) override {
    if (result_seen != nullptr) *result_seen = valueOf(tag, term);
    if (tag == Tag::True) {
      call_.give(TraceValue::boolean(term.node));
      call_.results.back().seen = valueOf(tag, term);
    } else {
      call_.give(tag >= Tag::WideInteger ? TraceValue::native(tag, term.format.code(), term.node)
                                         : TraceValue::of(tag, term.node));
    }
  }

  void giveConstant(const vm::Value& value) override { call_.give(recorder_.constant(value)); }

  void giveArgument(int index) override { call_.give(call_.loose(index)); }

  bool guess(uint32_t condition) override {
    recorder_.guess(condition);
    return !recorder_.isWidened(ExitKind::Guess);
  }

  void giveView(const vm::numeric::Array& seen, const Term& data, const Term& length) override {
    const std::optional<TraceValue> view = tryMakeView(recorder_, call_.typed(0), seen, data.node, length.node);
    if (!view) return decline();
    call_.give(*view);
  }

  void decline() override { std::longjmp(declined_, 1); }

  void postpone() override {
    recorder_.drop("the FFI met a type or a name for the first time");
    decline();
  }

  Argument field(const Argument& table, const vm::Value& key) override {
    TraceValue value = rawRead(recorder_, valueOf(table), recorder_.constant(key));
    value.seen = vm::rawGet(table.value.table, key);
    value = recorder_.typed(value);
    return {value.seen, value.seen.isBox() ? recorder_.unbox(value).unboxed : value.payload};
  }

  void watch(vm::Table* table, vm::String* key) override {
    recorder_.identify(metafield(recorder_, recorder_.constant(table), key));
  }

  void pin(const Argument& object) override { recorder_.identify(valueOf(object)); }

  uint32_t allocate(size_t size) override { return recorder_.allocate(size); }

  void giveString(const Term& data, const Term& length) override {
    if (recorder_.isWidened(ExitKind::Declined)) decline();
    const Ref text = recorder_.callPure(dag::kI64, &vm::tryNewString, {recorder_.context(), data.node, length.node},
                                        memory::setOf(memory::kLibrary, memory::kBytes));
    recorder_.guard(recorder_.compare(dag::Condition::NotEqual, text, 0), ExitKind::Declined);
    call_.give(stringOperand(recorder_, text));
  }

  void callForeign(vm::numeric::ForeignCall& call) override {
    if (!tryCallForeign(call_, call)) decline();
  }

  void runAssembly(vm::numeric::AssemblyCall& call) override {
    if (!tryRunAssembly(recorder_, call)) decline();
  }

  vm::Value* result_seen = nullptr;

 private:
  static TraceValue valueOf(const Argument& object) {
    TraceValue value = TraceValue::of(object.value.tag, object.node);
    value.seen = object.value;
    return value;
  }

  // Nothing collects while an instruction is recorded, so the box needs no root. Nil if there is no memory for it.
  vm::Value valueOf(Tag tag, const Term& term) {
    if (tag == Tag::True) return vm::Value::ofBoolean(term.words[0] != 0);
    if (!vm::isCollectable(tag)) return {tag, term.words[0]};
    vm::Box* box = vm::tryNewBox(recorder_.global, tag, term.format.code(), term.format.wordCount());
    if (box == nullptr) return vm::Value::nil();
    support::copy(box->words(), term.words, box->word_count);
    return {tag, box};
  }

  // A mask that an outer loop made with `first` is a constant there, but reaches an inner loop's trace as a variable.
  Ref fullIfInherited(Ref value, const vm::Box* seen) {
    dag::Builder& builder = recorder_.builder;
    const dag::Node node = builder[value];
    const bool is_inherited = node.op == dag::Op::Load && node.alias == memory::kPrivate.alias;
    if (!is_inherited || !node.type.isMask() || seen->words()[0] != dag::lowMask(node.type.lanes)) return value;
    const Ref bits = builder.convert(dag::Op::Bitcast, dag::Type::integer(node.type.lanes), value);
    recorder_.guard(recorder_.compare(dag::Condition::Equal, bits, -1), ExitKind::Range);
    return builder.constant(node.type, -1);
  }

  // Apart from `record`, so that the jump crosses no destructor and clobbers no variable.
  [[gnu::noinline]] bool runRecipe(vm::numeric::Call& call) {
    if (_setjmp(declined_) != 0) return false;
    call.operation().recipe(call);
    return true;
  }

  BuiltinCall& call_;
  Recorder& recorder_;
  std::jmp_buf declined_;
};

bool recordOperation(Recorder& /*recorder*/, BuiltinCall& call) {
  return OperationTracer(call).record(*vm::numeric::operationOf(call.builtin));
}

}  // namespace

BuiltinRule findNativeRule(const vm::Builtin* builtin) {
  return vm::numeric::operationOf(builtin) != nullptr ? recordOperation : nullptr;
}

dag::Type typeOfBox(uint32_t type_code) { return typeOf(Format::ofCode(type_code)); }

std::optional<TraceValue> recordNativeOperator(Recorder& recorder, TraceValue handler, const TraceValue& left,
                                               const TraceValue& right) {
  const vm::numeric::Operation* operation = vm::numeric::operationOf(pinBuiltin(recorder, handler));
  // A script can put any function in a metatable, and some of these write memory.
  if (operation == nullptr || !operation->isMetamethod() ||
      (operation->subjects & (vm::numeric::kArrays | vm::numeric::kForeign)) != 0 ||
      recorder.isWidened(ExitKind::Type) || recorder.isWidened(ExitKind::Range)) {
    return std::nullopt;
  }
  BuiltinCall call{recorder, operation, handler, {left, right}, 1};
  vm::Value seen = vm::Value::nil();
  OperationTracer tracer(call);
  tracer.result_seen = &seen;
  if (!tracer.record(*operation) || seen.isNil()) return std::nullopt;
  call.results[0].seen = seen;
  return call.results[0];
}

Ref recordNativeEquality(Recorder& recorder, const TraceValue& left, const TraceValue& right) {
  BuiltinCall call{recorder, &vm::numeric::kEquality, TraceValue::nil(), {left, right}, 1};
  return recordOperation(recorder, call) ? call.results[0].condition : kNoRef;
}

}  // namespace limb::jit
