// The table from opcodes to their recording, and the instructions that are too small for a file of their own.
#include "jit/record/ops/instructions.h"

#include <array>

#include "jit/record/ops/selects.h"
#include "jit/runtime/helpers.h"
#include "vm/bytecode/literals.h"

namespace limb::jit {

namespace {

Next recordMove(Recorder& recorder, Bytecode code) {
  const int source = recorder.slotOf(code.b());
  guessInvariant(recorder, code.b(), false);
  // A number is typed now, since its next use will need that. A float can then be loaded into a float register.
  const bool is_number = recorder.observed(source).isNumber() && recorder.slot(source).is_from_entry;
  recorder.write(recorder.slotOf(code.a()), is_number ? recorder.readTyped(source) : recorder.read(source));
  return {};
}

Next recordLiteral(Recorder& recorder, Bytecode code) {
  recorder.write(recorder.slotOf(code.a()), recorder.constant(vm::literalAt(recorder.prototype(), recorder.pc())));
  return {};
}

Next recordLoadNil(Recorder& recorder, Bytecode code) {
  for (int index = 0; index <= code.b(); ++index) recorder.write(recorder.slotOf(code.a() + index), TraceValue::nil());
  return {};
}

Next recordGetUpvalue(Recorder& recorder, Bytecode code) {
  recorder.write(recorder.slotOf(code.a()), readUpvalue(recorder, code.b()));
  return {};
}

Next recordNot(Recorder& recorder, Bytecode code) {
  const Ref is_false = recorder.builder.invert(recorder.truthOf(recorder.read(recorder.slotOf(code.b()))));
  const bool is_known = recorder.isConstant(is_false);
  recorder.write(recorder.slotOf(code.a()),
                 is_known ? recorder.constant(vm::Value::ofBoolean(recorder.constantOf(is_false) != 0))
                          : TraceValue::boolean(is_false));
  return {};
}

Next recordNothing(Recorder&, Bytecode) { return {}; }

using Rule = Next (*)(Recorder&, Bytecode);

struct OpcodeRule {
  Opcode opcode;
  Rule rule;
};

constexpr OpcodeRule kOpcodeRules[] = {
    {Opcode::Move, recordMove},
    {Opcode::LoadNil, recordLoadNil},
    {Opcode::GetUpval, recordGetUpvalue},
    {Opcode::SetUpval, recordSetUpvalue},
    {Opcode::NewTable, recordNewTable},
    {Opcode::MmBin, recordNothing},  // part of the instruction before
    {Opcode::MmBinI, recordNothing},
    {Opcode::MmBinK, recordNothing},
    {Opcode::ExtraArg, recordNothing},
    {Opcode::Unm, recordArithmetic},
    {Opcode::BNot, recordArithmetic},
    {Opcode::Not, recordNot},
    {Opcode::Len, recordLength},
    {Opcode::Concat, recordConcatenation},
    {Opcode::Close, recordClose},
    {Opcode::Tbc, recordToBeClosed},
    {Opcode::Jmp, recordNothing},
    {Opcode::Test, recordTest},
    {Opcode::TestSet, recordTestSet},
    {Opcode::Call, recordCall},
    {Opcode::TailCall, recordCall},
    {Opcode::ForLoop, recordForLoop},
    {Opcode::ForPrep, recordForPrep},
    {Opcode::TForPrep, recordIteratorPrep},
    {Opcode::TForCall, recordIteratorCall},
    {Opcode::TForLoop, recordIteratorLoop},
    {Opcode::SetList, recordSetList},
    {Opcode::Closure, recordClosure},
    {Opcode::Vararg, recordVararg},
    {Opcode::VarargPrep, recordVarargPrep},
    {Opcode::GetVararg, recordGetVararg},
    {Opcode::VarargOfTable, recordVarargOfTable},
    {Opcode::RequireUnset, [](Recorder& recorder, Bytecode) { return recordSlowly(recorder); }},
};

// For the opcodes that have no rule of their own.
struct TraitRule {
  vm::OpcodeTrait trait;
  Rule rule;
};

constexpr TraitRule kTraitRules[] = {
    {vm::kLiteral, recordLiteral},       {vm::kIndexes, recordIndex},   {vm::kAssigns, recordNewIndex},
    {vm::kArithmetic, recordArithmetic}, {vm::kTest, recordComparison}, {vm::kReturns, recordReturn},
};

// Fails to compile for an opcode that has no rule.
constexpr Rule ruleFor(Opcode opcode) {
  for (const OpcodeRule& row : kOpcodeRules) {
    if (row.opcode == opcode) return row.rule;
  }
  for (const TraitRule& row : kTraitRules) {
    if (vm::hasTrait(opcode, row.trait)) return row.rule;
  }
  __builtin_unreachable();
}

constexpr auto kRules = [] {
  std::array<Rule, vm::kOpcodeCount> rules{};
  for (int index = 0; index < vm::kOpcodeCount; ++index) rules[index] = ruleFor(static_cast<Opcode>(index));
  return rules;
}();

// What the runtime has put in the stack replaces whatever the recorder knew.
void forgetWritten(Recorder& recorder, Bytecode code) {
  const vm::RegisterRange written = vm::registersWrittenBy(code);
  const int end = std::min(recorder.slotOf(written.end), std::max(recorder.top(), recorder.slotOf(written.first) + 4));
  for (int slot = recorder.slotOf(written.first); slot < std::min(end, recorder.slotOf(written.end)); ++slot) {
    recorder.forget(slot);
  }
}

}  // namespace

TraceValue constantOperand(Recorder& recorder, int index) {
  return recorder.constant(recorder.prototype()->constants[index]);
}

TraceValue registerOrConstant(Recorder& recorder, Bytecode code) {
  return code.k() ? constantOperand(recorder, code.c()) : recorder.read(recorder.slotOf(code.c()));
}

Next recordInstruction(Recorder& recorder) {
  const Bytecode code = recorder.bytecode();
  return kRules[static_cast<int>(code.opcode())](recorder, code);
}

void publishState(Recorder& recorder) {
  recorder.flush();
  dag::Builder& builder = recorder.builder;
  const Ref thread = recorder.thread();
  builder.store(thread, offsetof(lua_State, base), recorder.addressOf(recorder.frame().base), memory::kThread);
  builder.store(thread, offsetof(lua_State, pc), builder.address(recorder.instruction()), memory::kThread);
  if (!recorder.openList().exists()) return;
  const Ref size = builder.binary(dag::Op::Shl, recorder.openList().count, recorder.i64(4));
  const Ref end = builder.binary(dag::Op::Add, recorder.addressOf(recorder.openList().first), size);
  builder.store(thread, offsetof(lua_State, top), end, memory::kThread);
  recorder.setOpenList({});
}

Next recordByCFunction(Recorder& recorder, const TraceValue& handler, std::initializer_list<TraceValue> arguments) {
  const Bytecode code = recorder.bytecode();
  const Opcode opcode = code.opcode();
  const bool is_access = vm::hasTrait(opcode, vm::kIndexes) || vm::hasTrait(opcode, vm::kAssigns);
  if (!is_access && !vm::isArithmetic(opcode) && opcode != Opcode::Len && opcode != Opcode::Unm)
    return recordSlowly(recorder);
  const int frame_end = recorder.slotOf(recorder.prototype()->frame_size);
  const int function = frame_end + vm::kMetamethodGap;
  int slot = function;
  recorder.assign(slot, handler);
  for (const TraceValue& argument : arguments) recorder.assign(++slot, argument);
  recorder.setOpenList({function + 1, recorder.i64(slot - function)});
  publishState(recorder);
  recorder.callOut(dag::kVoid, &executeByCFunction, recorder.thread(), recorder.addressOf(function));
  recorder.forgetFrom(frame_end);
  forgetWritten(recorder, code);
  recorder.forgetRegisters();
  return {};
}

Next recordSlowly(Recorder& recorder) {
  const Bytecode code = recorder.bytecode();
  publishState(recorder);
  const Ref next = recorder.callOut(dag::kI64, &executeInstruction, recorder.thread());
  forgetWritten(recorder, code);
  recorder.forgetRegisters();
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc());
  if (successors.count < 2) return {};
  // The interpreter has not run it yet, so the trace bets on falling through. If it jumps, the trace is cut here.
  const auto fall_through = reinterpret_cast<int64_t>(recorder.prototype()->instructions + successors.targets[0]);
  recorder.guardBranch(recorder.compare(dag::Condition::Equal, next, fall_through), successors.targets[1]);
  return {};
}

}  // namespace limb::jit
