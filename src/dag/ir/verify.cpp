// See verify.h. Each check gives the fault, or null.
#include "dag/ir/verify.h"

#include "dag/text/text.h"

namespace limb::dag {
namespace {

using Fault = const char*;

Fault require(bool condition, Fault fault) { return condition ? nullptr : fault; }

struct Checker {
  const Graph& graph;
  Ref ref;
  const Node& node = graph[ref];
  std::span<const Ref> operands = graph.operandsOf(node);
  Type type = node.type;

  Type operand(size_t index) const { return index < operands.size() ? graph.typeOf(operands[index]) : kVoid; }
  Op opOf(size_t index) const { return graph[operands[index]].op; }

  bool allAre(Type wanted, size_t from = 0) const {
    for (size_t index = from; index < operands.size(); ++index) {
      if (operand(index) != wanted) return false;
    }
    return true;
  }

  // A legalized mask may be any integer vector.
  static bool isMaskFor(Type mask, Type value) {
    return mask.isInteger() && mask.isVector() && mask.lanes >= value.lanes;
  }

  Fault order() const {
    for (const Ref used : operands) {
      if (used == kNoRef || used >= ref) return "an operand is not an earlier node";
      const Op op = graph[used].op;
      const bool is_exit = node.op == Op::Guard || node.op == Op::Exit;
      if (op == Op::Snapshot && is_exit && used == operands.back()) continue;
      if (op == Op::SunkField && node.op == Op::Snapshot) continue;
      if (node.op == Op::Output || node.op == Op::UpperResult) continue;
      if (graph.typeOf(used).isVoid()) return "an operand has no value";
      if ((op == Op::Sunk || op == Op::SunkAddress) && !isDeferred(node.op)) return "code uses a sunk object";
    }
    return require(endsTrace(node.op) == (ref == graph.size() - 1), "the last node, and no other, must end the trace");
  }

  Fault bySignature() const {
    const Type a = operand(0);
    const bool same_lanes = a.lanes == type.lanes;
    const bool integers = a.isInteger() && type.isInteger();
    switch (infoOf(node.op).signature) {
      case Signature::Integers: return require(type.isInteger() && allAre(type), "needs integers of one type");
      case Signature::Floats: return require(type.isFloat() && allAre(type), "needs floats of one type");
      case Signature::Shift:
        return require(integers && a == type && (operand(1) == kI64 || (type.isVector() && operand(1) == type)),
                       "needs an integer and a count");
      case Signature::Overflow:
        return require(integers && allAre(a) && type == a.withLane(kBool),
                       "needs integers of one type, and gives an i1");
      case Signature::Narrows: return require(integers && same_lanes && type.bits < a.bits, "must narrow an integer");
      case Signature::Widens: return require(integers && same_lanes && type.bits > a.bits, "must widen an integer");
      case Signature::ToFloat: return require(a.isInteger() && type.isFloat() && same_lanes, "must make a float");
      case Signature::ToInteger: return require(a.isFloat() && type.isInteger() && same_lanes, "must make an integer");
      case Signature::Loads: return require(a == kI64 && !type.isVoid(), "needs an address, and gives a value");
      case Signature::Stores: return require(a == kI64 && type.isVoid(), "needs an address, and gives nothing");
      case Signature::Address: return require(type == kI64, "gives an address");
      case Signature::NoResult: return require(type.isVoid(), "gives nothing");
      case Signature::Other: return require(!type.isVoid() || node.op == Op::Call, "needs a type");
    }
    return nullptr;
  }

  bool isShuffle() const {
    if (!operand(0).isVector() || operand(0) != operand(1) || operand(0).lane() != type.lane() ||
        opOf(2) != Op::Const || operand(2) != type.withLane(kI8)) {
      return false;
    }
    for (int lane = 0; lane < type.lanes; ++lane) {
      const int64_t index = signExtended(graph.laneOf(operands[2], lane), 8);
      if (index < -1 || index >= 2 * operand(0).lanes) return false;
    }
    return true;
  }

  bool hasOwnTypes() const {
    const Type a = operand(0);
    const Type b = operand(1);
    const Type c = operand(2);
    const bool has_lane = node.immediate >= 0 && node.immediate < a.lanes;
    switch (node.op) {
      case Op::Nop: return false;
      case Op::Compare:
        return a == b && a.isFloat() == isFloatCondition(node.condition()) &&
               (type == a.withLane(kBool) || isMaskFor(type, a));
      case Op::Select: return (a == kBool || isMaskFor(a, type)) && allAre(type, 1);
      case Op::Bitcast: return a.totalBits() == type.totalBits();
      case Op::FloatConvert: return a.isFloat() && type.isFloat() && a.lanes == type.lanes;
      case Op::ByteSwap: return type.bits % 8 == 0;
      case Op::Splat: return type.isVector() && a == type.lane();
      case Op::BuildVector: return operands.size() == type.lanes && allAre(type.lane());
      case Op::ExtractLane: return has_lane && type == a.lane();
      case Op::InsertLane: return has_lane && type == a && b == type.lane();
      case Op::Shuffle: return isShuffle();
      case Op::Permute: return a.isVector() && a.lane() == type.lane() && isMaskFor(b, type);
      case Op::Reduce: return a.isVector() && type == a.lane();
      case Op::SumLanes: return a.lane() == kI8 && a.totalBits() % 64 == 0 && type == kI64;
      case Op::FirstLanes: return a == kI64 && isMaskFor(type, type);
      case Op::MaskedLoad: return isMaskFor(b, type);
      case Op::MaskedStore: return isMaskFor(c, b);
      case Op::Gather: return isMaskFor(b, type) && isMaskFor(c, type);
      case Op::Scatter: return operands.size() == 4 && isMaskFor(b, c) && isMaskFor(operand(3), c);
      case Op::Intrinsic:
      case Op::CopyMemory: return allAre(kI64);
      case Op::FillMemory: return c == kI64;
      case Op::AtomicUpdate:
      case Op::CompareExchange: return allAre(type, 1);
      case Op::Call: return a == kI64;
      case Op::Assembly: return opOf(0) == Op::Const;
      case Op::Output: return opOf(0) == Op::Assembly;
      case Op::CallIf: return a == kBool && b == kI64;
      case Op::SunkAddress: return opOf(0) == Op::Sunk;
      case Op::Guard: return a == kBool && opOf(1) == Op::Snapshot;
      case Op::Break: return a == kBool;
      case Op::Exit: return opOf(0) == Op::Snapshot;
      case Op::Carried: return a == type;
      case Op::Jump: return !operands.empty() && operands.size() <= 5 && allAre(kI64);
      case Op::Return: return operands.size() <= 4 && allAre(kI64);
      default: return true;
    }
  }

  bool hasSuitableFlags() const {
    Flags unexplained = node.flags;
    for (const FlagInfo& info : kFlagInfo) {
      if (info.suits(node.op)) unexplained &= ~info.flag;
    }
    return unexplained == 0;
  }

  Fault snapshot() const {
    for (const Ref value : graph.valuesOf(ref)) {
      if (graph[value].op == Op::SunkField) return "sunk fields must come last";
    }
    return nullptr;
  }

  Fault loop() const {
    size_t count = 0;
    int heads = 0;
    bool in_place = true;
    bool after_head = false;
    for (Ref other = 1; other < ref; ++other) {
      const Op op = graph[other].op;
      heads += op == Op::LoopHead;
      after_head = op == Op::LoopHead || (after_head && (op == Op::Carried || op == Op::Const));
      if (op != Op::Carried) continue;
      in_place = in_place && after_head;
      if (operand(count++) != graph.typeOf(other)) return "an operand differs in type from its Carried node";
    }
    if (heads > 1 || (heads == 1 && !in_place)) return "Carried nodes must directly follow the one LoopHead";
    return require(count == operands.size(), "needs one operand for each Carried node");
  }

  // The first of two bodies cannot exit, and the second uses nothing of the first.
  Fault bodies() const {
    Ref head = ref;
    while (head > 0 && graph[head].op != Op::LoopHead) --head;
    if (head == 0 || graph.nodes.back().op != Op::Repeat) return "needs a loop";
    for (Ref other = 1; other < graph.size(); ++other) {
      const Op op = graph[other].op;
      const bool is_in_first = other > head && other < ref;
      if (is_in_first ? op == Op::Guard || op == Op::Continue : op == Op::Break) return "a node is in the wrong body";
      for (const Ref used : graph.operandsOf(other)) {
        const bool is_shared = used < head || graph.isConstant(used) || graph[used].op == Op::Carried;
        if (other > ref && used < ref && !is_shared) return "the second body uses a value of the first";
      }
    }
    return loop();
  }

  Fault run() const {
    if (!graph.hasMeaning(node.op)) return "the opcode is not in the graph's dialect";
    if (const Fault fault = order()) return fault;
    if (const Fault fault = bySignature()) return fault;
    if (!hasOwnTypes()) return "the operands do not suit the opcode";
    if (!hasSuitableFlags()) return "a flag does not suit the opcode";
    if (node.op == Op::Continue) return bodies();
    return node.op == Op::Snapshot ? snapshot() : node.op == Op::Repeat ? loop() : nullptr;
  }
};

}  // namespace

std::string verify(const Graph& graph) {
  if (graph.size() == 1) return "the trace is empty";
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    if (const Fault fault = Checker{graph, ref}.run()) return nodeToText(graph, ref).append(": ").append(fault);
  }
  return {};
}

}  // namespace limb::dag
