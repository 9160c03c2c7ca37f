// Rules for vectors and masks: the canonical form of shuffles, splats, lanes whose source is known, and sums.
#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using namespace pattern;

constexpr int kAnyLane = -1;

// Where a lane comes from.
struct Origin {
  Ref vector = kNoRef;  // none for an undefined lane
  int lane = kAnyLane;
};

Origin originOf(const Graph& graph, const Node& shuffle, int lane) {
  const int index = static_cast<int>(signExtended(graph.laneOf(shuffle.operands[2], lane), 8));
  if (index < 0) return {};
  const int count = graph.typeOf(shuffle.operands[0]).lanes;
  const Ref source = shuffle.operands[index / count];
  return graph[source].op == Op::Undefined ? Origin{} : Origin{source, index % count};
}

// The sources of a shuffle in order of first use, and its indices into them.
struct Canonical {
  Ref sources[2] = {};
  int8_t indices[64] = {};
  bool is_identity = true;

  // Gives false when that would take more than two sources, or two of different types.
  bool find(const Graph& graph, const Node& shuffle, bool through_shuffles) {
    for (int lane = 0; lane < shuffle.type.lanes; ++lane) {
      Origin origin = originOf(graph, shuffle, lane);
      if (through_shuffles && graph[origin.vector].op == Op::Shuffle)
        origin = originOf(graph, graph[origin.vector], origin.lane);
      indices[lane] = kAnyLane;
      if (origin.vector == kNoRef) continue;
      const int slot = sources[0] == kNoRef || sources[0] == origin.vector ? 0 : 1;
      if (sources[slot] == kNoRef) sources[slot] = origin.vector;
      if (sources[slot] != origin.vector || graph.typeOf(origin.vector) != graph.typeOf(sources[0])) return false;
      indices[lane] = static_cast<int8_t>(slot * graph.typeOf(origin.vector).lanes + origin.lane);
      is_identity = is_identity && indices[lane] == lane;
    }
    if (sources[1] == kNoRef) sources[1] = sources[0];
    return true;
  }
};

// Merges a shuffle of shuffles into one, but only if that has a single source. A shuffle of two sources can cost more
// than both of the originals did.
Ref canonicalShuffle(const FoldMatch& m) {
  const Node root = m.root;
  Canonical form;
  if (!form.find(m.graph, root, true) || form.sources[0] != form.sources[1]) {
    form = {};
    form.find(m.graph, root, false);
  }
  const Node first = m.graph[form.sources[0]];
  if (form.sources[0] == kNoRef) return m.builder.emit(Op::Undefined, root.type);
  if (form.is_identity && first.type == root.type) return form.sources[0];
  if (first.op == Op::Splat && form.sources[0] == form.sources[1])
    return m.builder.emit(Op::Splat, root.type, first.operands[0]);
  const Type index_type = root.type.withLane(kI8);
  uint64_t words[8] = {};
  for (int lane = 0; lane < root.type.lanes; ++lane) writeLane(words, index_type, lane, form.indices[lane]);
  const Ref indices = m.builder.constantWords(index_type, {words, static_cast<size_t>(index_type.wordCount())});
  if (form.sources[0] == root.operands[0] && form.sources[1] == root.operands[1] && indices == root.operands[2])
    return kNoRef;
  return m.builder.emit(Op::Shuffle, root.type, form.sources[0], form.sources[1], indices);
}

Ref extract(Builder& builder, Ref vector, int64_t lane) {
  return builder.emit(Op::ExtractLane, builder.typeOf(vector).lane(), vector, kNoRef, kNoRef, lane);
}

Ref laneOfList(const FoldMatch& m) { return m.graph.operandsOf(m[n])[m.root.immediate]; }

Ref laneOfInsertion(const FoldMatch& m) {
  return m.node(n).immediate == m.root.immediate ? m[y] : extract(m.builder, m[x], m.root.immediate);
}

Ref laneOfShuffle(const FoldMatch& m) {
  const Origin origin = originOf(m.graph, m.node(n), static_cast<int>(m.root.immediate));
  return origin.vector == kNoRef ? kNoRef : extract(m.builder, origin.vector, origin.lane);
}

Ref splatOfLane(const FoldMatch& m) {
  const Ref indices = m.builder.constant(m.root.type.withLane(kI8), m.node(n).immediate);
  return m.builder.emit(Op::Shuffle, m.root.type, m[x], m[x], indices);
}

Ref permuteByConstant(const FoldMatch& m) {
  const Type type = m.root.type.withLane(kI8);
  const Ref indices = m.builder.convert(Op::Truncate, type, m[c]);
  return m.builder.emit(Op::Shuffle, m.root.type, m[x], m[x], indices);
}

bool indicesInRange(const Match& m) {
  for (int lane = 0; lane < m.root.type.lanes; ++lane) {
    if (m.graph.laneOf(m[c], lane) >= m.type(x).lanes) return false;
  }
  return true;
}

// One count for all lanes has an instruction at every level.
Ref shiftBySplat(const FoldMatch& m) {
  const Ref count = m.builder.convert(Op::ZeroExtend, kI64, extract(m.builder, m[y], 0));
  return m.builder.binary(m.root.op, m[x], count);
}

bool isSplat(const Match& m) { return m.node(y).op == Op::Splat || (m.type(y).isVector() && m.isSmall(y)); }

// Up to 64 lanes add up within twice their width, or within 16 bits.
Ref sumNarrowly(const FoldMatch& m) {
  const Op extension = m.node(n).op;
  const Type type = m.root.type;
  const Type lane = Type::integer(2 * m.type(x).bits);
  const Ref wide = m.builder.convert(extension, m.type(x).withLane(lane), m[x]);
  return m.builder.convert(extension, type,
                           m.builder.emit(Op::Reduce, lane, wide, kNoRef, kNoRef, static_cast<int>(Op::Add)));
}

// SumLanes is unsigned, so 128 is added to each signed byte, and taken from the total again.
Ref sumOfBytes(const FoldMatch& m) {
  Builder& builder = m.builder;
  const Type type = m.type(x);
  const int bias = m.node(n).op == Op::SignExtend ? -INT8_MIN : 0;
  const Ref bytes = builder.binary(Op::Add, m[x], builder.constant(type, bias));
  const Ref total = builder.emit(Op::SumLanes, kI64, bytes);
  return builder.convert(Op::Truncate, m.root.type, builder.binary(Op::Sub, total, builder.i64(bias * type.lanes)));
}

bool reducesBy(const Match& m, Op op) { return static_cast<Op>(m.root.immediate) == op; }
bool isByteSum(const Match& m) { return reducesBy(m, Op::Add) && m.type(x).bits == 8 && m.type(x).lanes % 8 == 0; }
bool isWideSum(const Match& m) {
  return reducesBy(m, Op::Add) && m.type(x).bits >= 8 && m.root.type.bits > 2 * m.type(x).bits;
}

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
    {"shuffle-canonical",    Shuffle(x, y, c),                    canonicalShuffle},
    {"permute-constant",     Permute(x, c),                       permuteByConstant, indicesInRange},
    {"splat-of-lane",        Splat(ExtractLane(x).as(n)),         splatOfLane},
    {"lane-of-splat",        ExtractLane(Splat(x)),               x},
    {"lane-of-list",         ExtractLane(BuildVector().as(n)),    laneOfList},
    {"lane-of-insertion",    ExtractLane(InsertLane(x, y).as(n)), laneOfInsertion},
    {"lane-of-shuffle",      ExtractLane(Shuffle(x, y, c).as(n)), laneOfShuffle},
    {"shl-by-splat",         Shl(x, y),                           shiftBySplat,      isSplat},
    {"shr-by-splat",         Shr(x, y),                           shiftBySplat,      isSplat},
    {"sar-by-splat",         Sar(x, y),                           shiftBySplat,      isSplat},
    {"rotl-by-splat",        Rotl(x, y),                          shiftBySplat,      isSplat},
    {"rotr-by-splat",        Rotr(x, y),                          shiftBySplat,      isSplat},
    {"sum-unsigned-bytes",   Reduce(ZeroExtend(x).as(n)),         sumOfBytes,        isByteSum},
    {"sum-signed-bytes",     Reduce(SignExtend(x).as(n)),         sumOfBytes,        isByteSum},
    {"sum-of-unsigned",      Reduce(ZeroExtend(x).as(n)),         sumNarrowly,       isWideSum},
    {"sum-of-signed",        Reduce(SignExtend(x).as(n)),         sumNarrowly,       isWideSum},
});
// clang-format on

}  // namespace

constinit const RuleSet kVectorRules = ruleSet<kTable>();

}  // namespace limb::dag
