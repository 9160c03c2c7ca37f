// What an action works with: the output graph, and a way to add nodes to it that need not be legal.
//
// Every Ref that an action sees is in the output graph. A value of an illegal type is there too, as a Const, an
// Undefined or a Parts node of that type, none of which is code. So an action takes its operands apart with `parts`,
// emits what it likes, and gives back `join` of the results. What it emits is legalized in turn before `emit` returns,
// so it only has to make progress. Snapshots then name the Parts nodes with no further work.
//
// An illegal integer is held in i64 limbs, lowest first; the bits of the last limb beyond its width are unspecified.
// The lanes of an illegal vector are those of its parts, one after another and each cut to the vector's lane width;
// lanes left over are unspecified.
//
// Const, Undefined, Parts, Snapshot, Sunk, Carried, Continue and Repeat need no rows, whatever their type.
#pragma once

#include <cassert>

#include "dag/ir/builder.h"
#include "legalize/legalize.h"
#include "legalize/target.h"

namespace limb::legalize {

using dag::Condition;
using dag::kBool;
using dag::kF32;
using dag::kF64;
using dag::kI16;
using dag::kI32;
using dag::kI64;
using dag::kI8;
using dag::kNoRef;
using dag::kVoid;
using dag::Op;
using dag::Ref;
using dag::Type;

// A short list of values. It is a copy, since the graph's arrays move as it grows.
class Parts {
 public:
  static constexpr int kCapacity = 72;

  Parts() {}  // NOLINT(modernize-use-equals-default): the unused entries stay uninitialized
  Parts(int count, Ref value) { resize(count, value); }
  Parts(std::span<const Ref> values) {
    for (Ref value : values) push(value);
  }
  Parts(std::initializer_list<Ref> values) : Parts(std::span<const Ref>(values)) {}

  int size() const { return size_; }
  Ref& operator[](int index) { return values_[index]; }
  Ref operator[](int index) const { return values_[index]; }
  Ref& back() { return values_[size_ - 1]; }
  Ref back() const { return values_[size_ - 1]; }
  Ref* begin() { return values_; }
  Ref* end() { return values_ + size_; }
  const Ref* begin() const { return values_; }
  const Ref* end() const { return values_ + size_; }
  std::span<const Ref> span() const { return {values_, static_cast<size_t>(size_)}; }
  Parts slice(int first, int count) const { return span().subspan(first, count); }

  void push(Ref value) {
    assert(size_ < kCapacity);
    values_[size_++] = value;
  }
  void resize(int count, Ref filler = kNoRef) {
    while (size_ < count) push(filler);
    size_ = count;
  }

 private:
  int size_ = 0;
  Ref values_[kCapacity];
};

// The alias class of the memory at Scratch. Clients leave it alone.
constexpr dag::AliasClass kScratchClass = 31;
constexpr dag::Access kScratchAccess{kScratchClass, 0};
constexpr dag::CallEffects kScratchEffects{1U << kScratchClass, 1U << kScratchClass};

class Lowering {
 public:
  Lowering(const Target& target, const dag::Graph& source, dag::Builder& builder, Observer observer)
      : target_(target), source_(source), builder_(builder), observer_(observer) {}

  const Target& target() const { return target_; }
  const dag::Graph& source() const { return source_; }  // the trace as it was given
  const dag::Graph& graph() const { return builder_.graph(); }
  dag::Builder& builder() { return builder_; }  // emits without legalizing
  dag::Node operator[](Ref ref) const { return graph()[ref]; }
  Type typeOf(Ref ref) const { return graph().typeOf(ref); }
  bool isConstant(Ref ref) const { return graph().isConstant(ref); }
  dag::Known known(Ref legal) const { return builder_.known(legal); }

  Parts parts(Ref value);                   // a legal value is its own only part
  Ref join(Type type, const Parts& parts);  // an only part of that very type is the value itself

  // These mean what the builder's do.
  Ref emit(const Operation& operation);
  Ref emit(Op op, Type type, Ref a = kNoRef, Ref b = kNoRef, Ref c = kNoRef, int64_t immediate = 0);
  Ref emitList(Op op, Type type, std::span<const Ref> operands, int64_t immediate = 0, dag::Flags flags = 0);
  Ref constant(Type type, int64_t value) { return builder_.constant(type, value); }
  Ref floatConstant(Type type, double value) { return builder_.floatConstant(type, value); }
  Ref constantWords(Type type, std::span<const uint64_t> words) { return builder_.constantWords(type, words); }
  Ref i64(int64_t value) { return constant(kI64, value); }
  Ref unary(Op op, Ref a) { return emit(op, typeOf(a), a); }
  Ref binary(Op op, Ref a, Ref b) { return emit(op, typeOf(a), a, b); }
  Ref convert(Op op, Type type, Ref a) { return typeOf(a) == type ? a : emit(op, type, a); }
  Ref compare(Condition condition, Ref a, Ref b);
  Ref select(Ref condition, Ref a, Ref b) { return emit(Op::Select, typeOf(a), condition, a, b); }
  Ref invert(Ref a) { return binary(Op::Xor, a, constant(typeOf(a), -1)); }
  Ref load(Type type, Ref base, int64_t offset, dag::Access access);
  void store(Ref base, int64_t offset, Ref value, dag::Access access);

  Ref negate(Ref a) { return binary(Op::Sub, constant(typeOf(a), 0), a); }
  Ref withConstant(Op op, Ref a, int64_t b) { return binary(op, a, constant(typeOf(a), b)); }
  Ref shift(Op op, Ref a, int count) { return count == 0 ? a : binary(op, a, i64(count)); }
  Ref compareWith(Condition condition, Ref a, int64_t b) { return compare(condition, a, constant(typeOf(a), b)); }
  Ref resize(Op extension, Type type, Ref a);  // extends or truncates

  // One library call gives a quotient and a remainder. The newest is kept here for the node that wants the other half.
  struct Division {
    Op kind = Op::Nop;
    Ref dividend = kNoRef;
    Ref divisor = kNoRef;
    Ref quotient = kNoRef;
    Ref remainder = kNoRef;
  };
  Division& lastDivision() { return last_division_; }

  // The address of that many bytes, for use with kScratchAccess. Every action gets the same ones, so it is done with
  // them before it emits anything else that may need a library call.
  Ref scratch(int bytes) { return emit(Op::Scratch, kI64, kNoRef, kNoRef, kNoRef, bytes); }

  // With no effects, the call may be merged or dropped.
  template <typename Function>
  Ref call(Type result, Function* function, const Parts& arguments, dag::CallEffects effects = {}) {
    return callAddress(result, reinterpret_cast<int64_t>(function), arguments, effects);
  }

 private:
  Ref callAddress(Type result, int64_t function, const Parts& arguments, dag::CallEffects effects);

  const Target& target_;
  const dag::Graph& source_;
  dag::Builder& builder_;
  Observer observer_;
  Division last_division_;
};

}  // namespace limb::legalize
