// See test_host.h.
#include "test_host.h"

#include <cstring>

#include "isel/common/runtime_layouts.h"

namespace limb::dag::testing {
namespace {

using Word = uint64_t;

// Every argument that a System V call can have in registers, and some on the stack. A function that takes fewer
// ignores the rest, so one prototype serves all.
class Arguments {
 public:
  using Vector = Word __attribute__((vector_size(16)));
  struct Pair {
    Word low, high;
  };

  void add(Type type, const Word* words) {
    const int count = type.wordCount();
    if ((type.isFloat() || type.isVector()) && count <= 2 && vector_count_ < 8) {
      std::memcpy(&vectors_[vector_count_++], words, 8 * count);
    } else if (type.isInteger() && !type.isVector() && count <= 2 && general_count_ + count <= 6) {
      for (int index = 0; index < count; ++index) general_[general_count_++] = words[index];
    } else {
      if (count == 2) stack_count_ += stack_count_ % 2;
      for (int index = 0; index < count && stack_count_ < kStackWords; ++index)
        stack_.words[stack_count_++] = words[index];
    }
  }

  template <class Result>
  Result call(Word address) const {
    using Function = Result (*)(Word, Word, Word, Word, Word, Word, Vector, Vector, Vector, Vector, Vector, Vector,
                                Vector, Vector, Stack);
    const Word* g = general_;
    const Vector* v = vectors_;
    return reinterpret_cast<Function>(address)(g[0], g[1], g[2], g[3], g[4], g[5], v[0], v[1], v[2], v[3], v[4], v[5],
                                               v[6], v[7], stack_);
  }

 private:
  static constexpr int kStackWords = 32;
  struct Stack {
    Word words[kStackWords];
  };

  Word general_[6] = {};
  Vector vectors_[8] = {};
  Stack stack_ = {};
  int general_count_ = 0;
  int vector_count_ = 0;
  int stack_count_ = 0;
};

Word bytesAt(Word address, int count) {
  Word bytes = 0;
  std::memcpy(&bytes, reinterpret_cast<const void*>(address), count);
  return bytes;
}

}  // namespace

Host::CallResult TestHost::call(Word function, std::span<const ValueView> arguments, Type result) const {
  Arguments placed;
  for (const ValueView& argument : arguments) placed.add(argument.type, argument.words);
  if (result.isFloat() || result.isVector()) {
    const auto vector = placed.call<Arguments::Vector>(function);
    return {vector[0], vector[1]};
  }
  const auto pair = placed.call<Arguments::Pair>(function);
  return {pair.low, pair.high};
}

Word TestHost::intrinsic(int64_t immediate, Word records, Word number, Word key) const {
  const isel::ChainLayout layout = isel::chainLayoutOf(immediate);
  for (;;) {
    const Word record = records + number * layout.record_words * sizeof(Word);
    if (number == 0) return record;
    const bool has_key = bytesAt(record + layout.key_offset, layout.key_size) == (key & lowMask(8 * layout.key_size));
    if (has_key && bytesAt(record + layout.tag_offset, 1) == layout.tag) return record;
    number = bytesAt(record + layout.next_offset, 4);
  }
}

void* TestHost::runOf(int64_t immediate) const {
  return static_cast<char*>(context_) + isel::cellSourceOf(immediate).offset;
}

Word TestHost::allocate(int64_t immediate) const {
  auto& run = *static_cast<isel::CellRun*>(runOf(immediate));
  const Word cell = run.first;
  if (cell == 0) return reinterpret_cast<Word>(refill_(context_, &run));
  if (cell < run.last) {
    run.first += isel::cellSourceOf(immediate).cell_size;
  } else {
    const auto& last = *reinterpret_cast<const isel::LastCell*>(cell);
    run = {last.next_first, last.next_first + last.distance_to_last};
  }
  return cell;
}

Word TestHost::allocateAtExit(int64_t immediate) const {
  return reinterpret_cast<Word>(refill_(context_, runOf(immediate)));
}

}  // namespace limb::dag::testing
