// Random graphs of legal scalar nodes, shaped to reach every pattern and to strain the register allocator.
#pragma once

#include <cstddef>
#include <random>

#include "code_runner.h"
#include "dag/ir/builder.h"
#include "isel/common/target.h"
#include "legalize/low_opcodes.h"

namespace limb::isel::testing {

// All that a graph reads and writes, apart from the Context.
struct Memory {
  uint8_t bytes[512];
  uint64_t call_log;  // a hash of the arguments of each call
  uint64_t cells[8192][2];
  uint64_t cells_used;
  uint64_t records[8][3];  // each names an earlier one as its next
};
extern Memory memory;

constexpr CellSource kCellSource{offsetof(Context, words), sizeof memory.cells[0]};
void* refill(void* context, void* run);
void resetMemory(Context& context, uint64_t seed);

class GraphMaker {
 public:
  GraphMaker(dag::Builder& builder, CpuLevel level, uint64_t seed) : b_(builder), level_(level), random_(seed) {
    builder.graph().dialect = &legalize::kLowDialect;
  }

  // Its four Params are any integers.
  void makeRoot();
  // Goes on from inherited values, and ends in an Exit whose snapshot starts with them. It has no effect on memory.
  void makeSide(std::span<const dag::Ref> inherited);

 private:
  using LowOp = legalize::LowOp;
  using Op = dag::Op;
  using Ref = dag::Ref;
  using Type = dag::Type;

  uint64_t below(uint64_t bound) { return random_() % bound; }
  bool oneIn(uint64_t odds) { return below(odds) == 0; }
  template <class Item>
  Item anyOf(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  Type anyType() {
    return anyOf({dag::kI64, dag::kI64, dag::kI64, dag::kI32, dag::kI16, dag::kI8, dag::kF64, dag::kF32});
  }
  Type anyInteger() { return anyOf({dag::kI64, dag::kI64, dag::kI32, dag::kI16, dag::kI8}); }
  Type anyWord() { return anyOf({dag::kI64, dag::kI32}); }
  Type anyFloat() { return anyOf({dag::kF64, dag::kF32}); }

  Ref constant(Type type);
  Ref pick(Type type);
  Ref operand(Type type);
  Ref address();
  Ref load(Type type);
  Ref count(Type type);
  Ref condition();
  Ref integerOperation();
  Ref productOrQuotient();
  Ref floatOperation();
  Ref conversion();
  Ref snapshot(std::span<const Ref> first = {});
  Ref withoutNan(Ref ref);
  void keep(Ref ref) { values_.push_back(ref); }
  void carryChain();
  void store();
  void call();
  void guard();
  void other();
  void statements(uint64_t count);
  void loop();

  dag::Builder& b_;
  CpuLevel level_;
  std::mt19937_64 random_;
  std::vector<Ref> values_;
  Ref base_ = dag::kNoRef;
  Ref last_snapshot_ = dag::kNoRef;
  uint64_t reach_ = 0;  // how far back operands come from
  bool has_effects_ = true;
  bool has_calls_ = true;
};

}  // namespace limb::isel::testing
