// Instructions in full generality, read from the original code.
//
// An instruction that needs a metamethod lays out a frame above the registers and stops. When that frame returns, the
// instruction takes the result and ends, or (CONCAT, CLOSE and RETURN) goes on to its next metamethod.
#include "vm/exec/step.h"

#include "lua.h"
#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"
#include "vm/exec/closing.h"
#include "vm/exec/error.h"
#include "vm/exec/iteration.h"
#include "vm/exec/numeric_for.h"
#include "vm/exec/operations.h"
#include "vm/exec/varargs.h"
#include "vm/gc/collector.h"
#include "vm/object/string.h"
#include "vm/table/construction.h"

namespace limb::vm {
namespace {

// The function slot of a metamethod's frame that is laid out and pushed, or null when the instruction is done.
using Pending = Value*;

// Under a metamethod's function: how far the instruction had got, and the distance from its frame's base.
constexpr int kProgressSlot = -2;
constexpr int kDistanceSlot = -1;

class Step {
 public:
  explicit Step(lua_State* state)
      : state_(state),
        base_(state->base),
        prototype_(base_[-1].closure->prototype),
        code_(prototype_->code.data + indexOf(prototype_, state->pc)),
        word_{*code_} {}

  Opcode opcode() const { return word_.opcode(); }
  bool isReturn() const { return hasTrait(opcode(), kReturns); }

  Pending begin() {
    if (isArithmetic(opcode())) return settle(arithmetic());
    if (isTest(opcode())) return settle(comparison());
    switch (opcode()) {
      case Opcode::GetTabUp: return settle(resolveIndex(state_, upvalue(word_.b()), constant(word_.c())));
      case Opcode::GetTable: return settle(resolveIndex(state_, b(), base_[word_.c()]));
      case Opcode::GetI: return settle(resolveIndex(state_, b(), Value::ofInteger(word_.c())));
      case Opcode::GetField: return settle(resolveIndex(state_, b(), constant(word_.c())));
      case Opcode::Self: return self();
      case Opcode::SetTabUp: return assign(upvalue(word_.a()), constant(word_.b()), KeyOrigin::Literal);
      case Opcode::SetTable: return assign(a(), b(), KeyOrigin::Computed);
      case Opcode::SetI: return assign(a(), Value::ofInteger(word_.b()), KeyOrigin::Computed);
      case Opcode::SetField: return assign(a(), constant(word_.b()), KeyOrigin::Literal);
      case Opcode::Unm: return settle(resolveArithmetic(state_, Arithmetic::Unm, b(), b()));
      case Opcode::BNot: return settle(resolveArithmetic(state_, Arithmetic::BNot, b(), b()));
      case Opcode::Len: return settle(resolveLength(state_, b()));
      case Opcode::Concat: return concatenate(word_.b());
      case Opcode::NewTable: return newTable();
      case Opcode::SetList: return setList();
      case Opcode::Closure:
        return deliver(Value::ofObject(instantiate(state_, base_, prototype_->children[word_.bx()])));
      case Opcode::Vararg: return vararg();
      case Opcode::VarargOfTable: return varargOfTable();
      case Opcode::GetVararg: return deliver(varargAt(base_, base_[word_.c()]));
      case Opcode::RequireUnset: return requireUnset();
      case Opcode::VarargPrep: prepareVarargs(state_); return advance(1);
      case Opcode::ForPrep: return advance(startNumericLoop(state_, &a()) ? 1 : word_.bx() + 2);
      case Opcode::TForPrep: return startGenericLoop();
      case Opcode::Tbc: markToBeClosed(state_, &a()); return advance(1);
      case Opcode::Close: return close();
      case Opcode::Return0: state_->top = &a(); return nullptr;
      case Opcode::Return1: state_->top = &a() + 1; return nullptr;
      case Opcode::Return: return closeForReturn();
      default: __builtin_trap();
    }
  }

  Pending conclude(const Value& result, int64_t progress) {
    switch (opcode()) {
      case Opcode::Concat: (&a())[progress - 1] = result; return concatenate(static_cast<int>(progress));
      case Opcode::Close: return close();
      case Opcode::Return: state_->top = base_ + progress; return closeForReturn();
      default: return deliver(result);
    }
  }

  Pending deliver(const Value& result) {
    if (isTest(opcode())) return advance(result.isFalsy() != word_.k() ? 1 : 2);
    if (!hasTrait(opcode(), kAssigns)) a() = result;
    return advance(isArithmetic(opcode()) ? 2 : 1);
  }

  Transfer proceed(Pending pending) {
    if (pending != nullptr) return startCall(state_, pending, CallWord::of(pending));
    return isReturn() ? returnFromLua(state_, &a()) : Transfer::Resume;
  }

  Transfer call() {
    Value* function = &a();
    if (word_.b() != 0) state_->top = function + word_.b();
    const uint64_t flags = function->isFunction() ? 0 : CallWord::kThroughHandler;
    if (opcode() == Opcode::TailCall) {
      if (word_.k()) closeUpvalues(state_, base_);
      if (!function->isFunction()) function = resolveCallable(state_, function);
      if (function->tag == Tag::LuaClosure) return replaceFrame(state_, function);
    }
    return startCall(state_, function, CallWord::make(Tag::Nil, CallKind::Lua, state_->pc).with(flags));
  }

  Transfer callIterator() {
    Value* loop = &a();
    forgetPosition(loop);
    copyIteratorCall(loop);
    state_->top = loop + kForKey + kIteratorCallSize;
    return startCall(state_, loop + kForKey, CallWord::make(Tag::Nil, CallKind::Lua, state_->pc));
  }

 private:
  Value& a() const { return base_[word_.a()]; }
  Value& b() const { return base_[word_.b()]; }
  const Value& constant(int index) const { return prototype_->constants[index]; }
  const Value& registerOrConstant() const { return word_.k() ? constant(word_.c()) : base_[word_.c()]; }
  const Value& upvalue(int index) const { return *share(base_[-1].closure->upvalues()[index]->location); }
  // C, with its high part from the EXTRAARG that follows.
  uint32_t wideC() const { return word_.wideC({code_[1]}); }

  Pending advance(int count) {
    state_->pc += count;
    return nullptr;
  }

  // The function is pushed, with kProgressSlot slots free under it.
  Pending pushMetamethodFrame(Value* function, int64_t progress, uint64_t flags) {
    function[kProgressSlot] = Value::ofInteger(progress);
    function[kDistanceSlot] = Value::ofInteger(function - base_);
    CallWord::make(function->tag, CallKind::Metamethod, state_->pc).with(flags).storeIn(function);
    return function;
  }

  Pending requestCall(const Outcome& outcome, int64_t progress) {
    Value* function = base_ + prototype_->frame_size + kMetamethodGap;
    *function = outcome.value;
    moveValues(function + 1, outcome.arguments, outcome.argument_count);
    state_->top = function + 1 + outcome.argument_count;
    return pushMetamethodFrame(function, progress, outcome.negates ? CallWord::kNegates : 0);
  }

  Pending settle(const Outcome& outcome) {
    return outcome.needsCall() ? requestCall(outcome, 0) : deliver(outcome.value);
  }

  // The MMBIN that follows has the operation and the operands as the source wrote them.
  Outcome arithmetic() {
    const Bytecode source{code_[1]};
    const auto operation = static_cast<Arithmetic>(source.c() - static_cast<int>(Metamethod::Add));
    const Value immediate = Value::ofInteger(source.sb());
    const Value& first = base_[source.a()];
    const Value& second = source.opcode() == Opcode::MmBin    ? base_[source.b()]
                          : source.opcode() == Opcode::MmBinK ? constant(source.b())
                                                              : immediate;
    return resolveArithmetic(state_, operation, source.k() ? second : first, source.k() ? first : second);
  }

  Outcome comparison() {
    const Value immediate = word_.c() != 0 ? Value::ofFloat(word_.sb()) : Value::ofInteger(word_.sb());
    switch (opcode()) {
      case Opcode::Eq: return resolveEqual(state_, a(), b());
      case Opcode::Lt: return resolveLess(state_, a(), b());
      case Opcode::Le: return resolveLessEqual(state_, a(), b());
      case Opcode::EqK: return resolveEqual(state_, a(), constant(word_.b()));
      case Opcode::EqI: return resolveEqual(state_, a(), immediate);
      case Opcode::LtI: return resolveLess(state_, a(), immediate);
      case Opcode::LeI: return resolveLessEqual(state_, a(), immediate);
      case Opcode::GtI: return resolveLess(state_, immediate, a());
      case Opcode::GeI: return resolveLessEqual(state_, immediate, a());
      default: __builtin_trap();
    }
  }

  Pending self() {
    const Outcome outcome = resolveIndex(state_, b(), registerOrConstant());
    (&a())[1] = b();
    return settle(outcome);
  }

  Pending assign(const Value& object, const Value& key, KeyOrigin origin) {
    return settle(resolveNewIndex(state_, object, key, registerOrConstant(), origin));
  }

  Pending concatenate(int count) {
    const Outcome outcome = resolveConcatenation(state_, &a(), &count);
    return outcome.needsCall() ? requestCall(outcome, count) : advance(1);
  }

  Pending newTable() {
    allocateOrRaise(state_, [this] { return canTakeCell(state_->global, state_->pc->site.cellSize()); });
    a() = Value::ofObject(newTableAt(state_->global, &state_->pc->site));
    if (wideC() > a().table->capacity) reserveElements(state_, a().table, wideC());
    return advance(2);
  }

  Pending setList() {
    const Value* values = &a() + 1;
    vm::setList(state_, a().table, wideC(), values, word_.b() != 0 ? word_.b() : state_->top - values);
    return advance(word_.k() ? 2 : 1);
  }

  Pending vararg() {
    const ptrdiff_t given = varargCount(base_, prototype_->parameter_count);
    const ptrdiff_t count = word_.c() == 0 ? given : word_.c() - 1;
    state_->top = &a();
    ensureStack(state_, count);
    adjustValues(state_->top, count, state_->base - 1 - given, given);
    state_->top += count;
    return advance(1);
  }

  Pending varargOfTable() {
    const ptrdiff_t given = lengthOfVarargTable(state_, b());
    const ptrdiff_t count = word_.c() == 0 ? given : word_.c() - 1;
    const Table* table = b().table;
    state_->top = &a();
    ensureStack(state_, count);
    for (int64_t index = 1; index <= count; ++index)
      push(state_, index <= given ? getInteger(table, index) : Value::nil());
    return advance(1);
  }

  Pending requireUnset() {
    if (a().isNil()) return advance(1);
    raiseError(state_, "global '%s' already defined", word_.bx() != 0 ? constant(word_.bx() - 1).string->data() : "?");
  }

  Pending startGenericLoop() {
    startTraversal(&a());
    markToBeClosed(state_, &a() + kForClosing);
    return advance(word_.bx() + 1);
  }

  // Starts closing the last variable from `level` up, keeping the values below `top`.
  Pending closeNext(Value* level) {
    closeUpvalues(state_, level);
    if (!hasPendingClose(state_, level)) return nullptr;
    const int64_t height = state_->top - base_;
    state_->top = base_ + (height > prototype_->frame_size ? height : prototype_->frame_size) - kProgressSlot;
    return pushMetamethodFrame(pushCloseCall(state_, nullptr), height, 0);
  }

  Pending close() {
    state_->top = base_;
    const Pending pending = closeNext(&a());
    return pending != nullptr ? pending : advance(1);
  }

  Pending closeForReturn() {
    if (word_.b() != 0) state_->top = &a() + word_.b() - 1;
    if (!word_.k()) return nullptr;
    ensureStack(state_, 0);  // the results of a fast form may reach into the extra slots
    base_ = state_->base;
    return closeNext(base_);
  }

  lua_State* state_;
  Value* base_;
  const Prototype* prototype_;
  const uint32_t* code_;
  Bytecode word_;
};

struct Answer {
  Value result;
  int64_t progress;
};

// Leaves a metamethod's frame, which is returning, for that of its instruction.
inline Answer leaveMetamethod(lua_State* state) {
  Value* function = state->base - 1;
  const CallWord call_word = CallWord::of(function);
  const Value result(state->top > state->base ? state->base->tag : Tag::Nil, state->base->bits);
  state->base = function - function[kDistanceSlot].integer;
  state->pc = state->traced_pc = call_word.instruction();
  state->top = state->base;
  const Tag tag = call_word.has(CallWord::kNegates) ? Value::ofBoolean(result.isFalsy()).tag : result.tag;
  return {Value(tag, result.bits), function[kProgressSlot].integer};
}

}  // namespace

[[gnu::flatten]] Transfer startInstruction(lua_State* state) {
  Step step(state);
  if (step.opcode() == Opcode::Call || step.opcode() == Opcode::TailCall) return step.call();
  if (step.opcode() == Opcode::TForCall) return step.callIterator();
  return step.proceed(step.begin());
}

Transfer finishInstruction(lua_State* state) {
  const Answer answer = leaveMetamethod(state);
  Step step(state);
  return step.proceed(step.conclude(answer.result, answer.progress));
}

[[gnu::flatten, gnu::noinline]] void executeSlow(lua_State* state) {
  for (Pending pending = Step(state).begin(); pending != nullptr;) {
    // A C function leaves no Lua frame to run, so it needs no activation.
    if (isHostFunction(*pending)) {
      startCall(state, pending, CallWord::of(pending));
    } else {
      runMetamethod(state, pending);
    }
    const Answer answer = leaveMetamethod(state);
    pending = Step(state).conclude(answer.result, answer.progress);
  }
}

[[gnu::flatten]] void executeByCFunction(lua_State* state, Value* function) {
  if (!isHostFunction(*function) || state->stack_limit - state->top < LUA_MINSTACK) [[unlikely]]
    return executeSlow(state);
  Instruction* pc = state->pc;
  const ptrdiff_t distance = function - state->base;
  function[kDistanceSlot] = Value::ofInteger(distance);
  CallWord::make(function->tag, CallKind::Metamethod, pc).storeIn(function);
  state->base = function + 1;
  const int count = addressOfHostFunction(*function)(state);
  if (!returnsPlainly(state)) [[unlikely]]
    returnFromC(state, count);
  const Value* result = state->top - count;
  state->top = state->base -= distance + 1;
  state->pc = state->traced_pc = pc;
  Step(state).deliver(count != 0 ? Value(result->tag, result->bits) : Value::nil());
}

}  // namespace limb::vm
