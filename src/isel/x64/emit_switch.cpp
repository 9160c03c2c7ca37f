// A long run of guards that one value differs from ascending constants becomes a search tree, with a jump table
// wherever the constants are dense. Each exit keeps a branch of its own to patch, and they stay in order.
#include <optional>

#include "dag/tuning.h"
#include "isel/x64/emitter.h"

namespace limb::isel {
namespace {

// A key times the size of a table's entry must fit a displacement.
constexpr int64_t kFarthestKey = 1 << 24;

// An operand that was given no register is read from its spill slot.
bool isSamePlace(const Operand& left, const Operand& right) {
  return left.isRegister() && left.reg == right.reg && (left.reg != kNoRegister || left.index == right.index);
}

std::optional<int64_t> comparedConstant(Inst inst, std::span<const Operand> operands, const Operand& key) {
  if (!isSamePlace(operands[0], key) || operands[0].size != 8) return std::nullopt;
  if (inst == Inst::Test && isSamePlace(operands[1], key)) return 0;
  const bool fits = operands[1].kind == Operand::Kind::Immediate && std::abs(operands[1].number) < kFarthestKey;
  return inst == Inst::Cmp && fits ? std::optional(operands[1].number) : std::nullopt;
}

bool isDense(std::span<const int64_t> cases) {
  return cases.size() >= dag::tuning::kFewestSwitchCases &&
         cases.back() - cases.front() < dag::tuning::kTableEntriesPerCase * std::ssize(cases);
}

}  // namespace

// Emits the comparison at `first`, or the whole run that it starts. Gives the last instruction that it covered.
const Instruction* Emitter::emitSwitch(const Instruction* first, const Instruction* end) {
  const Operand key = operandsOf(*first)[0];
  cases_.clear();
  for (const Instruction* at = first; at + 1 < end && at[1].inst == Inst::Guard && at[1].flag == Flag::Equal; at += 2) {
    const bool compares = (at->inst == Inst::Cmp || at->inst == Inst::Test) && at->flag == Flag::Always;
    const std::optional<int64_t> value = compares ? comparedConstant(at->inst, operandsOf(*at), key) : std::nullopt;
    if (!value || (!cases_.empty() && *value <= cases_.back())) break;
    cases_.push_back(*value);
  }
  if (cases_.size() < dag::tuning::kFewestSwitchCases) {
    emitInstruction(*first);
    return first;
  }
  misses_.clear();
  emitSearch(key, cases_);
  emit_.note("miss:");
  for (const Offset branch : misses_) emit_.point(branch, emit_.offset());
  return first + 2 * cases_.size() - 1;
}

void Emitter::emitSearch(const Operand& key, std::span<const int64_t> cases) {
  if (isDense(cases) && key.reg != kNoRegister) return emitTable(key, cases);
  if (cases.size() <= dag::tuning::kLongestLinearSearch) {
    for (const int64_t value : cases) {
      emit_(Inst::Cmp, {key, immediate(value)});
      emitExit(Flag::Equal);
    }
    return misses_.push_back(emit_.branch(Flag::Always, "miss"));
  }
  const size_t half = cases.size() / 2;
  emit_(Inst::Cmp, {key, immediate(cases[half])});
  const Offset to_upper = emit_.branch(Flag::GreaterEqual, "upper");
  emitSearch(key, cases.first(half));
  emit_.note("upper:");
  emit_.point(to_upper, emit_.offset());
  emitSearch(key, cases.subspan(half));
}

// Every register may be in use, so one is borrowed. Each cell of the table is eight bytes that give it back and jump.
void Emitter::emitTable(const Operand& key, std::span<const int64_t> cases) {
  constexpr int kCellSize = 8;
  const Operand borrowed = physical(key.reg == kRax ? kRcx : kRax);
  emit_(Inst::Cmp, {key, immediate(cases.front())});
  misses_.push_back(emit_.branch(Flag::Less, "miss"));
  emit_(Inst::Cmp, {key, immediate(cases.back())});
  misses_.push_back(emit_.branch(Flag::Greater, "miss"));
  emit_(Inst::Push, {borrowed});
  emit_.note("  lea %s, [table]", borrowed.reg == kRax ? "rax" : "rcx");
  emit_.raw({0x48, 0x8d, static_cast<uint8_t>(0x05 | borrowed.reg << 3), 0, 0, 0, 0});
  const Offset table_use = emit_.offset();
  Operand cell = memoryAt(borrowed.reg, -cases.front() * kCellSize, 0);
  cell.index_reg = key.reg;
  cell.shift = 3;
  emit_(Inst::Lea, {borrowed, cell});
  emit_.transfer(borrowed, false);
  emit_.align(kCellSize);
  emit_.note("table:");
  emit_.point(table_use, emit_.offset());
  auto next = cases.begin();
  for (int64_t value = cases.front(); value <= cases.back(); ++value) {
    emit_(Inst::Pop, {borrowed});
    if (value == *next) {
      emitExit(Flag::Always);
      ++next;
    } else {
      misses_.push_back(emit_.branch(Flag::Always, "miss"));
    }
    emit_.align(kCellSize);
  }
}

}  // namespace limb::isel
