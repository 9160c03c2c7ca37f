// All of asmjit that has changed between its versions, from 1.9 to 1.21. The rest, such as x86::Mem and the numbers of
// instructions, is used as it is.
#pragma once

#include <asmjit/x86.h>

#include <array>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "isel/x64/target.h"

#if ASMJIT_LIBRARY_VERSION >= 0x11200  // 1.18 renamed every function
#define LIMB_ASMJIT_NAME(old_name, new_name) new_name
#else
#define LIMB_ASMJIT_NAME(old_name, new_name) old_name
#endif

namespace limb::isel::layer {

namespace x86 = asmjit::x86;

#if ASMJIT_LIBRARY_VERSION >= 0x11100
using Reg = asmjit::Reg;
#else
using Reg = asmjit::BaseReg;
#endif

using Operands = std::span<const asmjit::Operand>;

constexpr asmjit::Arch kArch = asmjit::Arch::kX64;

constexpr bool isOk(asmjit::Error error) { return error == asmjit::Error{}; }

// By Bank, and by the logarithm of the size.
constexpr auto kSignatures = [] {
  const auto of = [](const auto&... kinds) { return std::array{kinds.signature()...}; };
  using namespace asmjit::x86;
  return std::array{of(al, ax, eax, rax, rax, rax, rax), of(xmm0, xmm0, xmm0, xmm0, xmm0, ymm0, zmm0),
                    of(k0, k0, k0, k0, k0, k0, k0)};
}();

inline Reg registerOf(Register reg, int size) {
  constexpr Register kFirst[] = {kRax, kXmm0, kK0};
  const int bank = static_cast<int>(bankOf(reg));
  return {kSignatures[bank][__builtin_ctz(size)], static_cast<uint32_t>(reg - kFirst[bank])};
}

inline void setIndex(x86::Mem& memory, const Reg& index, uint32_t shift) {
  memory.LIMB_ASMJIT_NAME(setIndex, set_index)(index, shift);
}
inline void setSegment(x86::Mem& memory, const x86::SReg& segment) {
  memory.LIMB_ASMJIT_NAME(setSegment, set_segment)(segment);
}
inline void setBroadcast(x86::Mem& memory, x86::Mem::Broadcast broadcast) {
  memory.LIMB_ASMJIT_NAME(setBroadcast, set_broadcast)(broadcast);
}

inline asmjit::InstId setIf(x86::CondCode condition) {
  return x86::Inst::LIMB_ASMJIT_NAME(setccFromCond, setcc_from_cond)(condition);
}
inline asmjit::InstId moveIf(x86::CondCode condition) {
  return x86::Inst::LIMB_ASMJIT_NAME(cmovccFromCond, cmovcc_from_cond)(condition);
}

// An instruction without its operands.
struct Mnemonic {
  asmjit::InstId id;
  asmjit::InstOptions options = asmjit::InstOptions::kNone;
  asmjit::RegOnly write_mask = {};

  asmjit::BaseInst whole() const { return {id, options, write_mask}; }
};

// Gives kIdNone for a name that is unknown.
asmjit::InstId findInstruction(std::string_view name);
std::string describe(const Mnemonic& mnemonic, Operands operands);

// What an instruction needs of the CPU. It is nothing if asmjit cannot tell.
asmjit::CpuFeatures featuresOf(const Mnemonic& mnemonic, Operands operands);
std::string nameOfFeature(uint32_t feature);

[[noreturn]] void failToEncode(const std::string& instruction);

// Writes machine code into a buffer of its own.
class Assembler {
 public:
  // That many bytes can be written with no more memory. Throws std::bad_alloc.
  explicit Assembler(size_t room);

  void setValidating(bool is_validating);

  // `operands` has asmjit::Globals::kMaxOpCount, of which the unused ones are empty.
  bool tryEmit(const Mnemonic& mnemonic, const asmjit::Operand* operands) {
    x86_.LIMB_ASMJIT_NAME(setInstOptions, set_inst_options)(mnemonic.options);
    x86_.LIMB_ASMJIT_NAME(setExtraReg, set_extra_reg)(mnemonic.write_mask);
    return isOk(x86_._emit(mnemonic.id, operands[0], operands[1], operands[2], operands + 3));
  }
  void emitByte(uint8_t byte) { x86_.db(byte); }

  asmjit::Label newLabel() { return x86_.LIMB_ASMJIT_NAME(newLabel, new_label)(); }
  bool tryBind(const asmjit::Label& label) { return isOk(x86_.bind(label)); }

  std::span<const uint8_t> code() const { return {x86_.LIMB_ASMJIT_NAME(bufferData, buffer_data)(), x86_.offset()}; }
  void rewind() { x86_.LIMB_ASMJIT_NAME(setOffset, set_offset)(0); }

 private:
  asmjit::CodeHolder holder_;
  x86::Assembler x86_;
};

}  // namespace limb::isel::layer
