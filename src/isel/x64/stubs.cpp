// See stubs.h.
//
// The processor predicts returns from a stack of its own, which a jump out of compiled code would leave one entry too
// deep. So every way out returns to the `call` in `enter`. A word in the frame of `enter` then says what to do: 0 to
// run the code in the return slot, 1 to return Param 0, and anything else is the address at which to put all four.
#include "isel/x64/stubs.h"

#include <cstddef>

namespace limb::isel {
namespace {

constexpr Register kSavedByEnter[] = {kRbx, kRbp, kR12, kR13, kR14, kR15};
constexpr int kVectorSize = sizeof MachineState{}.vectors[0];

class StubWriter {
 public:
  StubWriter(Encoder& encoder, CpuLevel level, const Runtime& runtime)
      : emit_(encoder),
        level_(level),
        runtime_(runtime),
        saved_stack_(memoryAt(kContextRegister, runtime.stack_pointer_offset)) {}

  template <class Pointer = const void*>
  Pointer start() {
    emit_.align(16);
    return here<Pointer>();
  }
  template <class Pointer = const void*>
  Pointer here() const {
    return reinterpret_cast<Pointer>(reinterpret_cast<uintptr_t>(emit_.address() + emit_.offset()));
  }

  // call_out.cpp describes this frame to unwinders.
  void enter(const void* const* return_slot) {
    for (const Register reg : kSavedByEnter) emit_(Inst::Push, {physical(reg)});
    move(physical(kContextRegister), physical(kRdi));
    emit_(Inst::Push, {saved_stack_});
    emit_(Inst::Push, {physical(kRcx)});
    move(saved_stack_, physical(kRsp));
    move(physical(kRdi), physical(kRdx));
    for (int index = 0; index < 4; ++index) move(physical(kParamRegisters[index]), memoryAt(kRdi, 8 * index));
    const Encoder::Offset again = emit_.offset();
    emit_(Inst::Push, {physical(kRax)});
    emit_.transfer(physical(kRsi), true);
    emit_(Inst::Cmp, {memoryAt(kRsp, 0), immediate(1)});
    const Encoder::Offset done = emit_.shortBranch(Flag::AboveEqual);
    move(physical(kRsi), immediate(reinterpret_cast<int64_t>(return_slot)));
    move(physical(kRsi), memoryAt(kRsi, 0));
    emit_.branchBack(Flag::Always, again, "again");
    emit_.pointShortHere(done);
    const Encoder::Offset has_left = emit_.shortBranch(Flag::Equal);
    move(physical(kRdi), memoryAt(kRsp, 0));
    for (int index = 0; index < 4; ++index) move(memoryAt(kRdi, 8 * index), physical(kParamRegisters[index]));
    move(physical(kParamRegisters[0]), immediate(Stubs::kReturned));
    emit_.pointShortHere(has_left);
    move(physical(kRax), physical(kParamRegisters[0]));
    emit_(Inst::Pop, {physical(kRcx)});
    emit_(Inst::Pop, {saved_stack_});
    for (size_t index = std::size(kSavedByEnter); index-- > 0;) emit_(Inst::Pop, {physical(kSavedByEnter[index])});
    emit_(Inst::Ret);
  }

  // It runs on into `leave`.
  void abandon() {
    move(physical(kContextRegister), physical(kRdi));
    move(physical(kParamRegisters[0]), physical(kRsi));
  }

  void returnToEnter(bool leaves) {
    move(physical(kRsi), saved_stack_);
    if (leaves) move(memoryAt(kRsi, 0), immediate(1));
    emit_(Inst::Lea, {physical(kRsp), memoryAt(kRsi, -kEntryDepth)});
    emit_(Inst::Ret, {immediate(kReturnPadding)});
  }

  void exit(bool wide) {
    emit_(Inst::Push, {physical(kRax)});
    move(physical(kRax), physical(kRsp));
    makeFrame();
    for (Register reg = kRcx; reg < kXmm0; ++reg) move(general(reg), physical(reg));
    move(physical(kRcx), memoryAt(kRax, 0));
    move(general(kRax), physical(kRcx));
    emit_(Inst::Lea, {physical(kRcx), memoryAt(kRax, 16)});
    move(general(kRsp), physical(kRcx));
    moveVectors(wide ? SavedState::Everything : SavedState::Scalars, true);
    move(physical(kRdi), physical(kContextRegister));
    move(physical(kRsi, 4), memoryAt(kRax, 8, 4));
    move(physical(kRdx), physical(kRsp));
    move(physical(kRax), immediate(reinterpret_cast<int64_t>(runtime_.exit)));
    emit_.transfer(physical(kRax), true);
    move(physical(kParamRegisters[0]), physical(kRax));
    returnToEnter(true);
  }

  void rareCall(SavedState saved) {
    constexpr int kFunction = 16;  // above rbp, past the return address
    emit_(Inst::Push, {physical(kRbp)});
    move(physical(kRbp), physical(kRsp));
    makeFrame();
    moveCallerSaved(true);
    moveVectors(saved, true);
    int offset = kFunction;
    for (const Register reg : kArgumentRegisters) move(physical(reg), memoryAt(kRbp, offset += 8));
    for (int index = 0; index < kVectorArguments; ++index)
      emit_(Inst::Movsd, {physical(kXmm0 + index), memoryAt(kRbp, offset += 8)});
    emit_.transfer(memoryAt(kRbp, kFunction), true);
    move(memoryAt(kRbp, kFunction), physical(kRax));
    moveVectors(saved, false);
    moveCallerSaved(false);
    move(physical(kRsp), physical(kRbp));
    emit_(Inst::Pop, {physical(kRbp)});
    emit_(Inst::Ret);
  }

 private:
  static Operand general(Register reg) {
    return memoryAt(kRsp, offsetof(MachineState, general) + sizeof(uint64_t) * reg);
  }

  void move(const Operand& to, const Operand& from) { emit_(Inst::Mov, {to, from}); }

  void saveOrRestore(Inst inst, const Operand& reg, const Operand& memory, bool saves) {
    emit_(inst, {saves ? memory : reg, saves ? reg : memory});
  }

  // A MachineState at the stack pointer.
  void makeFrame() {
    emit_(Inst::Sub, {physical(kRsp), immediate(sizeof(MachineState))});
    emit_(Inst::And, {physical(kRsp), immediate(-kVectorSize)});
  }

  void moveCallerSaved(bool saves) {
    for (Register reg = kRax; reg < kXmm0; ++reg) {
      if (reg != kRsp && (kCalleeSaved & only(reg)) == 0) saveOrRestore(Inst::Mov, physical(reg), general(reg), saves);
    }
  }

  void moveVectors(SavedState saved, bool saves) {
    if (saved == SavedState::Nothing) return;
    const bool has_512 = saved == SavedState::Everything && level_ == CpuLevel::V4;
    const bool has_256 = saved == SavedState::Everything && level_ >= CpuLevel::V3;
    const int size = has_512 ? 64 : has_256 ? 32 : 16;
    for (int index = 0; index < (has_512 ? 32 : 16); ++index) {
      const Operand memory = memoryAt(kRsp, offsetof(MachineState, vectors) + int64_t{kVectorSize} * index, size);
      saveOrRestore(Inst::Movups, physical(kXmm0 + index, size), memory, saves);
    }
    for (int index = 1; has_512 && index < 8; ++index) {
      saveOrRestore(Inst::Kmovq, physical(kK0 + index),
                    memoryAt(kRsp, offsetof(MachineState, masks) + sizeof(uint64_t) * index), saves);
    }
    if (saves && has_256) emit_(Inst::Vzeroupper);
  }

  Encoder& emit_;
  CpuLevel level_;
  const Runtime& runtime_;
  Operand saved_stack_;
};

}  // namespace

void writeStubs(Encoder& encoder, CpuLevel level, const Runtime& runtime, const void* const* return_slot,
                Stubs& stubs) {
  StubWriter writer(encoder, level, runtime);
  SharedCode& shared = stubs.shared;
  shared.refill = reinterpret_cast<const void*>(runtime.refill);
  shared.stack_pointer_offset = runtime.stack_pointer_offset;
  shared.stack_floor_offset = runtime.stack_floor_offset;
  stubs.enter = writer.start<decltype(stubs.enter)>();
  writer.enter(return_slot);
  stubs.abandon = writer.start<decltype(stubs.abandon)>();
  writer.abandon();
  stubs.leave = writer.here();
  writer.returnToEnter(true);
  stubs.unwind = writer.start();
  writer.returnToEnter(false);
  for (const bool wide : {false, true}) {
    shared.exits[wide] = writer.start();
    writer.exit(wide);
  }
  stubs.exit = shared.exits[0];
  for (const SavedState saved : {SavedState::Nothing, SavedState::Scalars, SavedState::Everything}) {
    shared.rare_calls[static_cast<int>(saved)] = writer.start();
    writer.rareCall(saved);
  }
}

}  // namespace limb::isel
