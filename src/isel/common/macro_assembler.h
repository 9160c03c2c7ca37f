// Writes straight-line integer code with no graph, no selection and no allocation: whoever calls it names the
// registers. It is for code that has to be made in a few nanoseconds an instruction.
//
// The code follows the conventions of traces (see backend.h), so the two can jump to and call each other. There are two
// sections, which are written in turns and come out one after the other, so that rare paths stay out of the way.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "isel/common/backend.h"

namespace limb::isel {

// A register, a place in memory, or a number.
struct Place {
  enum class Kind : uint8_t { Register, Memory, Absolute, Number };

  Kind kind;
  Register reg;
  uint8_t size;    // in bytes: 1, 4 or 8. Reading fewer than 8 into a register clears the rest of it
  int64_t number;  // or an offset from `reg`, or an address within reach of the code

  static constexpr Place of(Register reg) { return {Kind::Register, reg, 8, 0}; }
  static constexpr Place constant(int64_t number) { return {Kind::Number, kNoRegister, 8, number}; }
  static Place constant(const void* address) { return constant(reinterpret_cast<int64_t>(address)); }
  template <typename Field>
  static Place at(const Field* address) {
    return {Kind::Absolute, kNoRegister, sizeof(Field), reinterpret_cast<int64_t>(address)};
  }

  // The memory so far from where this register points, or from this memory.
  constexpr Place field(int64_t offset, int bytes = 8) const {
    return {kind == Kind::Register ? Kind::Memory : kind, reg, static_cast<uint8_t>(bytes), number + offset};
  }
  constexpr Place sized(int bytes) const { return {kind, reg, static_cast<uint8_t>(bytes), number}; }
  constexpr bool operator==(const Place&) const = default;
};

class MacroAssembler {
 public:
  enum class Section : uint8_t { Hot, Cold };
  enum class Label : uint32_t {};
  enum class Operation : uint8_t { Add, Subtract, And, Or, Xor, Multiply, ShiftLeft, ShiftRight, ShiftRightSigned };

  void start(const uint8_t* address);  // of the next code, which reuses the memory of the last

  Section switchTo(Section section);  // gives the one before
  Label newLabel();
  void bind(Label label);
  uint32_t offset() const { return static_cast<uint32_t>(out_.end - out_.begin); }  // in this section

  // At most one operand is in memory, and a number fits in 32 bits unless it is moved to a register.
  void move(Place to, Place from);
  void moveAddress(Place to, Place memory);
  void apply(Operation operation, Place to, Place from);  // a product goes to a register, and a shift is by a number

  void jump(Label label);
  void jump(Place target);
  void branch(dag::Condition condition, Place left, Place right, Label label);  // at the size of `left`
  void branchOnBits(Place value, int32_t mask, bool wants_any, Label label);
  void countDown(Place counter, bool wants_positive, Label label);

  // A C function, whose arguments are in kArgumentRegisters. Only the context and Param 0 are kept.
  void callFunction(const void* function);
  // Code that ends in a Return, as after a PushReturn. Only the context is kept.
  void callCode(Place target);
  void returnFromCode();

  std::span<const uint8_t> finish();
  uint32_t coldStart() const { return cold_start_; }  // once finished

 private:
  struct Cursor {
    uint8_t* begin;
    uint8_t* end;
    uint8_t* limit;  // an instruction that starts below it fits
  };
  struct Position {
    uint32_t offset : 31;
    uint32_t is_cold : 1;
  };
  // A 32-bit distance that is known only at the end, from `rest` bytes after it to a label or to an address.
  struct Reference {
    Reference(Position at, uint8_t after, bool names_label, int64_t to)
        : place(at), rest(after), is_label(names_label), target(to) {}

    Position place;
    uint8_t rest;
    bool is_label;
    int64_t target;
  };

  // A store of a byte may change any member, as far as the C++ compiler knows. So these take the place to write at, and
  // give the next.
  uint8_t* makeRoom();
  void grow();
  uint8_t* putDistance(uint8_t* at, int64_t target, bool is_label, int rest = 0);
  void encode(uint32_t opcode, int size, int field, Place other, int number_size = 0, int64_t number = 0);
  void encodeArithmetic(int code, Place to, Place from);
  void branchOnFlag(Flag flag, Label label);
  Position positionOf(const uint8_t* at) const {
    return {static_cast<uint32_t>(at - out_.begin), section_ == Section::Cold};
  }

  const uint8_t* address_ = nullptr;
  std::vector<uint8_t> buffers_[2];  // by Section
  Section section_ = Section::Hot;
  Cursor out_{};
  Cursor other_{};  // of the other section
  std::vector<Position> labels_;
  std::vector<Reference> references_;
  uint32_t cold_start_ = 0;
};

}  // namespace limb::isel
