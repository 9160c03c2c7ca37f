// Emits instructions and finishes prototypes, word for word as `luac` would.
#include "vm/parse/assembler.h"

#include "vm/bytecode/encoding.h"
#include "vm/exec/error.h"
#include "vm/object/number.h"

namespace limb::vm {
namespace {

constexpr int kMinFrameSize = 2;
constexpr int kMaxJumpChain = 100;

bool fitsLineDelta(int delta) { return delta > kAbsoluteLineMark && delta <= INT8_MAX; }

bool fitsSignedBx(int64_t value) {
  return value >= -Bytecode::kBxBias && value <= Bytecode::kMaxBx - Bytecode::kBxBias;
}

// Lua 5.5 lists a float anew each time if the next one from zero is a whole number.
bool isAlwaysRepeated(const Value& constant) {
  int64_t whole = 0;
  return kIsLua55 && constant.isFloat() && constant.number != 0 &&
         floatToInteger(constant.number * (1 + 0x1p-52), &whole);
}

}  // namespace

Assembler::Assembler(lua_State* state, Lexer& lexer, Symbols& symbols, AssemblerStacks& stacks, int first_line)
    : state_(state),
      lexer_(lexer),
      symbols_(symbols),
      stacks_(stacks),
      prototype_(symbols.newPrototype()),
      first_instruction_(stacks.code.size()),
      first_constant_(stacks.constants.size()),
      first_child_(stacks.children.size()) {
  prototype_->first_line = first_line;
  prototype_->listed_frame_size = kMinFrameSize;
}

void Assembler::checkLimit(size_t count, int limit, const char* what) {
  if (count <= static_cast<size_t>(limit)) return;
  const int line = prototype_->first_line;
  const char* function = line == 0 ? "main function" : pushFormatted(state_, "function at line %d", line);
  lexer_.failNearToken(pushFormatted(state_, "too many %s (limit is %d) in %s", what, limit, function));
}

int Assembler::lineBefore(int pc) const {
  return pc == 0 ? prototype_->first_line : stacks_.code[first_instruction_ + pc - 1].line;
}

int Assembler::emit(Bytecode code) {
  const int place = pc();
  if (place == INT32_MAX) raiseError(state_, "too many opcodes (limit is %d)", INT32_MAX);
  const int line = lexer_.consumedLine();
  const bool is_absolute = line_run_ >= kMaxLineDeltaRun || !fitsLineDelta(line - lineBefore(place));
  line_run_ = is_absolute ? 1 : line_run_ + 1;
  stacks_.code.push({code, line, is_absolute});
  return place;
}

void Assembler::setLastLine(int line) {
  AssemblerStacks::Emitted& last = stacks_.code.last();
  last.line = line;
  if (fitsLineDelta(line - lineBefore(pc() - 1))) return;
  last.has_absolute_line = true;
  line_run_ = 1;
}

void Assembler::replaceLast(Bytecode code) {
  stacks_.code.last().code = code;
  setLastLine(lexer_.consumedLine());
}

Bytecode* Assembler::mergeableLast(Opcode opcode) const {
  return pc() > last_label_ && at(pc() - 1).opcode() == opcode ? &at(pc() - 1) : nullptr;
}

void Assembler::emitNils(int first, int count) {
  int end = first + count;
  if (Bytecode* last = mergeableLast(Opcode::LoadNil)) {
    const int last_end = last->a() + last->b() + 1;
    if (first <= last_end && last->a() <= end) {
      if (last->a() < first) first = last->a();
      if (last_end > end) end = last_end;
      *last = Bytecode::make(Opcode::LoadNil, first, end - first - 1, 0);
      return;
    }
  }
  emit(Opcode::LoadNil, first, count - 1);
}

void Assembler::emitLoad(int target, const Value& constant) {
  int64_t integer = constant.integer;
  if (constant.isNil()) {
    emitNils(target, 1);
  } else if (constant.tag == Tag::False || constant.tag == Tag::True) {
    emit(constant.isFalsy() ? Opcode::LoadFalse : Opcode::LoadTrue, target);
  } else if ((constant.isInteger() || (constant.isFloat() && floatToInteger(constant.number, &integer))) &&
             fitsSignedBx(integer)) {
    emit(Bytecode::makeABx(constant.isFloat() ? Opcode::LoadF : Opcode::LoadI, target, integer + Bytecode::kBxBias));
  } else {
    emitLoadListed(target, addConstant(constant));
  }
}

void Assembler::emitLoadListed(int target, int index) {
  if (index <= Bytecode::kMaxBx) {
    emit(Bytecode::makeABx(Opcode::LoadK, target, index));
  } else {
    emit(Opcode::LoadKX, target);
    emit(Bytecode::makeAx(Opcode::ExtraArg, index));
  }
}

int Assembler::label() { return last_label_ = pc(); }

JumpList Assembler::jump() {
  if (pc() >= Bytecode::kMaxAx) lexer_.failNearToken("control structure too long");
  const int place = emit(Bytecode::makeAx(Opcode::Jmp, 0));
  return {place, place};
}

void Assembler::join(JumpList* list, JumpList other) {
  if (other.isEmpty()) return;
  if (list->isEmpty()) {
    list->first = other.first;
  } else {
    at(list->last) = Bytecode::makeAx(Opcode::Jmp, other.first + 1);
  }
  list->last = other.last;
}

Bytecode& Assembler::controlOf(int jump) const {
  return jump > 0 && isTest(at(jump - 1).opcode()) ? at(jump - 1) : at(jump);
}

void Assembler::setTarget(int jump, int target) {
  const int distance = target - jump - 1;
  if (distance < -Bytecode::kJumpBias || distance > Bytecode::kMaxAx - Bytecode::kJumpBias) {
    lexer_.failNearToken("control structure too long");
  }
  at(jump).setSJ(distance);
}

bool Assembler::deliver(int jump, int value_register) {
  Bytecode& test = controlOf(jump);
  if (test.opcode() != Opcode::TestSet) return false;
  if (value_register == kNoRegister || value_register == test.b()) {
    test = Bytecode::make(Opcode::Test, test.b(), 0, 0, test.k());
  } else {
    test.setA(value_register);
  }
  return true;
}

void Assembler::aim(JumpList list, int value_target, int value_register, int other_target) {
  for (int jump = list.first, next = 0; jump != kNoJump; jump = next) {
    next = nextInList(jump);
    setTarget(jump, deliver(jump, value_register) ? value_target : other_target);
  }
}

bool Assembler::allDeliverValues(JumpList list) const {
  for (int jump = list.first; jump != kNoJump; jump = nextInList(jump)) {
    if (controlOf(jump).opcode() != Opcode::TestSet) return false;
  }
  return true;
}

void Assembler::dropValues(JumpList list) {
  for (int jump = list.first; jump != kNoJump; jump = nextInList(jump)) deliver(jump, kNoRegister);
}

void Assembler::setLoopDistance(int pc, int distance) {
  if (distance > Bytecode::kMaxBx) lexer_.failNearToken("control structure too long");
  at(pc).setBx(distance);
}

void Assembler::requireRegisters(int count) {
  const int size = free_register + count;
  if (size <= prototype_->listed_frame_size) return;
  if (!kIsLua55 && size >= kNoRegister) lexer_.failNearToken("function or expression needs too many registers");
  checkLimit(size, kNoRegister, "registers");
  prototype_->listed_frame_size = size;
}

int Assembler::reserve(int count) {
  requireRegisters(count);
  free_register += count;
  return free_register - count;
}

// The chunk remembers one index for a constant. So in Lua 5.4, after a nested function has used it, the parent may list
// it twice.
int Assembler::addConstant(const Value& constant) {
  const auto count = static_cast<int>(stacks_.constants.size() - first_constant_);
  int& index = symbols_.lastIndexOf(constant);
  if (index >= 0 && index < count && !isAlwaysRepeated(constant)) {
    const Value& listed = this->constant(index);
    if (listed.tag == constant.tag && listed.bits == constant.bits) return index;
  }
  if (count == Bytecode::kMaxAx) raiseError(state_, "too many constants (limit is %d)", count);
  stacks_.constants.push(constant);
  if (kIsLua55) stacks_.outer_indices.push(index);
  return index = count;
}

int Assembler::addChild(Prototype* child) {
  const auto count = static_cast<int>(stacks_.children.size() - first_child_);
  if (count == Bytecode::kMaxBx) raiseError(state_, "too many functions (limit is %d)", count);
  stacks_.children.push(child);
  return count;
}

// What a return must clean up is known only at the end of the function.
void Assembler::completeReturn(Bytecode& code) const {
  if (!closes_on_return && !prototype_->is_vararg) return;
  if (code.opcode() != Opcode::TailCall) code.setOpcode(Opcode::Return);
  code.setK(closes_on_return);
  if (prototype_->is_vararg) code.setC(prototype_->parameter_count + 1);
}

// So is whether its extra arguments are in a table.
void Assembler::completeVarargs(Bytecode& code) const {
  if (code.opcode() == Opcode::GetVararg) code.setOpcode(Opcode::GetTable);
  if (code.opcode() != Opcode::Vararg) return;
  code.setOpcode(Opcode::VarargOfTable);
  code.setK(true);
}

void Assembler::restoreOuterIndices() {
  for (size_t index = stacks_.outer_indices.size(); index-- > first_constant_;)
    symbols_.lastIndexOf(stacks_.constants[index]) = stacks_.outer_indices[index];
  stacks_.outer_indices.resize(first_constant_);
}

void Assembler::shortenJump(int pc) {
  int target = pc;
  for (int hops = 0; hops < kMaxJumpChain && at(target).opcode() == Opcode::Jmp; ++hops) target += at(target).sj() + 1;
  setTarget(pc, target);
}

void Assembler::storeLines() {
  const AssemblerStacks::Emitted* emitted = &stacks_.code[first_instruction_];
  size_t absolute_count = 0;
  for (int index = 0; index < pc(); ++index) absolute_count += emitted[index].has_absolute_line ? 1 : 0;
  allocateBlock(state_, &prototype_->line_deltas, pc());
  allocateBlock(state_, &prototype_->absolute_lines, absolute_count);
  AbsoluteLine* absolute = prototype_->absolute_lines.data;
  for (int index = 0; index < pc(); ++index) {
    const auto& [code, line, is_absolute] = emitted[index];
    prototype_->line_deltas[index] = is_absolute ? kAbsoluteLineMark : static_cast<int8_t>(line - lineBefore(index));
    if (is_absolute) *absolute++ = {index, line};
  }
}

void Assembler::finish() {
  allocateBlock(state_, &prototype_->code, pc());
  for (int index = 0; index < pc(); ++index) {
    const Opcode opcode = at(index).opcode();
    if (opcode == Opcode::Jmp) shortenJump(index);
    if (hasTrait(opcode, kLeaves)) completeReturn(at(index));
    if (prototype_->has_vararg_table) completeVarargs(at(index));
    prototype_->code[index] = at(index).word;
  }
  settleFrameSize(prototype_);
  if (kIsLua55) restoreOuterIndices();
  storeLines();
  stacks_.code.resize(first_instruction_);
  popInto(state_, stacks_.constants, first_constant_, &prototype_->constants);
  popInto(state_, stacks_.children, first_child_, &prototype_->children);
  prototype_->source = lexer_.chunkName();
  objectBarrier(state_->global, prototype_);
}

}  // namespace limb::vm
