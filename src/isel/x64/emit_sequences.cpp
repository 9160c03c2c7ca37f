// The pseudo-instructions that stand for a choice of instructions, or for several with branches among them.
#include <algorithm>
#include <cstddef>

#include "isel/x64/assembly/inline_assembly.h"
#include "isel/x64/emitter.h"

namespace limb::isel {
namespace {

Operand indexed(Register base, Register index, int scale) {
  Operand address = memoryAt(base, 0, 0);
  address.index_reg = index;
  address.shift = __builtin_ctz(scale);
  return address;
}

Operand firstCellOf(int32_t run) { return memoryAt(kContextRegister, run + offsetof(CellRun, first)); }
Operand lastCellOf(int32_t run) { return memoryAt(kContextRegister, run + offsetof(CellRun, last)); }

}  // namespace

void Emitter::emitSum(std::span<const Operand> operands) {
  const Operand& result = operands[0];
  if (operands[1].reg == result.reg) return emit_.encode(Inst::Add, operands);
  if (operands[2].reg == result.reg) return emit_(Inst::Add, {result, physical(operands[1].reg, result.size)});
  Operand address = memoryAt(operands[1].reg, operands[2].isRegister() ? 0 : operands[2].number, 0);
  address.index_reg = operands[2].reg;
  emit_(Inst::Lea, {result, address});
}

// With one register for both halves, mulx leaves the high one.
void Emitter::emitMulHigh(std::span<const Operand> operands) {
  Operand both[6] = {operands[0]};
  std::ranges::copy(operands, both + 1);
  emit_.encode(Inst::Mulx, {both, operands.size() + 1});
}

// On most processors a 64-bit division takes several times as long as a 32-bit one, and most operands are small.
void Emitter::emitDivide(std::span<const Operand> operands) {
  const Operand& low = operands[0];
  const Operand& high = operands[1];
  const Operand& divisor = operands[3];
  const bool is_signed = operands[4].number != 0;
  Offset done = 0;
  if (low.size == 8) {
    emit_(Inst::Mov, {high, low});
    emit_(Inst::Or, {high, divisor});
    emit_(Inst::Shr, {high, immediate(32)});
    const Offset large = emit_.shortBranch(Flag::NotEqual);
    emit_(Inst::Div, {high.sized(4), low.sized(4), divisor.sized(4)});
    done = emit_.shortBranch(Flag::Always);
    emit_.pointShortHere(large);
  }
  if (is_signed) {
    emit_(low.size == 8 ? Inst::Cqo : Inst::Cdq, {high, low});
  } else {
    emit_(Inst::Xor, {high.sized(4), high.sized(4)});
  }
  emit_(is_signed ? Inst::Idiv : Inst::Div, {high, low, divisor});
  if (done != 0) emit_.pointShortHere(done);
}

void Emitter::emitFindRecord(std::span<const Operand> operands) {
  const ChainLayout layout = chainLayoutOf(operands[5].number);
  const Register record = operands[0].reg;
  const Operand number = operands[1].sized(4);
  emit_(Inst::Mov, {number, operands[3].sized(4)});
  const Offset again = emit_.offset();
  emit_.note("again:");
  emit_(Inst::Lea, {operands[0], indexed(number.reg, number.reg, layout.record_words - 1)});
  emit_(Inst::Lea, {operands[0], indexed(operands[2].reg, record, 8)});
  emit_(Inst::Test, {number, number});
  const Offset absent = emit_.shortBranch(Flag::Equal);
  emit_(Inst::Mov, {number, memoryAt(record, layout.next_offset, 4)});
  emit_(Inst::Cmp, {memoryAt(record, layout.key_offset, layout.key_size), operands[4].sized(layout.key_size)});
  emit_.branchBack(Flag::NotEqual, again, "again");
  emit_(Inst::Cmp, {memoryAt(record, layout.tag_offset, 1), immediate(static_cast<int8_t>(layout.tag))});
  emit_.branchBack(Flag::NotEqual, again, "again");
  emit_.pointShortHere(absent);
}

void Emitter::emitAssembly(std::span<const Operand> operands) {
  Binding binding;
  for (const Operand& operand : operands.first(operands.size() - 2)) {
    if ((operand.role & Operand::kHidden) == 0) binding.push_back(emit_.located(&operand));
  }
  InlineAssembly::at(operands[operands.size() - 2].number).emit(binding, emit_);
}

void Emitter::emitAllocate(const Instruction& instruction) {
  const std::span<const Operand> operands = operandsOf(instruction);
  const auto [run, cell_size] = cellSourceOf(operands[1].number);
  const Operand& cell = operands[0];
  emit_(Inst::Mov, {cell, firstCellOf(run)});
  emit_(Inst::Cmp, {cell, lastCellOf(run)});
  const Offset branch = emit_.branch(Flag::AboveEqual, "rare", static_cast<int>(rare_paths_.size()));
  emit_(Inst::Add, {firstCellOf(run), immediate(cell_size)});
  rare_paths_.push_back({&instruction, branch, emit_.offset()});
}

// The rare path of Allocate. If it took the last cell of a run, this makes the next run current and goes back. If there
// was no run, it falls through with the CellRun's address in the cell's register, for the call that refills it.
void Emitter::emitNextRun(std::span<const Operand> operands, Offset resume) {
  const int32_t run = cellSourceOf(operands[1].number).offset;
  const Operand& cell = operands[0];
  const Operand temporary = physical(cell.reg == kRax ? kRcx : kRax);
  const Operand next_first = memoryAt(cell.reg, offsetof(LastCell, next_first));
  emit_(Inst::Test, {cell, cell});
  const Offset empty = emit_.shortBranch(Flag::Equal);
  emit_(Inst::Push, {temporary});
  emit_(Inst::Mov, {temporary, next_first});
  emit_(Inst::Mov, {firstCellOf(run), temporary});
  emit_(Inst::Mov, {temporary.sized(4), memoryAt(cell.reg, offsetof(LastCell, distance_to_last), 4)});
  emit_(Inst::Add, {temporary, next_first});
  emit_(Inst::Mov, {lastCellOf(run), temporary});
  emit_(Inst::Pop, {temporary});
  emit_.branchBack(Flag::Always, resume, "back");
  emit_.pointShortHere(empty);
  emit_(Inst::Lea, {cell, memoryAt(kContextRegister, run)});
}

}  // namespace limb::isel
