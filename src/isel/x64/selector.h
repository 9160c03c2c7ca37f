// Instruction selection, and what a pattern sees while it turns one node into instructions.
//
// One instruction can often do the work of several nodes: `add rax, [rbx + 8 * rcx]` is a shift, two additions and a
// load. So nodes are visited from the last to the first, users before their operands, and a node is visited only if it
// has an effect or some instruction has asked for its value. A pattern covers an operand's node simply by not asking
// for it.
//
// Within a pattern, instructions are emitted in the order that they run, on the values of operands and on temporaries.
#pragma once

#include <initializer_list>

#include "isel/common/machine.h"
#include "isel/common/recipe.h"
#include "legalize/low_opcodes.h"

namespace limb::isel {

using legalize::LowOp;

struct Request;

class Selector {
 public:
  const dag::Graph& graph() const { return *graph_; }
  const dag::Node& operator[](dag::Ref ref) const { return (*graph_)[ref]; }
  dag::Type typeOf(dag::Ref ref) const { return graph_->typeOf(ref); }
  CpuLevel level() const { return level_; }
  bool has(CpuLevel level) const { return level_ >= level; }
  bool hasOneUse(dag::Ref ref) const { return facts_[ref].uses == 1 && !facts_[ref].in_snapshot; }
  // Whether it is an `op` whose work may be done by its only user, here, instead.
  bool canCover(dag::Ref ref, dag::Op op) const { return (*this)[ref].op == op && hasOneUse(ref) && isNear(ref); }
  // Whether it is a Load that may be read here instead: one use, and no write to memory in between.
  bool canFold(dag::Ref ref) const { return canCover(ref, dag::Op::Load) && isUnwrittenSince(ref); }

  // Operands have the size of the value's type; Operand::sized names a part of the register, or more of it.
  Operand use(Value value) {  // in a register
    const bool is_node = value < facts_.size();
    if (is_node) facts_[value].needed = true;
    const uint8_t size = is_node ? typeOf(value).byteCount() : program_->values[value].operand_size;
    return {.kind = Operand::Kind::Register, .role = Operand::kRead, .size = size, .value = value};
  }
  // As `use`, or in memory: a folded Load, a pool constant or a spill slot, of the value's full size. For operands that
  // the instruction accepts in memory, at most one of them. It minds the alignment that SSE demands.
  Operand useOrMemory(Value value);
  Operand address(dag::Ref base, int64_t offset, int size);  // the memory at an i64 node plus an offset
  Operand indexedByVector(dag::Ref base, int64_t offset, Operand indices, int shift, int size);
  Operand pooled(const void* bytes, int size) { return program_->pooled(bytes, size); }
  Operand fresh(dag::Type type) { return fresh(bankOf(type), type.byteCount()); }  // defines a new value
  Operand fresh(Bank bank, int size) {
    const Value value = program_->values.size();
    program_->values.push(infoFor(bank, size));
    return {
        .kind = Operand::Kind::Register, .role = Operand::kDefined, .size = static_cast<uint8_t>(size), .value = value};
  }

  // Gives the value of operand 0. Operands of kind None are left out.
  Value emit(Inst inst, std::initializer_list<Operand> operands, uint8_t options = 0, Flag flag = Flag::Always);
  Value copy(Value value);  // for an instruction that destroys an operand other than the tied one
  Value clear(dag::Type type);

  // Emits what leaves an i1 node in the flags, and gives the test that holds when it is true.
  Flag condition(dag::Ref ref);
  // As `condition`, but never one of the tests that take two branches.
  Flag simpleCondition(dag::Ref ref);

  // The whole pass.
  void run(const dag::Graph& graph, CpuLevel level, const Request& request, Program& program);

  // For the scalar patterns and the nodes that steer a trace.
  dag::Ref at() const { return at_; }
  bool isNeeded(dag::Ref ref) const { return facts_[ref].needed; }
  bool isInReach(int64_t address) const;
  // Work is never moved from before a loop into it.
  bool isNear(dag::Ref ref) const { return ref > loop_head_ || at_ < loop_head_; }
  // An integer as an immediate if it fits one, or else as `useOrMemory`.
  Operand useAny(dag::Ref ref);
  // Twins are two adjacent nodes that are the two results of one instruction, such as a quotient and its remainder.
  // This gives the node before the current one if it is its twin and is needed, or else kNoRef.
  dag::Ref twin() const;
  void define(dag::Ref ref, Value value);  // gives a twin its value, so that it is not visited
  bool mustKeepFlags() const { return carry_in_flags_ != dag::kNoRef; }
  void carryToFlags(dag::Ref carry);  // makes the carry flag hold an i1
  // Of a product's operands, the one that is best held in rdx: neighbouring products share it.
  dag::Ref sharedFactor(dag::Ref a, dag::Ref b);
  Operand scratch(int64_t size);

 private:
  struct Facts {
    uint32_t writes = 0;      // how many nodes that may write memory come at or after it
    Value eighth = kNoValue;  // for x << 4 in an address: 2 * x, which an address can scale by 8
    uint32_t uses = 0;        // by live nodes, apart from snapshots
    uint8_t depth = 0;        // how many operations an exit does on it
    bool in_snapshot = false;
    bool needed = false;
    bool is_step = false;  // it adds a constant to a Carried value, and only the next iteration uses it
  };

  ValueInfo infoFor(Bank bank, int size) {
    if (size >= 16 || bank == Bank::Mask)
      program_->wide |= size > static_cast<int>(kBasicVectorBytes) || has(CpuLevel::V4);
    return {
        .bank = bank, .operand_size = static_cast<uint8_t>(size), .size = static_cast<uint8_t>(size > 8 ? size : 8)};
  }
  void countUses();
  void countRepeat(const dag::Node& repeat);
  bool deferToExits(dag::Ref ref);
  void visit(dag::Ref ref);

  bool isUnwrittenSince(dag::Ref load) const;
  void begin(Inst inst, uint8_t options = 0, Flag flag = Flag::Always);
  void add(const Operand& operand) {
    program_->operands.push(operand);
    ++program_->instructions.back().count;
  }
  Operand defineInPlace(dag::Ref ref);

  // select_address.cpp
  bool canLookInto(dag::Ref ref, dag::Op op) const;
  bool isTimes16(dag::Ref ref) const;
  Value eighthOf(dag::Ref times_16);
  void selectEighth(dag::Ref times_16);
  dag::Ref peelOffset(dag::Ref ref, int shift, int64_t& offset) const;

  // select_condition.cpp
  bool staysInFlags(dag::Ref carry) const;
  Flag compareFloats(const dag::Node& node);
  Flag compareIntegers(const dag::Node& node);
  Flag testBits(dag::Ref ref, Flag flag);
  Flag testOverflow(const dag::Node& node);

  // select_control.cpp
  void selectControl(dag::Ref ref);
  void selectEntry();
  void selectRepeat(const dag::Node& repeat);
  void selectGuard(dag::Ref condition_ref, bool stays_when);
  void selectLoopHead();
  Value selectCall(const dag::Node& node);
  void selectCallIf(const dag::Node& node);
  void selectLeave(const dag::Node& node);
  void addTarget(dag::Ref target);
  Operand exitThrough(dag::Ref snapshot);

  // assembly/select_assembly.cpp
  struct AssemblyChoice;
  void selectAssembly(const dag::Node& node);
  Operand chooseArgument(AssemblyChoice& choice, size_t part, dag::Ref value);
  dag::Ref foldableLoad(dag::Ref value, int size) const;
  void nameOutputs(const AssemblyChoice& choice, std::span<const Operand> results);
  Flag flagOfOutput(dag::Ref output);  // Always, unless it is in the flags here

  const Request* request_ = nullptr;

  RecipeWriter recipes_;
  std::vector<dag::Ref> params_;
  std::vector<dag::Ref> carried_;  // from the last to the first
  std::vector<Value> next_values_;
  std::vector<dag::Ref> outputs_;  // those that are needed, of assembly that is yet to be visited
  dag::Ref last_snapshot_ = dag::kNoRef;
  dag::Ref carry_in_flags_ = dag::kNoRef;  // a later instruction expects this node, yet to be visited, in the flags
  dag::Ref factor_ = dag::kNoRef;
  dag::Ref upper_result_ = dag::kNoRef;  // of the call that is visited next
  const dag::Graph* graph_ = nullptr;
  Program* program_ = nullptr;
  CpuLevel level_ = CpuLevel::V1;
  dag::Ref at_ = 0;  // the node being visited
  dag::Ref loop_head_ = 0;
  FlatList<Facts> facts_;
};

// The patterns for scalar operations, and for loads and stores of any type. It gives the value that holds the node.
// `counts`, unless null, counts the pattern that was used.
Value selectScalar(Selector& selector, dag::Ref ref, uint32_t* counts);

// The patterns for nodes whose result or an operand is a vector or a mask, other than Const, Undefined, Param, Carried,
// Load, Store, calls and the nodes for exits. They give the value that holds the result, which may be an operand's own
// when no instruction is needed and the bank is the same; or kNoValue when the node has none.
Value selectVector(Selector& selector, dag::Ref ref);

}  // namespace limb::isel
