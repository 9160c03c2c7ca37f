// The evaluator's control flow, memory and calls. compute.cpp has the pure operations.
#include "dag/eval/evaluate.h"

#include <cstring>

#include "dag/eval/compute.h"

namespace limb::dag {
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

class Evaluator {
 public:
  Evaluator(const Graph& graph, const Environment& environment)
      : graph_(graph), environment_(environment), starts_(graph.size()) {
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
      if (node.op != Op::Repeat) {
        step(ref, node);
      } else if (++passes_ < environment_.max_passes) {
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
  Word* runOf(const Node& node) const {
    return reinterpret_cast<Word*>(static_cast<char*>(environment_.context) + node.cellSource().offset);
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

  void computeInto(const Node& node, std::span<const Ref> refs, Word* result) {
    operands_.clear();
    for (const Ref ref : refs) operands_.push_back({graph_.typeOf(ref), valueOf(ref)});
    compute(node, operands_, result);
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
    Arguments arguments;
    for (const Ref argument : operands.subspan(1)) arguments.add(graph_.typeOf(argument), valueOf(argument));
    const Type type = graph_.typeOf(ref);
    if (type.isFloat() || type.isVector()) {
      const auto result = arguments.call<Arguments::Vector>(*valueOf(operands[0]));
      return read(ref, &result, sizeof result);
    }
    const auto result = arguments.call<Arguments::Pair>(*valueOf(operands[0]));
    if (!type.isVoid()) read(ref, &result, sizeof result);
    upper_result_ = result.high;
  }

  Word allocate(const Node& node) {
    Word* run = runOf(node);
    const Word cell = run[0];
    if (cell == 0) return reinterpret_cast<Word>(environment_.refill(environment_.context, run));
    if (cell < run[1]) {
      run[0] += node.cellSource().cell_size;
    } else {
      run[0] = bytesAt(cell + 8, 8);
      run[1] = run[0] + bytesAt(cell + 4, 4);
    }
    return cell;
  }

  static Word bytesAt(Word address, int count) {
    Word bytes = 0;
    std::memcpy(&bytes, reinterpret_cast<const void*>(address), count);
    return bytes;
  }

  static Word findRecord(ChainLayout layout, Word records, Word number, Word key) {
    for (;;) {
      const Word record = records + number * layout.record_words * 8;
      if (number == 0 ||
          (bytesAt(record + layout.key_offset, layout.key_size) == (key & lowMask(8 * layout.key_size)) &&
           bytesAt(record + layout.tag_offset, 1) == layout.tag)) {
        return record;
      }
      number = bytesAt(record + layout.link_offset, 4);
    }
  }

  // A Sunk node holds 0 until the exit, which happens once.
  void materialize(Ref ref) {
    const Node& node = graph_[ref];
    if (node.op == Op::Sunk && *valueOf(ref) == 0) {
      *valueOf(ref) = reinterpret_cast<Word>(environment_.refill(environment_.context, runOf(node)));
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
        if (passes_ == 0) read(ref, valueOf(in[0]));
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
      case Op::FindRecord:
        *valueOf(ref) = findRecord(node.chainLayout(), *valueOf(in[0]), *valueOf(in[1]), *valueOf(in[2]));
        return;
      case Op::Allocate: *valueOf(ref) = allocate(node); return;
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
  std::vector<size_t> starts_;
  std::vector<Word> values_;
  std::vector<Operand> operands_;
  Word upper_result_ = 0;
  uint64_t passes_ = 0;
  Outcome outcome_;
  alignas(64) char scratch_[4096] = {};
};

}  // namespace

Outcome evaluate(const Graph& graph, const Environment& environment) { return Evaluator(graph, environment).run(); }

}  // namespace limb::dag
