// The evaluator's control flow, memory and calls. compute.cpp has the pure operations.
#include "dag/eval/evaluate.h"

#include <cstring>

namespace limb::dag {
namespace {

using Word = uint64_t;

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Environment& environment, const Host& host)
      : graph_(graph), environment_(environment), host_(host), starts_(graph.size()) {
    size_t size = 0;
    for (Ref ref = 1; ref < graph.size(); ++ref) {
      starts_[ref] = size;
      size += graph.typeOf(ref).wordCount();
    }
    values_.resize(size + 1);
  }

  Outcome run() {
    Ref head = 0;
    for (Ref ref = 1; outcome_.end == Op::Nop; ++ref) {
      const Node& node = graph_[ref];
      if (node.op == Op::LoopHead) head = ref;
      if (node.op == Op::Break && *valueOf(node.operands[0]) == 0) {
        while (graph_[ref].op != Op::Continue) ++ref;
        head = ref;
      } else if (node.op != Op::Repeat && node.op != Op::Continue) {
        step(ref, node);
      } else if (++iterations_ < environment_.max_iterations) {
        repeat(ref);
        ref = head;
      } else {
        outcome_.end = Op::Repeat;
      }
    }
    return outcome_;
  }

 private:
  Word* valueOf(Ref ref) { return &values_[starts_[ref]]; }
  Word laneOf(Ref ref, int lane) { return readLane(valueOf(ref), graph_.typeOf(ref), lane); }
  char* addressOf(const Node& node) {
    const Word offset = infoOf(node.op).traits == Traits::Offset ? node.offset() : 0;
    return reinterpret_cast<char*>(*valueOf(graph_.operandsOf(node)[0]) + offset);
  }

  void read(Ref ref, const void* address, size_t available = SIZE_MAX) {
    const Type type = graph_.typeOf(ref);
    const int last = type.wordCount() - 1;
    std::memset(valueOf(ref), 0, 8 * (last + 1));
    std::memcpy(valueOf(ref), address,
                available < static_cast<size_t>(type.byteCount()) ? available : type.byteCount());
    valueOf(ref)[last] &= lowMask(type.totalBits() - 64 * last);
  }
  void write(void* address, Ref ref) { std::memcpy(address, valueOf(ref), graph_.typeOf(ref).byteCount()); }

  void repeat(Ref end) {
    std::vector<Word> next;
    for (const Ref ref : graph_.operandsOf(end)) {
      next.insert(next.end(), valueOf(ref), valueOf(ref) + graph_.typeOf(ref).wordCount());
    }
    const Word* words = next.data();
    for (Ref ref = 1; ref < end; ++ref) {
      if (graph_[ref].op != Op::Carried) continue;
      read(ref, words);
      words += graph_.typeOf(ref).wordCount();
    }
  }

  // It is valid until the next call.
  std::span<const ValueView> viewsOf(std::span<const Ref> refs) {
    operands_.clear();
    for (const Ref ref : refs) operands_.push_back({graph_.typeOf(ref), valueOf(ref)});
    return operands_;
  }

  void computeInto(const Node& node, std::span<const Ref> refs, Word* result) {
    compute(node, viewsOf(refs), result, graph_.dialect);
  }

  // Masked, gathered and scattered accesses. With no indices, the lanes lie side by side.
  void accessLanes(const Node& node, Ref vector, Ref indices, Ref mask) {
    const Type type = graph_.typeOf(vector);
    const int size = type.bits / 8;
    const bool stores = node.type.isVoid();
    for (int lane = 0; lane < type.lanes; ++lane) {
      const int64_t index = indices == kNoRef ? lane : signExtended(laneOf(indices, lane), graph_.typeOf(indices).bits);
      Word value = stores ? laneOf(vector, lane) : 0;
      if (laneOf(mask, lane) != 0) {
        char* address = addressOf(node) + index * size;
        stores ? std::memcpy(address, &value, size) : std::memcpy(&value, address, size);
      }
      writeLane(valueOf(vector), type, lane, value);
    }
  }

  // The evaluator has one thread, so an atomic operation is a load and a store.
  void atomicUpdate(Ref ref, const Node& node) {
    constexpr Op kOperations[] = {Op::Nop, Op::Add,  Op::Sub,  Op::And,  Op::Or,  Op::Xor,
                                  Op::And, Op::MinS, Op::MaxS, Op::MinU, Op::MaxU};
    const auto operation = static_cast<AtomicOperation>(node.immediate);
    read(ref, addressOf(node));
    if (operation == AtomicOperation::Exchange) return write(addressOf(node), node.operands[1]);
    Word result[kMaxWords];
    const Ref refs[] = {ref, node.operands[1]};
    computeInto({.op = kOperations[node.immediate], .type = node.type}, refs, result);
    for (int index = 0; operation == AtomicOperation::Nand && index < node.type.wordCount(); ++index) {
      result[index] = ~result[index];
    }
    std::memcpy(addressOf(node), result, node.type.byteCount());
  }

  void call(Ref ref, std::span<const Ref> operands) {
    const Type type = graph_.typeOf(ref);
    const Host::CallResult result = host_.call(*valueOf(operands[0]), viewsOf(operands.subspan(1)), type);
    if (!type.isVoid()) read(ref, result.data(), sizeof result);
    upper_result_ = result[1];
  }

  // A Sunk node holds 0 until the exit, which happens once.
  void materialize(Ref ref) {
    const Node& node = graph_[ref];
    if (node.op == Op::Sunk && *valueOf(ref) == 0) {
      *valueOf(ref) = host_.allocateAtExit(node.immediate);
    } else if (node.op == Op::SunkAddress) {
      materialize(node.operands[0]);
      *valueOf(ref) = *valueOf(node.operands[0]) + node.immediate;
    } else if (node.op == Op::SunkField) {
      materialize(node.operands[0]);
      materialize(node.operands[1]);
      write(addressOf(node), node.operands[1]);
    }
  }

  void finish(Op end, std::span<const Ref> values) {
    outcome_.end = end;
    for (const Ref ref : values) {
      outcome_.types.push_back(graph_.typeOf(ref));
      outcome_.words.insert(outcome_.words.end(), valueOf(ref), valueOf(ref) + graph_.typeOf(ref).wordCount());
    }
  }

  void leave(const Node& node, Ref snapshot) {
    for (const Ref ref : graph_.operandsOf(snapshot)) materialize(ref);
    outcome_.client_number = node.immediate;
    outcome_.snapshot_number = graph_[snapshot].immediate;
    finish(node.op, graph_.valuesOf(snapshot));
  }

  void step(Ref ref, const Node& node) {
    const std::span<const Ref> in = graph_.operandsOf(node);
    switch (node.op) {
      case Op::Const: return read(ref, graph_.wordsOf(ref).data());
      case Op::Param: {
        const std::vector<Word>& words = environment_.params[node.immediate];
        return read(ref, words.data(), 8 * words.size());
      }
      case Op::Context: return read(ref, static_cast<const void*>(&environment_.context));
      case Op::Scratch: *valueOf(ref) = reinterpret_cast<Word>(scratch_); return;
      case Op::Carried:
        if (iterations_ == 0) read(ref, valueOf(in[0]));
        return;
      case Op::Load:
      case Op::AtomicLoad: return read(ref, addressOf(node));
      case Op::Store: return write(addressOf(node), in[1]);
      case Op::MaskedLoad: return accessLanes(node, ref, kNoRef, in[1]);
      case Op::MaskedStore: return accessLanes(node, in[1], kNoRef, in[2]);
      case Op::Gather: return accessLanes(node, ref, in[1], in[2]);
      case Op::Scatter: return accessLanes(node, in[2], in[1], in[3]);
      case Op::CopyMemory:
        if (*valueOf(in[2]) != 0)
          std::memmove(addressOf(node), reinterpret_cast<void*>(*valueOf(in[1])), *valueOf(in[2]));
        return;
      case Op::FillMemory:
        for (Word index = 0; index < *valueOf(in[2]); ++index) {
          write(addressOf(node) + index * graph_.typeOf(in[1]).byteCount(), in[1]);
        }
        return;
      case Op::AtomicUpdate: return atomicUpdate(ref, node);
      case Op::CompareExchange:
        read(ref, addressOf(node));
        if (std::memcmp(valueOf(ref), valueOf(in[1]), node.type.byteCount()) == 0) write(addressOf(node), in[2]);
        return;
      case Op::Intrinsic:
        *valueOf(ref) = host_.intrinsic(node.immediate, *valueOf(in[0]), *valueOf(in[1]), *valueOf(in[2]));
        return;
      case Op::Allocate: *valueOf(ref) = host_.allocate(node.immediate); return;
      case Op::Call: return call(ref, in);
      case Op::UpperResult: *valueOf(ref) = upper_result_; return;
      case Op::CallIf:
        if (*valueOf(in[0]) != 0) call(ref, in.subspan(1));
        return;
      case Op::Guard:
        if (*valueOf(in[0]) == 0) leave(node, in[1]);
        return;
      case Op::Exit: return leave(node, in[0]);
      case Op::PushReturn: return outcome_.pushed_returns.push_back(node.immediate);
      case Op::Jump:
      case Op::Return: return finish(node.op, in);
      default:
        if (isPure(node.op) || node.op == Op::Parts) computeInto(node, in, valueOf(ref));
    }
  }

  const Graph& graph_;
  const Environment& environment_;
  const Host& host_;
  std::vector<size_t> starts_;
  std::vector<Word> values_;
  std::vector<ValueView> operands_;
  Word upper_result_ = 0;
  uint64_t iterations_ = 0;
  Outcome outcome_;
  alignas(64) char scratch_[4096] = {};
};

}  // namespace

Outcome evaluate(const Graph& graph, const Environment& environment, const Host& host) {
  return Evaluator(graph, environment, host).run();
}

}  // namespace limb::dag
