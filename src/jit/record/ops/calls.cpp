// Calls. Every call of a known Lua function is recorded as an inlined frame; boundaries.cpp then decides whether the
// trace goes on into it, or ends with a machine call.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/call.h"
#include "vm/lib/control.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::CallKind;
using vm::CallWord;

namespace {

// A closure that holds others, as a parser's combinator or a node of a compiled expression does, decides what all of
// them call. So it pays to know the very closure, if the program is not for ever making new ones.
bool isLastingCombinator(vm::LuaClosure* closure) {
  const auto holds_function = [](const vm::Upvalue* upvalue) {
    return !upvalue->is_mutable && !upvalue->isOpen() && upvalue->location->tag == Tag::LuaClosure &&
           upvalue->location->closure->prototype->closure_count > 1;
  };
  return closure->prototype->closure_count != UINT8_MAX &&
         std::ranges::any_of(std::span(closure->upvalues(), closure->upvalue_count), holds_function);
}

// Guards which function is called, and that its frame fits. Null where it varies too much, or where there is no memory
// for the instructions that an exit would resume.
vm::Prototype* pinPrototype(Recorder& recorder, TraceValue& callee, int called, int argument_count) {
  vm::Prototype* prototype = callee.seen.closure->prototype;
  if (argument_count == kUnknownCount || argument_count > kMostOpenValues + prototype->parameter_count) return nullptr;
  if (prototype->instructions == nullptr && !vm::tryQuicken(recorder.global, prototype)) return nullptr;
  if (!recorder.isConstant(callee)) {
    const Ref actual =
        recorder.builder.load(dag::kI64, callee.payload, offsetof(vm::LuaClosure, prototype), memory::kConstant);
    if (!recorder.isConstant(actual) && recorder.isWidened(ExitKind::Callee)) return nullptr;
    if (prototype->closure_count <= 1 && !recorder.isWidened(ExitKind::Identity)) {
      callee = recorder.identify(callee);
    } else if (isLastingCombinator(callee.seen.closure) && !recorder.isWidened(ExitKind::Closure)) {
      callee = recorder.identify(callee, ExitKind::Closure);
    } else {
      recorder.guard(recorder.builder.compare(Condition::Equal, actual, recorder.reference(prototype)),
                     ExitKind::Callee);
    }
  }
  const int copied = prototype->is_vararg ? 1 + std::max<int>(argument_count, prototype->parameter_count) : 0;
  checkStack(recorder, called + 1 + copied + prototype->frame_size);
  return prototype;
}

void callUnknownFunction(Recorder& recorder, const TraceValue& callee, Ref argument_count) {
  dag::Builder& builder = recorder.builder;
  const Ref prototype = builder.load(dag::kI64, callee.payload, offsetof(vm::LuaClosure, prototype), memory::kConstant);
  const Ref code =
      builder.load(dag::kI64, prototype, offsetof(vm::Prototype, entry_code), {memory::kThread.alias, dag::kVolatile});
  const Ref cold = builder.address(recorder.space.data().cold_call);
  callThroughEntry(recorder, builder.select(recorder.compare(Condition::NotEqual, code, 0), code, cold),
                   argument_count);
}

// The last frame has its function and `count` arguments in its slots.
Next beginFrame(Recorder& recorder, const TraceValue& callee, vm::Prototype* prototype, Ref count) {
  recorder.startFunction(prototype);
  if (prototype == nullptr) {
    callUnknownFunction(recorder, callee, count);
    return {};
  }
  const InlineFrame& frame = recorder.frame();
  const int given = static_cast<int>(recorder.constantOf(count));
  const int kept = prototype->is_vararg ? std::max<int>(given, prototype->parameter_count) : prototype->parameter_count;
  for (int index = given; index < kept; ++index) recorder.assign(frame.base + index, TraceValue::nil());
  recorder.forgetFrom(frame.base + kept);
  if (prototype->is_vararg) recorder.setOpenList({frame.base, recorder.i64(kept)});
  return {.pc = 0, .arrival = Arrival::Call};
}

Ref countOf(Recorder& recorder, int function_slot, int argument_count) {
  if (argument_count != kUnknownCount) return recorder.i64(argument_count);
  return recorder.add(recorder.openList().count, recorder.openList().first - function_slot - 1);
}

// The arguments start at `first`.
Next tailCall(Recorder& recorder, int first, TraceValue callee, int argument_count) {
  const InlineFrame& frame = recorder.frame();
  if (recorder.prototype()->is_vararg && frame.vararg_count == kUnknownCount) return recordTransfer(recorder);
  const int slot = first - 1;
  const int called = frame.called;
  vm::Prototype* prototype = pinPrototype(recorder, callee, called, argument_count);
  const Ref count = countOf(recorder, slot, argument_count);
  closeUpvalues(recorder, 0);
  if (argument_count == kUnknownCount) {
    recorder.flush();
    recorder.call(dag::kVoid, &vm::moveValues,
                  {recorder.addressOf(called), recorder.addressOf(slot), recorder.add(count, 1)},
                  {memory::kUpvalues, memory::kUpvalues});
    recorder.forgetFrom(called);
  } else {
    std::vector<TraceValue> values{callee};
    for (int index = 1; index <= argument_count; ++index) values.push_back(recorder.read(slot + index));
    recorder.forgetFrom(called);
    for (int index = 0; index <= argument_count; ++index) recorder.assign(called + index, values[index]);
  }
  recorder.markTailCalled();
  return beginFrame(recorder, callee, prototype, count);
}

Next callLua(Recorder& recorder, int slot, TraceValue callee, int argument_count) {
  if (recorder.bytecode().opcode() == Opcode::TailCall) return tailCall(recorder, slot + 1, callee, argument_count);
  vm::Prototype* prototype = pinPrototype(recorder, callee, slot, argument_count);
  recorder.pushFrame(slot, CallWord::make(Tag::LuaClosure, CallKind::Lua, recorder.instruction()));
  return beginFrame(recorder, callee, prototype, countOf(recorder, slot, argument_count));
}

void guardCallDepth(Recorder& recorder) {
  const Ref depth = recorder.builder.load(dag::kI32, recorder.thread(), offsetof(lua_State, c_calls), memory::kThread);
  recorder.guard(recorder.compare(Condition::LessU, depth, vm::kMaxCCalls - 1), ExitKind::Declined);
}

// `distance` is 1 for pcall. It is 2 for xpcall, whose function and handler change places.
Next callProtected(Recorder& recorder, int slot, int argument_count, int distance) {
  const bool is_simple = argument_count >= distance && recorder.observed(slot + 1).tag == Tag::LuaClosure &&
                         recorder.observed(slot + distance).isFunction();
  if (!is_simple || recorder.state()->c_calls + 1 >= vm::kMaxCCalls || recorder.isWidened(ExitKind::Declined)) {
    return recordTransfer(recorder);
  }
  TraceValue callee = recorder.readTyped(slot + 1);
  const TraceValue handler = recorder.readTyped(slot + distance);
  vm::Prototype* prototype = pinPrototype(recorder, callee, slot + distance, argument_count - distance);
  guardCallDepth(recorder);
  countCCalls(recorder, 1);
  if (distance == 2) {
    recorder.assign(slot + 1, handler);
    recorder.assign(slot + 2, callee);
  }
  recorder.pushFrame(slot, CallWord::make(Tag::Builtin, CallKind::Lua, recorder.instruction()));
  recorder.pushFrame(slot + distance, CallWord::make(Tag::LuaClosure, CallKind::Protected, distance));
  return beginFrame(recorder, callee, prototype, recorder.i64(argument_count - distance));
}

void callInFull(Recorder& recorder, int slot, int argument_count, int wanted, CallManner manner) {
  if (argument_count != kUnknownCount) recorder.setOpenList({slot + 1, recorder.i64(argument_count)});
  publishState(recorder);
  const Ref count = recorder.callOut(dag::kI64, &callCFunction, recorder.thread(), recorder.addressOf(slot),
                                     recorder.i64(static_cast<int64_t>(manner)));
  recorder.forgetFrom(slot);
  recorder.forgetRegisters();
  if (wanted == vm::kAllResults) recorder.setOpenList({slot, count});
}

bool callWithoutFrame(Recorder& recorder, const vm::Builtin* builtin, const TraceValue& callee, int first, int end,
                      int slot, int wanted) {
  BuiltinCall call{recorder, builtin, callee, {}, wanted, {}, first == slot ? slot : -1};
  for (int index = first; index < end; ++index) {
    // The tag of a number is tested in memory, so that a float is loaded as one.
    const bool is_number = recorder.observed(index).isNumber() && recorder.slot(index).is_from_entry &&
                           !recorder.isWidened(ExitKind::Type);
    call.arguments.push_back(is_number ? recorder.readTyped(index) : recorder.read(index));
  }
  if (!recordByRule(call)) return first > slot && recordFastCall(call, slot);
  placeResults(recorder, slot, call.results, wanted);
  return true;
}

// A library function that runs with no frame cannot raise, so it needs no protection.
bool protectBuiltin(Recorder& recorder, int slot, int argument_count, int wanted) {
  if (argument_count < 1 || recorder.observed(slot + 1).tag != Tag::Builtin || recorder.isWidened(ExitKind::Callee) ||
      wanted == vm::kAllResults || recorder.isWidened(ExitKind::Declined)) {
    return false;
  }
  TraceValue callee = recorder.readTyped(slot + 1);
  const vm::Builtin* builtin = pinBuiltin(recorder, callee);
  guardCallDepth(recorder);
  if (!callWithoutFrame(recorder, builtin, callee, slot + 2, slot + 1 + argument_count, slot + 1,
                        std::max(wanted - 1, 0)))
    return false;
  recorder.assign(slot, recorder.constant(vm::Value::ofBoolean(true)));
  return true;
}

Next callC(Recorder& recorder, int slot, TraceValue callee, int argument_count, int wanted) {
  if (!recorder.isConstant(callee) && recorder.isWidened(ExitKind::Callee)) return recordTransfer(recorder);
  const vm::Builtin* builtin = pinBuiltin(recorder, callee);
  if (builtin == &vm::kPcall && protectBuiltin(recorder, slot, argument_count, wanted)) return {};
  if (builtin == &vm::kPcall || builtin == &vm::kXpcall)
    return callProtected(recorder, slot, argument_count, builtin == &vm::kPcall ? 1 : 2);
  if (builtin != nullptr && builtin->control != nullptr) {
    return trySwitchThreads(recorder, builtin, callee, slot, argument_count) ? Next{} : recordTransfer(recorder);
  }
  const bool may_be_frameless = builtin != nullptr && argument_count != kUnknownCount;
  if (may_be_frameless &&
      callWithoutFrame(recorder, builtin, callee, slot + 1, slot + 1 + argument_count, slot, wanted))
    return {};
  callInFull(recorder, slot, argument_count, wanted,
             builtin != nullptr && builtin->fast != nullptr ? CallManner::TriesFastForm : CallManner::Plain);
  return {};
}

// The object becomes the first argument of its __call. No guard may follow before the call.
void insertHandler(Recorder& recorder, int slot, const TraceValue& handler, int argument_count) {
  for (int index = argument_count; index >= 0; --index) recorder.assign(slot + index + 1, recorder.read(slot + index));
  recorder.assign(slot, handler);
}

Next callObject(Recorder& recorder, int slot, const TraceValue& object, int argument_count, int wanted) {
  if (argument_count == kUnknownCount || recorder.isWidened(ExitKind::Shape)) return recordTransfer(recorder);
  TraceValue handler = metamethodOf(recorder, object, vm::Metamethod::Call);
  if (handler.is(Tag::LuaClosure)) {
    if (recorder.bytecode().opcode() == Opcode::TailCall) return tailCall(recorder, slot, handler, argument_count + 1);
    checkStack(recorder, slot + argument_count + 2);
    vm::Prototype* prototype = pinPrototype(recorder, handler, slot, argument_count + 1);
    insertHandler(recorder, slot, handler, argument_count);
    recorder.pushFrame(
        slot, CallWord::make(Tag::LuaClosure, CallKind::Lua, recorder.instruction()).with(CallWord::kThroughHandler));
    return beginFrame(recorder, handler, prototype, recorder.i64(argument_count + 1));
  }
  const vm::Builtin* builtin = pinBuiltin(recorder, handler);
  if (builtin != nullptr && callWithoutFrame(recorder, builtin, handler, slot, slot + 1 + argument_count, slot, wanted))
    return {};
  if (!handler.seen.isFunction() || (builtin != nullptr && builtin->control != nullptr))
    return recordTransfer(recorder);
  checkStack(recorder, slot + argument_count + 2);
  insertHandler(recorder, slot, handler, argument_count);
  callInFull(recorder, slot, argument_count + 1, wanted, CallManner::ThroughHandler);
  return {};
}

}  // namespace

void countCCalls(Recorder& recorder, int change) {
  dag::Builder& builder = recorder.builder;
  const Ref depth = builder.load(dag::kI32, recorder.thread(), offsetof(lua_State, c_calls), memory::kThread);
  const Ref changed = builder.binary(Op::Add, depth, builder.constant(dag::kI32, change));
  builder.store(recorder.thread(), offsetof(lua_State, c_calls), changed, memory::kThread);
}

void checkStack(Recorder& recorder, int top) {
  if (top <= recorder.checkedTop()) return;
  const Ref limit = recorder.builder.load(dag::kI64, recorder.context(), offsetof(vm::Global, compiled_stack_limit),
                                          memory::kConstant);
  recorder.guard(recorder.builder.compare(Condition::LessEqualU, recorder.addressOf(top + kStackSlack), limit),
                 ExitKind::Stack);
  recorder.raiseCheckedTop(top + kStackSlack);
}

bool pinOpenCount(Recorder& recorder) {
  const OpenList open = recorder.openList();
  if (recorder.isConstant(open.count)) return true;
  const int64_t seen = recorder.state()->top - &recorder.observed(open.first);
  if (seen > kMostOpenValues || recorder.isWidened(ExitKind::Count)) return false;
  recorder.guard(recorder.compare(Condition::Equal, open.count, seen), ExitKind::Count);
  recorder.setOpenList({open.first, recorder.i64(seen)});
  // The values are in the stack, so their slots exist.
  recorder.raiseCheckedTop(open.first + static_cast<int>(seen));
  return true;
}

Next recordTransfer(Recorder& recorder) {
  poll(recorder);
  publishState(recorder);
  const Ref params = recorder.builder.address(recorder.space.data().transfer);
  recorder.callOut(dag::kVoid, &transferControl, recorder.thread(), params);
  const auto param = [&](int index) {
    return recorder.builder.load(dag::kI64, params, index * int64_t{8}, memory::kPrivate);
  };
  endWithJump(recorder, recorder.builder.address(recorder.space.stubs().unwind),
              {param(0), param(1), param(2), param(3)});
  return {};
}

Next recordCallAt(Recorder& recorder, int slot, int argument_count, int wanted) {
  const bool varies = recorder.isWidened(ExitKind::Type) && !recorder.slot(slot).is_typed;
  if (varies && recorder.observed(slot).tag != Tag::LuaClosure) return recordTransfer(recorder);
  const TraceValue callee = recorder.readTyped(slot);
  if (callee.is(Tag::LuaClosure)) return callLua(recorder, slot, callee, argument_count);
  if (callee.seen.isFunction()) return callC(recorder, slot, callee, argument_count, wanted);
  return callObject(recorder, slot, callee, argument_count, wanted);
}

Next recordCall(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  int count = code.b() - 1;
  if (code.b() == 0 && pinOpenCount(recorder)) {
    count = recorder.openList().first + static_cast<int>(recorder.constantOf(recorder.openList().count)) - slot - 1;
  }
  return recordCallAt(recorder, slot, count, wantedResults(code));
}

Next callMetamethod(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments) {
  TraceValue result;
  if (callByRule(recorder, handler, arguments, result)) return finishMetamethod(recorder, result);
  if (handler.is(Tag::LightFunction) || handler.is(Tag::CClosure))
    return recordByCFunction(recorder, handler, arguments);
  if (!handler.is(Tag::LuaClosure)) return recordSlowly(recorder);
  return enterMetamethod(recorder, handler, arguments, [] {});
}

Next enterMetamethod(Recorder& recorder, TraceValue callee, std::initializer_list<TraceValue> arguments,
                     const std::function<void()>& after_guards) {
  const int distance = recorder.prototype()->frame_size + vm::kMetamethodGap;
  int slot = recorder.slotOf(distance);
  const int count = static_cast<int>(arguments.size());
  vm::Prototype* prototype = pinPrototype(recorder, callee, slot, count);
  after_guards();
  // CONCAT and RETURN may call several metamethods. The runtime reads how far they have got from below the frame.
  const Bytecode code = recorder.bytecode();
  if (code.opcode() == Opcode::Concat) recorder.assign(slot - 2, TraceValue::integer(recorder.i64(1)));
  if (code.opcode() == Opcode::Return)
    recorder.assign(slot - 2, TraceValue::integer(recorder.i64(code.a() + code.b() - 1)));
  recorder.pushFrame(slot, CallWord::make(Tag::LuaClosure, CallKind::Metamethod, recorder.instruction()));
  recorder.assign(slot - 1, TraceValue::integer(recorder.i64(distance)));
  recorder.assign(slot, callee);
  for (const TraceValue& argument : arguments) recorder.assign(++slot, argument);
  return beginFrame(recorder, callee, prototype, recorder.i64(count));
}

void recordPrologue(Recorder& recorder) {
  const int parameter_count = recorder.prototype()->parameter_count;
  const Ref count = recorder.openList().count;
  checkStack(recorder, 1 + recorder.prototype()->frame_size);
  poll(recorder);
  const bool has_all =
      recorder.state()->top - recorder.state()->base >= parameter_count && !recorder.isWidened(ExitKind::Count);
  if (has_all) recorder.guard(recorder.compare(Condition::GreaterEqualS, count, parameter_count), ExitKind::Count);
  for (int index = 0; index < parameter_count && !has_all; ++index) {
    const TraceValue given =
        recorder.loadValue(recorder.anchor(), recorder.offsetOf(1 + index), memory::kStack, vm::Value::nil());
    recorder.assign(1 + index, nilUnless(recorder, recorder.compare(Condition::GreaterS, count, index), given));
    if (recorder.prototype()->is_vararg) recorder.flushSlot(1 + index);
  }
  if (!has_all) recorder.setOpenList({1, recorder.builder.binary(Op::MaxS, count, recorder.i64(parameter_count))});
  if (!recorder.prototype()->is_vararg) recorder.setOpenList({});
  recorder.resumeBy(Resumption::Retry);
}

}  // namespace limb::jit
