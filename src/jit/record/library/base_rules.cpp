// Rules for the base library.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/ffi/ffi.h"
#include "vm/table/metamethod.h"

namespace limb::jit {

namespace {

// Runs the function's fast form now, for a rule whose guards make its first result the same in every run.
bool giveFirstResultSeen(BuiltinCall& call) {
  const vm::Value values[] = {call.callee.seen, call.seen(0)};
  vm::Value results[vm::kMaxFastResults];
  if (call.count() == 0 || call.builtin->fast(call.recorder.state(), values + 1, 1, results) < 1) return false;
  return call.give(call.recorder.constant(results[0]));
}

bool lacksField(Recorder& recorder, const TraceValue& metatable, std::string_view name) {
  if (metatable.is(Tag::Nil)) return true;
  vm::String* key = vm::tryNewString(recorder.global, name.data(), name.size());
  return key != nullptr && metafield(recorder, metatable, key).is(Tag::Nil);
}

bool type(Recorder& recorder, BuiltinCall& call) {
  if (call.loose(0).isTyped() || !recorder.isWidened(ExitKind::Type)) {
    call.typed(0);
    return giveFirstResultSeen(call);
  }
  dag::Builder& builder = recorder.builder;
  const Ref entry =
      builder.binary(dag::Op::Add, builder.address(vm::kNameOfTag.data()), recorder.tagArgument(call.loose(0)));
  const Ref offset =
      builder.binary(dag::Op::Shl, recorder.loadUnsigned(dag::kI8, entry, 0, memory::kConstant), recorder.i64(3));
  const Ref name = builder.load(dag::kI64, builder.binary(dag::Op::Add, recorder.context(), offset),
                                offsetof(vm::Global, library.names), memory::kConstant);
  return call.give(TraceValue::of(Tag::ShortString, name));
}

bool assertTrue(Recorder& recorder, BuiltinCall& call) {
  if (call.seen(0).isFalsy()) return false;
  recorder.guard(recorder.truthOf(call.loose(0)), ExitKind::Declined);
  call.results = call.arguments;
  return true;
}

bool select(Recorder& recorder, BuiltinCall& call) {
  const vm::Value selector = call.seen(0);
  const bool counts = selector.tag == Tag::ShortString && selector.string->view() == "#";
  if (!counts && (!selector.isInteger() || selector.integer < 1)) return false;
  if (!recorder.isConstant(call.typed(0)) && recorder.isWidened(ExitKind::Identity)) return false;
  recorder.identify(call.typed(0));
  if (counts) return call.give(TraceValue::integer(recorder.i64(call.count() - 1)));
  for (int64_t index = selector.integer; index < call.count(); ++index) call.give(call.arguments[index]);
  return true;
}

// A vector and a limb.array have iterators of their own.
bool ipairs(Recorder& recorder, BuiltinCall& call) {
  if (const TraceValue subject = call.typed(0); subject.is(Tag::Userdata)) {
    const Ref kind =
        recorder.builder.load(dag::kI32, subject.payload, offsetof(vm::Userdata, library_kind), memory::kConstant);
    recorder.guard(recorder.compare(dag::Condition::Equal, kind, subject.seen.userdata->library_kind), ExitKind::Type);
  }
  return giveFirstResultSeen(call) && call.give(call.loose(0)) && call.give(TraceValue::integer(recorder.i64(0)));
}

bool nextIndex(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isTable() || !call.seen(1).isInteger()) return false;
  const TraceValue table = call.typed(0);
  const TraceValue previous = call.typed(1);
  TraceValue key = TraceValue::integer(recorder.add(previous.payload, 1));
  key.seen = vm::Value::ofInteger(static_cast<int64_t>(previous.seen.bits + 1));
  const TraceValue value = rawRead(recorder, table, key);
  if (!recorder.follow(recorder.hasTag(value, Tag::Nil), value.seen.isNil(), ExitKind::Branch)) {
    return call.give(key) && call.give(value);
  }
  return hasNoMetamethod(recorder, table, vm::Metamethod::Index) && call.give(TraceValue::nil());
}

bool pairs(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isTable() || recorder.isWidened(ExitKind::Shape)) return false;
  const TraceValue table = call.typed(0);
  return lacksField(recorder, metatableOf(recorder, table), "__pairs") && giveFirstResultSeen(call) &&
         call.give(table) && call.give(TraceValue::nil()) &&
         (vm::kLanguage.pairs_results == 3 || call.give(TraceValue::nil()));
}

bool rawGet(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isTable() || call.count() < 2) return false;
  const TraceValue table = call.typed(0);
  return call.give(rawRead(recorder, table, call.typed(1)));
}

bool rawEqual(Recorder& recorder, BuiltinCall& call) {
  if (call.count() < 2) return false;
  const TraceValue left = call.typed(0);
  return call.give(TraceValue::boolean(rawEquality(recorder, left, call.typed(1))));
}

bool rawLength(Recorder& recorder, BuiltinCall& call) {
  return call.seen(0).isTable() && call.give(TraceValue::integer(borderOf(recorder, call.typed(0))));
}

bool getMetatable(Recorder& recorder, BuiltinCall& call) {
  if (call.count() == 0 || recorder.isWidened(ExitKind::Shape)) return false;
  const TraceValue metatable = metatableOf(recorder, call.typed(0));
  return lacksField(recorder, metatable, "__metatable") && call.give(metatable);
}

bool setMetatable(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isTable() || !call.seen(1).isTable() || recorder.isWidened(ExitKind::Shape)) return false;
  const TraceValue table = call.typed(0);
  return trySetMetatable(recorder, table, call.typed(1)) && call.give(table);
}

bool toNumber(Recorder& recorder, BuiltinCall& call) {
  if (call.count() == 1 && call.seen(0).isCdata()) {
    BuiltinCall conversion{recorder, &vm::ffi::kToNumber, call.callee, call.arguments, 1};
    return recordByRule(conversion) && call.give(conversion.results[0]);
  }
  return call.count() == 1 && call.seen(0).isNumber() && call.give(call.typed(0));
}

constexpr IntrinsicRule kRules[] = {
    {Intrinsic::Assert, assertTrue, true},
    {Intrinsic::GetMetatable, getMetatable},
    {Intrinsic::Ipairs, ipairs},
    {Intrinsic::IpairsStep, nextIndex},
    {Intrinsic::Pairs, pairs},
    {Intrinsic::RawEqual, rawEqual},
    {Intrinsic::RawGet, rawGet},
    {Intrinsic::RawLength, rawLength},
    {Intrinsic::Select, select},
    {Intrinsic::SetMetatable, setMetatable},
    {Intrinsic::ToNumber, toNumber},
    {Intrinsic::Type, type, true},
};

}  // namespace

std::span<const IntrinsicRule> baseRules() { return kRules; }

}  // namespace limb::jit
