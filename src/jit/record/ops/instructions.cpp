// The table from opcodes to their recording, and the instructions that are too small for a file of their own.
#include "jit/record/ops/instructions.h"

#include <array>

#include "jit/record/ops/selects.h"
#include "jit/runtime/helpers.h"

namespace limb::jit {

namespace {

void recordMove(Recorder& recorder, Bytecode code) {
  const int source = recorder.slotOf(code.b());
  guessSteadyValue(recorder, code.b(), false);
  // A number is about to be used as one, and a float is better loaded as one.
  const bool is_number = recorder.observed(source).isNumber() && recorder.touch(source).is_pristine;
  recorder.write(recorder.slotOf(code.a()), is_number ? recorder.readTyped(source) : recorder.read(source));
}

void recordLiteral(Recorder& recorder, Bytecode code) {
  recorder.write(recorder.slotOf(code.a()), recorder.constant(literalAt(recorder, recorder.pc)));
}

void recordLoadNil(Recorder& recorder, Bytecode code) {
  for (int index = 0; index <= code.b(); ++index) recorder.write(recorder.slotOf(code.a() + index), Operand::nil());
}

void recordGetUpvalue(Recorder& recorder, Bytecode code) {
  recorder.write(recorder.slotOf(code.a()), readUpvalue(recorder, code.b()));
}

void recordNot(Recorder& recorder, Bytecode code) {
  const Ref is_false = recorder.builder.invert(recorder.truthOf(recorder.read(recorder.slotOf(code.b()))));
  const bool is_known = recorder.isConstant(is_false);
  recorder.write(recorder.slotOf(code.a()),
                 is_known ? recorder.constant(vm::Value::ofBoolean(recorder.constantOf(is_false) != 0))
                          : Operand::boolean(is_false));
}

void recordNothing(Recorder&, Bytecode) {}

using Rule = void (*)(Recorder&, Bytecode);

struct RuleRange {
  Opcode first;
  Opcode last;
  Rule rule;
};

constexpr RuleRange kRuleRanges[] = {
    {Opcode::Move, Opcode::Move, recordMove},
    {Opcode::LoadI, Opcode::LoadTrue, recordLiteral},
    {Opcode::LoadNil, Opcode::LoadNil, recordLoadNil},
    {Opcode::GetUpval, Opcode::GetUpval, recordGetUpvalue},
    {Opcode::SetUpval, Opcode::SetUpval, recordSetUpvalue},
    {Opcode::GetTabUp, Opcode::GetField, recordIndex},
    {Opcode::SetTabUp, Opcode::SetField, recordNewIndex},
    {Opcode::NewTable, Opcode::NewTable, recordNewTable},
    {Opcode::Self, Opcode::Self, recordIndex},
    {Opcode::AddI, Opcode::Shr, recordArithmetic},
    {Opcode::MmBin, Opcode::MmBinK, recordNothing},  // part of the instruction before
    {Opcode::Unm, Opcode::BNot, recordArithmetic},
    {Opcode::Not, Opcode::Not, recordNot},
    {Opcode::Len, Opcode::Len, recordLength},
    {Opcode::Concat, Opcode::Concat, recordConcatenation},
    {Opcode::Close, Opcode::Close, recordClose},
    {Opcode::Tbc, Opcode::Tbc, recordToBeClosed},
    {Opcode::Jmp, Opcode::Jmp, recordNothing},
    {Opcode::Eq, Opcode::GeI, recordComparison},
    {Opcode::Test, Opcode::Test, recordTest},
    {Opcode::TestSet, Opcode::TestSet, recordTestSet},
    {Opcode::Call, Opcode::TailCall, recordCall},
    {Opcode::Return, Opcode::Return1, recordReturn},
    {Opcode::ForLoop, Opcode::ForLoop, recordForLoop},
    {Opcode::ForPrep, Opcode::ForPrep, recordForPrep},
    {Opcode::TForPrep, Opcode::TForPrep, recordIteratorPrep},
    {Opcode::TForCall, Opcode::TForCall, recordIteratorCall},
    {Opcode::TForLoop, Opcode::TForLoop, recordIteratorLoop},
    {Opcode::SetList, Opcode::SetList, recordSetList},
    {Opcode::Closure, Opcode::Closure, recordClosure},
    {Opcode::Vararg, Opcode::Vararg, recordVararg},
    {Opcode::VarargPrep, Opcode::VarargPrep, recordVarargPrep},
    {Opcode::ExtraArg, Opcode::ExtraArg, recordNothing},
};

// Fails to compile unless the ranges cover every opcode, in order.
consteval std::array<Rule, vm::kOpcodeCount> ruleTable() {
  std::array<Rule, vm::kOpcodeCount> rules{};
  int next = 0;
  for (const RuleRange& range : kRuleRanges) {
    if (static_cast<int>(range.first) != next) __builtin_unreachable();
    while (next <= static_cast<int>(range.last)) rules[next++] = range.rule;
  }
  if (next != vm::kOpcodeCount) __builtin_unreachable();
  return rules;
}
constexpr auto kRules = ruleTable();

// What the runtime has put in the stack replaces whatever the recorder knew.
void forgetWritten(Recorder& recorder, Bytecode code) {
  const vm::RegisterRange written = vm::registersWrittenBy(code);
  const int end = std::min(recorder.slotOf(written.end), std::max(recorder.top, recorder.slotOf(written.first) + 4));
  for (int slot = recorder.slotOf(written.first); slot < std::min(end, recorder.slotOf(written.end)); ++slot) {
    recorder.slots[slot] = {};
  }
}

}  // namespace

vm::Value literalAt(Recorder& recorder, int pc) {
  const Bytecode code = recorder.flow().at(pc);
  switch (code.opcode()) {
    case Opcode::LoadI: return vm::Value::ofInteger(code.sbx());
    case Opcode::LoadF: return vm::Value::ofFloat(code.sbx());
    case Opcode::LoadK: return recorder.prototype()->constants[code.bx()];
    case Opcode::LoadKX: return recorder.prototype()->constants[recorder.flow().at(pc + 1).ax()];
    default: return vm::Value::ofBoolean(code.opcode() == Opcode::LoadTrue);
  }
}

Operand constantOperand(Recorder& recorder, int index) {
  return recorder.constant(recorder.prototype()->constants[index]);
}

Operand registerOrConstant(Recorder& recorder, Bytecode code) {
  return code.k() ? constantOperand(recorder, code.c()) : recorder.read(recorder.slotOf(code.c()));
}

void recordInstruction(Recorder& recorder) {
  const Bytecode code = recorder.flow().at(recorder.pc);
  recorder.next_pc = recorder.flow().successorsOf(recorder.pc).targets[0];
  kRules[static_cast<int>(code.opcode())](recorder, code);
}

void publishState(Recorder& recorder) {
  recorder.flush();
  dag::Builder& builder = recorder.builder;
  const Ref thread = recorder.thread();
  builder.store(thread, offsetof(lua_State, base), recorder.addressOf(recorder.frame().base), memory::kThread);
  builder.store(thread, offsetof(lua_State, pc), builder.address(recorder.instruction()), memory::kThread);
  if (!recorder.open.exists()) return;
  const Ref size = builder.binary(dag::Op::Shl, recorder.open.count, recorder.i64(4));
  const Ref end = builder.binary(dag::Op::Add, recorder.addressOf(recorder.open.first), size);
  builder.store(thread, offsetof(lua_State, top), end, memory::kThread);
  recorder.open = {};
}

void recordSlowly(Recorder& recorder) {
  const Bytecode code = recorder.flow().at(recorder.pc);
  publishState(recorder);
  const Ref next = recorder.call(dag::kI64, &executeInstruction, {recorder.thread()}, kAnyEffects);
  forgetWritten(recorder, code);
  recorder.forgetRegisters();
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc);
  if (successors.count < 2) return;
  // Which way it goes is not known yet. If it goes the other way, the trace ends with an exit for each.
  const auto fall_through = reinterpret_cast<int64_t>(recorder.prototype()->instructions + successors.targets[0]);
  recorder.touch(recorder.slotOf(recorder.flow().liveTop(successors.targets[0])));
  recorder.guardBranch(recorder.compare(dag::Condition::Equal, next, fall_through), successors.targets[1]);
}

}  // namespace limb::jit
