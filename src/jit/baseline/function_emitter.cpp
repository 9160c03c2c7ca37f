// See function_emitter.h.
#include "jit/baseline/function_emitter.h"

#include <algorithm>
#include <array>
#include <utility>

#include "jit/baseline/field_sites.h"
#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"
#include "vm/bytecode/control_flow.h"
#include "vm/debug/hook_mask.h"

namespace limb::jit::baseline {
namespace {

using Section = isel::MacroAssembler::Section;

// A word that is only an operand of the one before.
void emitNothing(FunctionEmitter&, Bytecode) {}

constexpr auto kTemplates = [] {
  using enum Opcode;
  std::array<Template*, vm::kOpcodeCount> templates{};
  const auto set = [&templates](Template* emit, std::initializer_list<Opcode> opcodes) {
    for (const Opcode opcode : opcodes) templates[static_cast<int>(opcode)] = emit;
  };
  for (size_t index = 0; index < templates.size(); ++index) {
    const auto opcode = static_cast<Opcode>(index);
    if (vm::isArithmetic(opcode)) set(emitArithmetic, {opcode});
    if (vm::isTest(opcode)) set(emitTest, {opcode});
    if (vm::hasTrait(opcode, vm::kLiteral)) set(emitLiteral, {opcode});
    if (vm::hasTrait(opcode, vm::kReturns)) set(emitReturn, {opcode});
  }
  set(emitNothing, {MmBin, MmBinI, MmBinK, ExtraArg});
  set(emitGenerally, {Tbc, SetList, RequireUnset, VarargOfTable});
  set(emitGetVararg, {GetVararg});
  set(emitMove, {Move});
  set(emitLoadNil, {LoadNil});
  set(emitGetUpvalue, {GetUpval});
  set(emitSetUpvalue, {SetUpval});
  set(emitGetField, {GetTabUp, GetField});
  set(emitGetIndexed, {GetTable, GetI});
  set(emitSetField, {SetTabUp, SetField});
  set(emitSetIndexed, {SetTable, SetI});
  set(emitSelf, {Self});
  set(emitNewTable, {NewTable});
  set(emitUnary, {Unm, BNot});
  set(emitNot, {Not});
  set(emitLength, {Len});
  set(emitConcat, {Concat});
  set(emitClose, {Close});
  set(emitJump, {Jmp});
  set(emitCall, {Call});
  set(emitTailCall, {TailCall});
  set(emitForPrep, {ForPrep});
  set(emitForLoop, {ForLoop});
  set(emitIteratorPrep, {TForPrep});
  set(emitIteratorCall, {TForCall});
  set(emitIteratorLoop, {TForLoop});
  set(emitClosure, {Closure});
  set(emitVararg, {Vararg});
  set(emitVarargPrep, {VarargPrep});
  return templates;
}();
static_assert(std::ranges::count(kTemplates, nullptr) == 0, "every opcode needs a template");

}  // namespace

size_t mostDataFor(const vm::Prototype* prototype) { return (prototype->code.size + 1) * sizeof(FieldSite); }

void emitGenerally(FunctionEmitter& emitter, Bytecode) {
  emitter.goTo(emitter.routines.step);
  emitter.forgetAll();
}

FunctionEmitter::FunctionEmitter(vm::Prototype* function, CodeSpace& space, isel::MacroAssembler& assembler,
                                 Settings wanted)
    : prototype(function),
      routines(space.data().routines),
      code(assembler),
      settings(wanted),
      space_(space),
      labels_(function->code.size),
      is_target_(function->code.size),
      points_(function->code.size) {}

void FunctionEmitter::findTargets() {
  const auto mark = [this](int target) {
    if (!is_target_[target]) labels_[target] = code.newLabel();
    is_target_[target] = true;
  };
  for (int pc = 0; pc < prototype->code.size; ++pc) {
    const Bytecode word = at(pc);
    const vm::Successors successors = vm::successorsOf(word, pc);
    if (vm::isTest(word.opcode())) {
      if (at(pc + 1).sj() < 0) mark(pc + 2);
    } else if (successors.count == 2 || word.opcode() == Opcode::Jmp || word.opcode() == Opcode::TForPrep ||
               word.opcode() == Opcode::LFalseSkip) {
      for (const int target : successors) mark(target);
    }
  }
}

// The test before a JMP has made that jump already, if it is forward. The runtime may still come back to the JMP.
void FunctionEmitter::startBytecode() {
  const bool is_taken_by_test = pc_ > 0 && vm::isTest(at(pc_ - 1).opcode());
  code.switchTo(Section::Cold);
  CodePoint& point = points_[pc_];
  point.cold = code.offset();
  code.switchTo(is_taken_by_test && at(pc_).sj() >= 0 ? Section::Cold : Section::Hot);
  if (is_target_[pc_]) {
    code.bind(labels_[pc_]);
    if (!is_taken_by_test) forgetAll();
  }
  point.hot = code.offset();
  point.assumptions = is_taken_by_test ? Assumptions{} : now_;
  needs_general_ = false;
}

// The template's own cold code comes first, since a return may go there.
void FunctionEmitter::emitBytecode() {
  Template* emit = kTemplates[static_cast<int>(at(pc_).opcode())];
  const bool is_counted = settings.counts_instructions && emit != emitNothing && vm::isCounted(prototype, pc_);
  const Label due = is_counted ? code.newLabel() : Label{};
  if (is_counted) {
    code.move(kTemporary, kContext.field(offsetof(vm::Global, running)));
    code.countDown(kTemporary.field(offsetof(lua_State, hook_countdown), 4), false, due);
  }
  emit(*this, at(pc_));
  code.switchTo(Section::Cold);
  if (needs_general_) {
    code.bind(general_);
    goTo(routines.step);
  }
  if (is_counted) {
    code.bind(due);
    goTo(routines.serve_countdown);
  }
}

std::span<const uint8_t> FunctionEmitter::run(CompiledFunction& result) {
  code.start(space_.cache().next());
  findTargets();
  result.address = space_.cache().next();
  result.call_counter = emitPrologue(*this);
  for (pc_ = 0; pc_ < prototype->code.size; ++pc_) {
    startBytecode();
    emitBytecode();
  }
  const std::span<const uint8_t> bytes = code.finish();
  for (int pc = 0; pc < prototype->code.size; ++pc) {
    points_[pc].cold += code.coldStart();
    if (pc > 0 && vm::isTest(at(pc - 1).opcode()) && at(pc).sj() >= 0) points_[pc].hot += code.coldStart();
  }
  result.size = static_cast<uint32_t>(bytes.size());
  result.points = std::move(points_);
  return bytes;
}

Label FunctionEmitter::general() {
  if (!std::exchange(needs_general_, true)) general_ = code.newLabel();
  return general_;
}

void FunctionEmitter::goTo(const void* routine) {
  code.move(kSecond, number(pc_));
  code.jump(Place::constant(routine));
}

void FunctionEmitter::jumpBack(int target) {
  const Label served = code.newLabel();
  code.countDown(newCounter(settings.first_loop_count), false, served);
  code.branch(Condition::Equal, kContext.field(offsetof(vm::Global, interrupts), 4), number(0), labelOf(target));
  code.bind(served);
  goTo(routines.serve_loop);
}

void FunctionEmitter::pollAfterAllocating() {
  const Label served = coldly([this] { goTo(routines.serve_allocation); });
  code.branch(Condition::NotEqual, kContext.field(offsetof(vm::Global, interrupts), 4), number(0), served);
}

void FunctionEmitter::passArguments(std::initializer_list<Place> arguments) {
  const isel::Register* next = isel::kArgumentRegisters;
  for (const Place& argument : arguments) {
    const bool is_memory = argument.kind == Place::Kind::Memory || argument.kind == Place::Kind::Absolute;
    is_memory ? code.moveAddress(Place::of(*next++), argument) : code.move(Place::of(*next++), argument);
  }
}

void FunctionEmitter::rejoinWithValue(Label done) {
  code.branch(Condition::NotEqual, kTag, number(kDeclinedTag), done);
  goTo(routines.step);
}

void FunctionEmitter::rejoinIfTrue(Label done) {
  code.branch(Condition::NotEqual, kPayload.sized(1), number(0), done);
  goTo(routines.step);
}

void FunctionEmitter::requireValue() {
  code.branch(Condition::Equal, kTag, number(kDeclinedTag), general());
  forgetCached();
}

void FunctionEmitter::requireTrue() {
  code.branch(Condition::Equal, kPayload.sized(1), number(0), general());
  forgetCached();
}

void FunctionEmitter::storeInObject(Label done) {
  const Label barrier = coldly([&] {
    call(noteStore, {kFirst, kSecond, kContext});
    code.jump(done);
  });
  code.move(kSecond.field(0), kPayload);
  code.move(tagIn(kSecond), kTag);
  code.branch(Condition::LessU, kTag, number(Tag::ShortString), done);
  code.branchOnBits(kFirst.field(offsetof(vm::Object, mark), 1), vm::kMarkNeedsBarrier, true, barrier);
  code.bind(done);
  forgetCached();
}

void FunctionEmitter::loadFrom(Place value) {
  code.move(kTag, tagIn(value));
  code.move(kPayload, value.field(0));
  forgetCached();
}

void FunctionEmitter::load(int index) {
  if (index != now_.cached) loadFrom(slot(index));
  now_.cached = static_cast<uint8_t>(index);
}

void FunctionEmitter::store(int index) {
  code.move(slot(index), kPayload);
  code.move(tagIn(slot(index)), kTag);
  forget(index);
  now_.cached = static_cast<uint8_t>(index);
}

void FunctionEmitter::storeConstant(Place to, const vm::Value& value) {
  if (value.tag > Tag::True) {
    const bool is_short = value.integer == static_cast<int32_t>(value.integer);
    if (!is_short) code.move(kTemporary, number(value.integer));
    code.move(to.field(0), is_short ? number(value.integer) : kTemporary);
  }
  code.move(tagIn(to), number(value.tag));
}

void FunctionEmitter::requireTag(int index, Tag tag, Label otherwise) {
  if (tag != Tag::Table || !isTable(index)) code.branch(Condition::NotEqual, tagOf(index), number(tag), otherwise);
}

void FunctionEmitter::loadTable(int index) {
  if (!isTable(index)) requireTag(index, Tag::Table, general());
  code.move(kFirst, payloadOf(index));
  if (settings.trusts_checks) learnTable(index);
}

void FunctionEmitter::loadUpvalue(Place to, int index) {
  code.move(to, slot(-1));
  code.move(to, to.field(static_cast<int64_t>(sizeof(vm::LuaClosure) + index * sizeof(vm::Upvalue*))));
}

bool FunctionEmitter::isTable(int index) const { return std::ranges::count(now_.tables, index) != 0; }

// The highest register gives way, which is the likeliest to be a temporary.
void FunctionEmitter::learnTable(int index) {
  if (!isTable(index)) *std::ranges::max_element(now_.tables) = static_cast<uint8_t>(index);
}

void FunctionEmitter::forget(int index) {
  if (now_.cached == index) forgetCached();
  std::ranges::replace(now_.tables, static_cast<uint8_t>(index), kNoRegister);
}

}  // namespace limb::jit::baseline
