// Turns instructions whose registers are known into bytes. It and assembly/instructions.cpp are the only
// parts of Limb that use asmjit, through asmjit_layer.h.
//
// Branches are written here and not by asmjit, whose labels allocate: a caller keeps the offset of a branch's end, and
// points it later.
#pragma once

#include <string>

#include "isel/common/machine.h"

namespace limb::isel {

namespace layer {
class Assembler;
}

class Encoder {
 public:
  using Offset = uint32_t;

  explicit Encoder(CpuLevel level);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  void start(const uint8_t* address, std::string* listing, bool validate);
  Offset offset() const { return size_; }
  const uint8_t* address() const { return address_; }
  void note(const char* format, ...) __attribute__((format(printf, 2, 3)));  // a line of the listing, if there is one

  // Where Slot and Scratch operands are counted from, above the stack pointer.
  void setFrame(uint32_t top, uint32_t scratch) {
    frame_top_ = top;
    scratch_ = scratch;
  }

  // Hidden operands are left out. `flag` is that of a Set or a Cmov.
  void encode(Inst inst, std::span<const Operand> operands, uint8_t options = 0, Flag flag = Flag::Always);
  void operator()(Inst inst, std::initializer_list<Operand> operands = {}) { encode(inst, operands); }

  // These give the offset of their end. `label` and `number` name the target in the listing.
  Offset branch(Flag flag, const char* label, int number = -1);
  Offset shortBranch(Flag flag);
  Offset call(const char* label);
  void branchBack(Flag flag, Offset target, const char* label);
  void point(Offset branch_end, Offset target);
  void pointAt(Offset branch_end, const void* target);
  void pointShortHere(Offset branch_end);
  // A jump or a call to an immediate address, through a register, or through memory.
  void transfer(const Operand& target, bool is_call);

  // An allocated operand as a register, an immediate, or memory with registers of its own.
  Operand located(const Operand* operand) const;
  std::string* listing() const { return listing_; }

  void raw(std::initializer_list<uint8_t> bytes) { append(bytes); }
  void append(std::span<const uint8_t> bytes) {
    __builtin_memcpy(room(bytes.size()), bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  void raw32(uint32_t word);
  uint32_t paddingTo(uint32_t alignment) const { return -reinterpret_cast<uintptr_t>(address_ + size_) % alignment; }
  void align(uint32_t alignment);  // with instructions that do nothing
  // Appends the pool, and gives all the bytes.
  std::span<const uint8_t> finish(std::span<const uint8_t> pool, uint32_t pool_alignment);

 private:
  struct PoolUse {
    Offset displacement;
    int32_t addend;
  };

  uint8_t* room(size_t size) {
    if (size_ + size > capacity_) grow(size);
    return bytes_.data() + size_;
  }
  void grow(size_t size);
  void resolveDisplacement(const Operand& operand, Offset start);

  layer::Assembler* assembler_;
  bool has_vex_;
  bool validate_ = false;
  const uint8_t* address_ = nullptr;
  std::string* listing_ = nullptr;
  std::vector<uint8_t> bytes_;
  Offset size_ = 0;
  Offset capacity_ = 0;
  uint32_t frame_top_ = 0;
  uint32_t scratch_ = 0;
  std::vector<PoolUse> pool_uses_;
};

// Makes the rel32 that ends at `end` reach `target`; `bytes_end` is where those bytes can be written.
void writeDisplacement(uint8_t* bytes_end, const uint8_t* end, const void* target);

}  // namespace limb::isel
