// See latency_loops.h.
#include "latency_loops.h"

#include <algorithm>
#include <cctype>

namespace limb::bench {

using namespace dag;

void buildLoop(Builder& b, const Loop& loop, int nodes) {
  constexpr Access kTags{1};
  constexpr Access kValues{2};
  const Ref base = b.emit(Op::Param, kI64);
  const Ref limit = b.emit(Op::Param, kI64, kNoRef, kNoRef, kNoRef, 1);
  const Ref index = b.unary(Op::Carried, b.i64(0));
  Ref total = b.unary(Op::Carried, b.load(loop.type, base, 0, kValues));
  const Ref row = b.binary(Op::Add, base, index);
  int64_t offset = 0;
  do {
    const Ref snapshot = b.emitList(Op::Snapshot, kVoid, {{base, limit, index, total}});
    b.guard(b.compare(Condition::Equal, b.load(kI8, row, offset + 64, kTags), b.constant(kI8, 3)), snapshot);
    const Ref value = b.load(loop.type, row, offset, kValues);
    total = b.binary(loop.add, b.binary(loop.multiply, total, value), value);
    b.store(row, offset, total, kValues);
    offset += 128;
  } while (static_cast<int>(b.graph().size()) < nodes - 8);
  const Ref next = b.binary(Op::Add, index, b.i64(offset));
  b.guard(b.compare(Condition::LessS, next, limit), b.emitList(Op::Snapshot, kVoid, {{base, limit, next, total}}));
  b.emitList(Op::Repeat, kVoid, {{next, total}});
}

namespace {

class LlvmWriter {
 public:
  explicit LlvmWriter(const Graph& graph) : graph_(graph) {}

  // What a Carried node starts from is computed before the loop.
  std::string write(int number) {
    text_ = "define void @f" + std::to_string(number) + "(i64 %p0, i64 %p1) {\nentry:\n";
    std::vector<Ref> carried;
    std::vector<bool> is_early(graph_.size());
    for (Ref ref = 1; ref < graph_.size(); ++ref) {
      if (graph_[ref].op != Op::Carried) continue;
      carried.push_back(ref);
      is_early[graph_[ref].operands[0]] = true;
      writeNode(graph_[ref].operands[0]);
    }
    text_ += "br label %loop\nloop:\n";
    const Ref* next = graph_.operandsOf(graph_.size() - 1).data();
    for (const Ref ref : carried) {
      text_ += name(ref) + " = phi " + type(ref) + " [" + name(graph_[ref].operands[0]) + ", %entry], [" +
               name(*next++) + ", %again]\n";
    }
    for (Ref ref = 1; ref < graph_.size(); ++ref) {
      if (!is_early[ref]) writeNode(ref);
    }
    return text_ + "br label %again\nagain:\nbr label %loop\nexit:\nret void\n}\n";
  }

 private:
  std::string name(Ref ref) const {
    const Node& node = graph_[ref];
    if (node.op == Op::Const) return std::to_string(node.immediate);
    return node.op == Op::Param ? "%p" + std::to_string(node.immediate) : "%v" + std::to_string(ref);
  }
  std::string type(Ref ref) const {
    const Type of = graph_.typeOf(ref);
    const std::string lane = of.isInteger() ? "i" + std::to_string(of.bits) : of.bits == 64 ? "double" : "float";
    return of.isVector() ? "<" + std::to_string(of.lanes) + " x " + lane + ">" : lane;
  }
  std::string typed(Ref ref) const { return type(ref) + " " + name(ref); }

  std::string pointer(Ref ref) {
    const Node& node = graph_[ref];
    text_ += name(ref) + "a = add " + typed(node.operands[0]) + ", " + std::to_string(node.offset()) + "\n";
    text_ += name(ref) + "p = inttoptr i64 " + name(ref) + "a to ptr\n";
    return ", ptr " + name(ref) + "p, align 1\n";
  }

  void writeNode(Ref ref) {
    const Node& node = graph_[ref];
    const Ref a = node.operands[0];
    const Ref b = node.operands[1];
    std::string line;
    if (node.op == Op::Load) {
      line = name(ref) + " = load " + type(ref) + pointer(ref);
    } else if (node.op == Op::Store) {
      line = "store " + typed(b) + pointer(ref);
    } else if (node.op == Op::Guard) {
      line = "br " + typed(a) + ", label " + name(ref) + ", label %exit\n" + name(ref).substr(1) + ":\n";
    } else if (node.op == Op::Compare) {
      line = name(ref) + (node.condition() == Condition::Equal ? " = icmp eq " : " = icmp slt ") + typed(a) + ", " +
             name(b) + "\n";
    } else if (commutes(node.op)) {
      std::string operation = nameOf(node.op);
      std::transform(operation.begin(), operation.end(), operation.begin(),
                     [](char letter) { return std::tolower(letter); });
      line = name(ref) + " = " + operation + " " + typed(a) + ", " + name(b) + "\n";
    }
    text_ += line;
  }

  const Graph& graph_;
  std::string text_;
};

}  // namespace

std::string toLlvm(const Graph& graph, int number) { return LlvmWriter(graph).write(number); }

}  // namespace limb::bench
