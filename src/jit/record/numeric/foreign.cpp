// See foreign.h.
//
// A C function can run Lua only through a callback. So until the state has one, a call is as direct as C's own, and
// Lua's values stay in registers across it. After that the trace writes its frames first, and calls through a helper
// that sees whether it can go on.
#include "jit/record/numeric/foreign.h"

#include "jit/record/numeric/steps.h"
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/ffi/data/places.h"
#include "vm/table/metamethod.h"

namespace limb::jit {
namespace {

using dag::Condition;
using dag::Op;
using support::kFirstStackWord;
using support::kFirstVectorWord;
using vm::numeric::ForeignCall;
using vm::numeric::kNothing;
using vm::numeric::Piece;

constexpr dag::AliasSet kForeignMemory = memory::setOf(memory::kBytes, memory::kUserdata);

void guardWord(Recorder& recorder, const TraceValue& cdata, int64_t offset, uint32_t expected) {
  const Ref actual = recorder.builder.load(dag::kI32, cdata.payload, offset, memory::kConstant);
  recorder.guard(recorder.compare(Condition::Equal, actual, expected), ExitKind::Shape);
}

// A ctype has the metatype of the type that it stands for.
void guardType(Recorder& recorder, const TraceValue& value) {
  if (!value.is(Tag::Cdata)) return;
  const vm::Cdata* seen = value.seen.cdata;
  vm::ffi::Type* named = vm::ffi::typeNamedBy(recorder.global, seen);
  vm::ffi::assume(named);
  if (recorder.isConstant(value)) return;
  guardWord(recorder, value, offsetof(vm::Cdata, type_id), seen->type_id);
  if (named->id != seen->type_id) guardWord(recorder, value, seen->offset, named->id);
}

Ref asWord(dag::Builder& builder, const Piece& piece) {
  if (piece.format == kNothing) return builder.i64(0);
  const Ref bits = builder.convert(Op::Bitcast, dag::Type::integer(piece.format.bits), piece.node);
  return builder.convert(Op::ZeroExtend, dag::kI64, bits);
}

// The graph's calls fill the registers in order, and then the stack.
void callDirectly(dag::Builder& builder, ForeignCall& call) {
  const support::ArgumentPlaces& places = call.places;
  std::vector<Ref> arguments;
  arguments.reserve(call.image.size());
  for (int index = 0; index < (places.stack_words != 0 ? support::kIntegerRegisters : places.integers); ++index)
    arguments.push_back(asWord(builder, call.image[index]));
  for (int index = 0; index < places.vectors; ++index)
    arguments.push_back(call.image[kFirstVectorWord + 2 * index].node);
  for (int index = 0; index < places.stack_words; ++index)
    arguments.push_back(asWord(builder, call.image[kFirstStackWord + index]));
  auto& [first, second] = call.results;
  first.node = builder.call(typeOf(first.format), call.function, arguments, {kForeignMemory, kForeignMemory},
                            call.is_variadic ? dag::kVariadic : 0);
  if (second.format != kNothing) second.node = builder.emit(Op::UpperResult, typeOf(second.format), first.node);
}

void callThroughHelper(BuiltinCall& site, ForeignCall& call) {
  Recorder& recorder = site.recorder;
  dag::Builder& builder = recorder.builder;
  const Ref pending = builder.address(&recorder.space.data().foreign_call);
  const auto put = [&](size_t offset, Ref value) {
    builder.store(pending, static_cast<int64_t>(offset), value, memory::kPrivate);
  };
  for (size_t index = 0; index < call.image.size(); ++index) {
    if (call.image[index].format != kNothing)
      put(offsetof(PendingCall, image) + index * sizeof(uint64_t), call.image[index].node);
  }
  put(offsetof(PendingCall, function), call.function);
  const PendingCall::Shape shape{static_cast<uint16_t>(site.slot - recorder.frame().base),
                                 static_cast<uint16_t>(call.places.stack_words),
                                 {call.classes[0], call.classes[1]},
                                 call.places.fills_vector};
  recorder.setOpenList({site.slot + 1, recorder.i64(site.count() - 1)});
  publishState(recorder);
  recorder.callOut(dag::kVoid, &callForeign, recorder.thread(), pending,
                   recorder.i64(__builtin_bit_cast(int64_t, shape)));
  recorder.forgetRegisters();
  for (int index = 0; index < 2; ++index) {
    Piece& result = call.results[index];
    if (result.format != kNothing)
      result.node = builder.load(typeOf(result.format), pending, index * int64_t{8}, memory::kPrivate);
  }
}

}  // namespace

TraceValue cdataMetamethodOf(Recorder& recorder, vm::Metamethod event, const TraceValue& first,
                             const TraceValue& second) {
  guardType(recorder, first);
  guardType(recorder, second);
  if (second.seen.isString() && (event == vm::Metamethod::Index || event == vm::Metamethod::NewIndex))
    recorder.identify(second);
  const vm::Metatypes metatypes = vm::metatypesFor(recorder.global, event, first.seen, second.seen);
  for (vm::Table* table : metatypes.tables) {
    const TraceValue handler =
        table != nullptr ? metafield(recorder, recorder.constant(table), metatypes.name) : TraceValue::nil();
    if (!handler.is(Tag::Nil)) return handler;
  }
  return metamethodIn(recorder, metatableOf(recorder, first.is(Tag::Cdata) ? first : second), event);
}

void guardNotCdata(Recorder& recorder, const TraceValue& value) {
  if (recorder.global->foreign.registry != nullptr)
    recorder.follow(recorder.hasTag(value, Tag::Cdata), false, ExitKind::Branch);
}

bool tryCallForeign(BuiltinCall& site, ForeignCall& call) {
  if (call.may_run_lua && site.slot < 0) return false;
  call.may_run_lua ? callThroughHelper(site, call) : callDirectly(site.recorder.builder, call);
  return true;
}

bool tryRunAssembly(Recorder& recorder, vm::numeric::AssemblyCall& call) {
  using vm::numeric::Purity;
  if (call.assembly->level() > static_cast<int>(recorder.options.level())) return false;
  dag::Builder& builder = recorder.builder;
  std::vector<Ref> operands{builder.address(call.assembly)};
  for (const Piece& input : call.inputs) operands.push_back(input.node);
  const dag::CallEffects effects{call.purity == Purity::Pure ? 0 : kForeignMemory,
                                 call.purity == Purity::Impure ? kForeignMemory : 0};
  const bool is_kept = call.is_volatile || call.purity == Purity::Impure;
  const Ref node = builder.emitList(Op::Assembly, dag::kVoid, operands, __builtin_bit_cast(int64_t, effects),
                                    is_kept ? 0 : dag::kRemovable);
  int64_t number = 0;
  for (Piece& output : call.outputs)
    output.node = builder.emit(Op::Output, typeOf(output.format), node, kNoRef, kNoRef, number++);
  return true;
}

}  // namespace limb::jit
