// See emitter.h. The frame holds, from the top down, spill slots, the scratch area, and arguments for calls.
#include "isel/x64/emitter.h"

#include <algorithm>

#include "dag/tuning.h"
#include "isel/x64/patching.h"

namespace limb::isel {
namespace {

constexpr uint32_t roundUp16(uint32_t size) { return (size + 15) / 16 * 16; }

}  // namespace

std::span<const uint8_t> Emitter::run(Allocation& allocation, const SharedCode& shared, const Request& request,
                                      Program& program, Code& code) {
  allocation_ = &allocation;
  shared_ = &shared;
  program_ = &program;
  code_ = &code;
  first_exit_number_ = request.first_exit_number;
  exit_count_ = 0;
  rare_paths_.clear();
  breaks_.clear();
  return_slots_.clear();
  code.wide = program.wide;
  emit_.start(request.address, request.listing, request.probe.validate);
  layOutFrame(request);
  const Instruction* first = allocation.instructions.begin();
  const Instruction* end = first + allocation.instructions.size();
  if (end[-1].inst == Inst::Repeat) {
    const Instruction* head = std::find_if(first, end, [](const Instruction& at) { return at.inst == Inst::LoopHead; });
    emitRange(first, head);
    const Instruction* middle =
        std::find_if(head, end, [](const Instruction& at) { return at.inst == Inst::Continue; });
    if (middle != end) emitFirstBody(head, middle);
    emitBreaks(emitLoop(middle != end ? middle : head, end - 1));
  } else {
    emitRange(first, end);
  }
  for (const RarePath& path : rare_paths_) emitRarePath(path);
  emitExitStubs(request.first_exit_number);
  return emit_.finish(program.pool, program.pool_alignment);
}

// A frame leaves the stack aligned for calls. A side trace only adds to its parent's.
void Emitter::layOutFrame(const Request& request) {
  scratch_offset_ = roundUp16(allocation_->outgoing_size);
  const uint32_t size = scratch_offset_ + roundUp16(program_->scratch_size) + 8 * allocation_->slot_words;
  const uint32_t inherited = request.inheritance != nullptr ? request.inheritance->frame_size : 0;
  code_->frame_size = std::max(inherited, size == 0 && !allocation_->has_calls ? 0 : roundUp16(size + 8) - 8);
  adjustStack(int64_t{inherited} - code_->frame_size);
  emit_.setFrame(code_->frame_size, scratch_offset_);
}

void Emitter::adjustStack(int64_t bytes) {
  if (bytes == -8) {
    emit_(Inst::Push, {physical(kRax)});
  } else if (bytes != 0) {
    emit_(bytes < 0 ? Inst::Sub : Inst::Add, {physical(kRsp), immediate(std::abs(bytes))});
  }
}

void Emitter::emitRange(const Instruction* first, const Instruction* end) {
  for (const Instruction* instruction = first; instruction < end; ++instruction) {
    const std::span<const Operand> operands = operandsOf(*instruction);
    switch (instruction->inst) {
      case Inst::Guard:
      case Inst::Exit: emitExit(instruction->flag); break;
      case Inst::Cmp:
      case Inst::Test:
        if (!repeatsComparison(first, instruction) && !followsLogic(first, instruction))
          instruction = emitSwitch(instruction, end);
        break;
      case Inst::Break: {
        const Offset branch = emit_.branch(instruction->flag, "break");
        breaks_.push_back({instruction, branch, branch});
        instruction += operands[0].number;
        break;
      }
      case Inst::Sum: emitSum(operands); break;
      case Inst::MulHigh: emitMulHigh(operands); break;
      case Inst::Divide: emitDivide(operands); break;
      case Inst::FindRecord: emitFindRecord(operands); break;
      case Inst::Assembly: emitAssembly(operands); break;
      case Inst::Allocate: emitAllocate(*instruction); break;
      case Inst::CallIf: {
        const Offset branch = emit_.branch(instruction->flag, "rare", static_cast<int>(rare_paths_.size()));
        rare_paths_.push_back({instruction, branch, branch});
        break;
      }
      case Inst::Call: emit_.transfer(operands[0], true); break;
      case Inst::PushReturn: return_slots_.push_back(operands[0].number); break;
      case Inst::Jump: emitJump(operands[0]); break;
      case Inst::Return:
        adjustStack(code_->frame_size);
        emit_(Inst::Ret, {immediate(kReturnPadding)});
        break;
      default: emitInstruction(*instruction);
    }
  }
}

void Emitter::emitFirstBody(const Instruction* head, const Instruction* end) {
  emit_.align(16);
  const Offset start = emit_.offset();
  emit_.note("block:");
  emitRange(head + 1, end);
  emit_.branchBack(Flag::Always, start, "block");
}

void Emitter::emitBreaks(Offset second_body) {
  for (const RarePath& path : breaks_) {
    const int64_t moves = operandsOf(*path.instruction)[0].number;
    emit_.point(path.branch, moves != 0 ? emit_.offset() : second_body);
    if (moves == 0) continue;
    emit_.note("break:");
    emitRange(path.instruction + 1, path.instruction + 1 + moves);
    emit_.branchBack(Flag::Always, second_body, "head");
  }
}

// What follows the loop's last guard is placed before its head, so that the guard's branch is the one that goes back.
// Gives where the head is.
Emitter::Offset Emitter::emitLoop(const Instruction* head, const Instruction* repeat) {
  const Instruction* guard = repeat;
  while (guard != head && guard->inst != Inst::Guard) --guard;
  if (guard == head || guard->flag >= Flag::EqualOrdered) guard = repeat;
  const Instruction* countdown = findCountdown(guard, repeat);
  const bool has_tail = guard + 1 + (countdown != repeat) < repeat;
  const uint32_t alignment = repeat - head <= dag::tuning::kShortLoop ? 64 : 16;
  const bool jumps_in = has_tail || emit_.paddingTo(alignment) > dag::tuning::kMaxPaddingRun;
  const Offset entry = jumps_in ? emit_.branch(Flag::Always, "head") : 0;
  emit_.align(alignment);
  const Offset start = emit_.offset();
  emit_.note("loop:");
  emitRange(guard + 1, countdown);
  emitRange(countdown + 1, repeat);
  if (jumps_in) {
    emit_.point(entry, emit_.offset());
    emit_.note("head:");
  }
  const Offset top = emit_.offset();
  emitRange(head + 1, countdown != repeat ? guard - 1 : guard);
  if (guard == repeat) {
    emit_.branchBack(Flag::Always, start, "loop");
    return top;
  }
  if (countdown == repeat) {
    emit_.branchBack(opposite(guard->flag), start, "loop");
  } else {
    const Operand& counter = operandsOf(*countdown)[0];
    emit_(Inst::Sub, {counter, immediate(1)});
    emit_.branchBack(Flag::AboveEqual, start, "loop");
    emit_(Inst::Xor, {counter.sized(4), counter.sized(4)});
  }
  emitExit(Flag::Always);
  return top;
}

// A loop that counts down ends with `test n, n; je exit; add n, -1`. One `sub n, 1; jae loop` does all of that, if the
// way out sets n back to zero. Gives the decrement of such a loop, or else `repeat`.
const Instruction* Emitter::findCountdown(const Instruction* guard, const Instruction* repeat) const {
  if (guard == repeat || guard->flag != Flag::Equal || guard[-1].inst != Inst::Test) return repeat;
  const std::span<const Operand> tested = operandsOf(guard[-1]);
  const Register counter = tested[0].reg;
  if (!tested[0].isRegister() || counter == kNoRegister || tested[0].size != 8 || tested[1].reg != counter)
    return repeat;
  for (const Instruction* at = guard + 1; at != repeat && at->inst != Inst::Call; ++at) {
    const std::span<const Operand> operands = operandsOf(*at);
    if (std::none_of(operands.begin(), operands.end(), [counter](const Operand& any) { return any.reg == counter; }))
      continue;
    const bool takes_one = at->inst == Inst::Sum && operands[0].reg == counter && operands[0].size == 8 &&
                           operands[1].reg == counter && operands[2].kind == Operand::Kind::Immediate &&
                           operands[2].number == -1;
    return takes_one ? at : repeat;
  }
  return repeat;
}

// Whether the flags still hold its outcome, as they do for each word of a wide select after the first.
bool Emitter::repeatsComparison(const Instruction* first, const Instruction* comparison) const {
  const std::span<const Operand> compared = operandsOf(*comparison);
  const auto is_same = [](const Operand& a, const Operand& b) {
    if (a.kind != b.kind || a.size != b.size) return false;
    return a.isRegister() ? a.reg == b.reg && a.reg != kNoRegister
                          : a.kind == Operand::Kind::Immediate && a.number == b.number;
  };
  for (const Instruction* at = comparison; at-- != first;) {
    const std::span<const Operand> operands = operandsOf(*at);
    if (at->inst != Inst::Mov && at->inst != Inst::Cmov)
      return at->inst == comparison->inst && at->flag == Flag::Always &&
             std::ranges::equal(operands, compared, is_same);
    if (operands[0].isRegister() && (operands[0].reg == compared[0].reg || operands[0].reg == compared[1].reg)) break;
  }
  return false;
}

// A bitwise operation leaves the flags as a test of its result would.
bool Emitter::followsLogic(const Instruction* first, const Instruction* test) const {
  if (test == first || test->inst != Inst::Test || test[-1].flag != Flag::Always) return false;
  if (test[-1].inst != Inst::And && test[-1].inst != Inst::Or && test[-1].inst != Inst::Xor) return false;
  const Operand& result = operandsOf(test[-1])[0];
  return std::ranges::all_of(operandsOf(*test), [&result](const Operand& tested) {
    return result.isRegister() && tested.isRegister() && tested.reg == result.reg && tested.size == result.size;
  });
}

void Emitter::emitInstruction(const Instruction& instruction) {
  const bool is_predicated =
      instruction.flag != Flag::Always && instruction.inst != Inst::Set && instruction.inst != Inst::Cmov;
  const Offset skip = is_predicated ? emit_.shortBranch(opposite(instruction.flag)) : 0;
  emit_.encode(instruction.inst, operandsOf(instruction), instruction.options, instruction.flag);
  if (is_predicated) emit_.pointShortHere(skip);
}

void Emitter::emitExit(Flag flag) {
  code_->exits[exit_count_].first_branch = code_->branches.size();
  const auto number = static_cast<int>(first_exit_number_ + exit_count_++);
  const auto branch = [&](Flag test) { code_->branches.push_back(emit_.branch(test, "exit", number)); };
  if (flag == Flag::NotEqualOrUnordered) {
    branch(Flag::NotEqual);
    branch(Flag::Parity);
  } else if (flag == Flag::EqualOrdered) {
    const Offset unordered = emit_.shortBranch(Flag::Parity);
    branch(Flag::Equal);
    emit_.pointShortHere(unordered);
  } else {
    branch(flag);
  }
}

// The machine stack holds nothing but predictions of returns, so recursion need not take more of it than it is given.
void Emitter::emitJump(const Operand& target) {
  if (return_slots_.empty()) {
    adjustStack(code_->frame_size);
    return emitLink(target, false);
  }
  emit_(Inst::Cmp, {physical(kRsp), memoryAt(kContextRegister, shared_->stack_floor_offset)});
  const Offset is_deep = emit_.branch(Flag::Below, "deep");
  const Offset calls = emit_.offset();
  emit_.note("calls:");
  emitCalls(target);
  emit_.note("deep:");
  emit_.point(is_deep, emit_.offset());
  emit_(Inst::Mov, {physical(kRsp), memoryAt(kContextRegister, shared_->stack_pointer_offset)});
  adjustStack(-int64_t{code_->frame_size} - kEntryDepth);
  emit_.branchBack(Flag::Always, calls, "calls");
}

// Each PushReturn is a call of the next step, followed by the jump that its Return comes back to.
void Emitter::emitCalls(const Operand& target) {
  int64_t frame = code_->frame_size;
  for (size_t index = 0; index < return_slots_.size(); ++index, frame = 0) {
    adjustStack(frame - kReturnPadding);
    const bool is_last = index + 1 == return_slots_.size();
    const Offset call = is_last ? 0 : emit_.call("next");
    if (is_last) emitLink(target, true);
    const int64_t slot = return_slots_[index];
    if (isInReach(emit_.address(), slot)) {
      emitLink(placeOf(Operand::Kind::Absolute, slot), false);
    } else {
      emit_(Inst::Mov, {physical(kR11), immediate(slot)});
      emitLink(memoryAt(kR11, 0), false);
    }
    if (is_last) break;
    emit_.note("next:");
    emit_.point(call, emit_.offset());
  }
}

void Emitter::emitLink(const Operand& target, bool is_call) {
  if (target.kind == Operand::Kind::Absolute) {
    code_->links.push_back({reinterpret_cast<const void* const*>(target.number), emit_.offset(), is_call});
  }
  emit_.transfer(target, is_call);
}

void Emitter::emitRarePath(const RarePath& path) {
  emit_.note("rare%d:", static_cast<int>(&path - rare_paths_.data()));
  emit_.point(path.branch, emit_.offset());
  const std::span<const Operand> operands = operandsOf(*path.instruction);
  const Operand stub = immediate(reinterpret_cast<int64_t>(shared_->rare_calls[operands.back().number]));
  int pushed = 0;
  if (path.instruction->inst == Inst::Allocate) {
    emitNextRun(operands, path.resume);
    emit_(Inst::Push, {operands[0]});
    emit_(Inst::Push, {physical(kContextRegister)});
    emit_(Inst::Push, {program_->pooled(&shared_->refill, sizeof shared_->refill)});
    emit_.transfer(stub, true);
    emit_(Inst::Pop, {operands[0]});
    pushed = 16;
  } else {
    for (size_t index = operands.size() - 1; index-- > 0; pushed += 8) {
      const Operand& operand = operands[index];
      const bool is_float = operand.isRegister() && bankOf(operand.reg) == Bank::Vector;
      emit_.setFrame(code_->frame_size + pushed, scratch_offset_);
      emit_(Inst::Push, {is_float ? physical(kRax) : operand});
      if (is_float) emit_(Inst::Movsd, {memoryAt(kRsp, 0), operand});
      if (operand.index != 0) emit_(Inst::Add, {memoryAt(kRsp, 0), immediate(static_cast<int32_t>(operand.index))});
    }
    emit_.transfer(stub, true);
  }
  adjustStack(pushed);
  emit_.branchBack(Flag::Always, path.resume, "back");
}

// An exit's stub must push its number, and has only four bytes. So stubs come in groups: each pushes its place in the
// group and jumps to the group's end, which adds the number of the group's first exit.
void Emitter::emitExitStubs(uint32_t first_number) {
  code_->exit_stubs = emit_.offset();
  for (uint32_t first = 0; first < exit_count_; first += kExitsInGroup) {
    const uint32_t count = std::min(kExitsInGroup, exit_count_ - first);
    for (uint32_t index = 0; index < count; ++index) {
      emit_.raw({0x6a, static_cast<uint8_t>(index), 0xeb, static_cast<uint8_t>(kExitStubSize * (count - 1 - index))});
    }
    emit_.raw({0x81, 0x04, 0x24});  // add dword [rsp], imm32
    emit_.raw32(first_number + first);
    emit_.raw({0xe9, 0, 0, 0, 0});
    emit_.pointAt(emit_.offset(), shared_->exits[program_->wide]);
  }
  for (uint32_t exit = 0; exit < exit_count_; ++exit) {
    for (const uint32_t branch : branchesOf(*code_, exit)) emit_.point(branch, stubOffsetOf(*code_, exit));
  }
}

}  // namespace limb::isel
