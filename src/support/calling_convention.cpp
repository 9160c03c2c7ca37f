// A function ignores the registers and the stack words that it does not expect. So one prototype that fills them all
// can call any function, and only the result needs a type of its own. It is variadic, since the callee may be.
#include "support/calling_convention.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace limb::support {
namespace {

using Vector [[gnu::vector_size(16)]] = Word;

template <typename First, typename Second>
struct Pair {
  First first;
  Second second;
};

struct StackWords {
  Word words[kMostDirectStackWords];
};

template <typename Register>
Register vectorAt(const Word* image, int index) {
  Register value;
  std::memcpy(&value, image + kFirstVectorWord + 2 * index, sizeof value);
  return value;
}

template <typename Result, typename Register, typename... Stack>
void callAs(Word function, const Word* image, Word* result, const Stack&... stack) {
  const auto call = [&]<size_t... kInteger, size_t... kVector>(std::index_sequence<kInteger...>,
                                                               std::index_sequence<kVector...>) {
    return reinterpret_cast<Result (*)(Word, ...)>(function)(image[kInteger]..., vectorAt<Register>(image, kVector)...,
                                                             stack...);
  };
  const Result value =
      call(std::make_index_sequence<kIntegerRegisters>(), std::make_index_sequence<kVectorRegisters>());
  std::memcpy(result, &value, sizeof value);
}

// Loading a whole register from where a float was just stored would wait for that store.
template <typename Result>
void callFor(Word function, const Word* image, const ArgumentPlaces& places, Word* result) {
  if (places.stack_words == 0 && !places.fills_vector) return callAs<Result, double>(function, image, result);
  StackWords stack = {};
  std::memcpy(stack.words, image + kFirstStackWord, places.stack_words * sizeof(Word));
  callAs<Result, Vector>(function, image, result, stack);
}

}  // namespace

ArgumentPlaces::Place ArgumentPlaces::place(const Passing& passing) {
  const auto count = [&passing](RegisterClass kind) {
    return static_cast<int>(std::ranges::count(passing.classes, kind));
  };
  if (!kIsX64 && passing.is_aligned && passing.classes[0] == RegisterClass::Integer) integers += integers % 2;
  const int whole_vectors = count(RegisterClass::Vector);
  if (!passing.is_in_memory && integers + count(RegisterClass::Integer) <= kIntegerRegisters &&
      vectors + count(RegisterClass::Float) + whole_vectors <= kVectorRegisters) {
    const auto take = [this](RegisterClass kind) { return kind != RegisterClass::None ? placeInRegister(kind) : 0; };
    fills_vector |= whole_vectors != 0;
    return {{take(passing.classes[0]), take(passing.classes[1])}};
  }
  const int first = stack_words + (passing.is_aligned ? stack_words % 2 : 0);
  stack_words = first + static_cast<int>(passing.words);
  return {{kFirstStackWord + first, kFirstStackWord + first + 1}};
}

void callDirectly(Word function, const Word* image, const ArgumentPlaces& places, const RegisterClass classes[2],
                  Word result[2]) {
  using enum RegisterClass;
  if (classes[0] == Vector) return callFor<support::Vector>(function, image, places, result);
  if (classes[0] != Float && classes[1] != Float) return callFor<Pair<Word, Word>>(function, image, places, result);
  if (classes[0] != Float) return callFor<Pair<Word, double>>(function, image, places, result);
  if (classes[1] == Integer) return callFor<Pair<double, Word>>(function, image, places, result);
  callFor<Pair<double, double>>(function, image, places, result);
}

}  // namespace limb::support
