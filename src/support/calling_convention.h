// Where C passes a function's arguments and results, by the System V ABI for x86-64.
//
// A value is passed in *eightbytes*, each of which goes in an integer register, in a vector register or on the stack.
// The legalizer's calls, typed functions and the FFI all place theirs by this one rule. For scalars and
// vectors in registers, which is all that a typed function has, it holds on ARM64 too, where kIsX64 says how it
// differs.
#pragma once

#include <cstdint>

#include "support/words.h"

namespace limb::support {

#ifdef __x86_64__
constexpr bool kIsX64 = true;
#else
constexpr bool kIsX64 = false;
#endif

constexpr int kIntegerRegisters = kIsX64 ? 6 : 8;
constexpr int kVectorRegisters = 8;

// An *image* of a call has its arguments as words: one for each integer register, two for each vector register, and
// then those on the stack.
constexpr int kFirstVectorWord = kIntegerRegisters;
constexpr int kFirstStackWord = kFirstVectorWord + 2 * kVectorRegisters;

// Float takes the low half of a vector register, and Vector all of one, which covers the next eightbyte too.
enum class RegisterClass : uint8_t { None, Integer, Float, Vector };

// How one value is passed.
struct Passing {
  RegisterClass classes[2] = {};  // unless it is in memory
  bool is_in_memory = false;
  bool is_aligned = false;  // to 16 bytes, if it is on the stack
  uint32_t words = 1;

  static constexpr Passing in(RegisterClass kind) {
    const bool is_vector = kind == RegisterClass::Vector;
    return {{kind}, false, is_vector, is_vector ? 2U : 1U};
  }
  static constexpr Passing ofDoubleWord() { return {{RegisterClass::Integer, RegisterClass::Integer}, false, true, 2}; }
};

// What the arguments so far have taken.
struct ArgumentPlaces {
  int integers = 0;
  int vectors = 0;
  int stack_words = 0;
  bool fills_vector = false;  // some argument takes a whole vector register

  // The places in the image of a value's first two eightbytes. A value goes whole or not at all into registers, and on
  // the stack its other words follow.
  struct Place {
    int words[2];
    bool isOnStack() const { return words[0] >= kFirstStackWord; }
  };
  Place place(const Passing& passing);
  // For a value of one eightbyte. It gives -1, and takes nothing, when no register is left.
  int placeInRegister(RegisterClass kind) {
    if (kind == RegisterClass::Integer) return integers < kIntegerRegisters ? integers++ : -1;
    return vectors < kVectorRegisters ? kFirstVectorWord + 2 * vectors++ : -1;
  }
};

// Calls a function with the arguments of an image, of which at most kMostDirectStackWords are on the stack. The
// result's eightbytes come in order.
constexpr int kMostDirectStackWords = 64;
void callDirectly(Word function, const Word* image, const ArgumentPlaces& places, const RegisterClass classes[2],
                  Word result[2]);

}  // namespace limb::support
