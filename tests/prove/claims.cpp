// What the kinds of claim share.
#include "claims.h"

#include "dag/text/text.h"
#include "support/words.h"

namespace limb::prove {

using namespace dag;

Claim sameMeaning(const Graph& before, const Graph& after) {
  Problem problem;
  return {toText(before, "before") + toText(after, "after"),
          claimSameMeaning(problem, before, after) ? problem.script() : ""};
}

void finish(Builder& builder, Ref result) {
  builder.emit(Op::Exit, kVoid, builder.emitList(Op::Snapshot, kVoid, {&result, 1}));
}

Ref randomConstant(Builder& builder, Type type, Random& random) {
  std::vector<uint64_t> words(type.wordCount());
  for (uint64_t& word : words) word = random.edgy();
  if (random.oneIn(3)) support::signExtend(words.data(), 1 + random.below(type.bits), type.wordCount());
  return builder.constantWords(type, words);
}

void forEachOperation(int bits, const std::function<void(const Node&, const std::vector<Type>&)>& visit) {
  const Type type = Type::integer(bits);
  for (int code = 0; code < kOpCount; ++code) {
    const auto op = static_cast<Op>(code);
    const OpInfo& info = infoOf(op);
    if (!isTranslated(op) || (op == Op::ByteSwap && bits % 8 != 0)) continue;
    const Node node{.op = op, .type = type, .immediate = op == Op::AssertRange ? 100 : 0};
    if (info.signature == Signature::Integers) visit(node, std::vector(info.operand_count, type));
    if (info.signature == Signature::Shift) visit(node, {type, kI64});
    if (info.signature == Signature::Overflow) visit({.op = op, .type = kBool}, {type, type});
    for (const int other : {1, 5, 32, 64, 100}) {
      if (other >= bits) continue;
      if (info.signature == Signature::Widens) visit(node, {Type::integer(other)});
      if (info.signature == Signature::Narrows) visit({.op = op, .type = Type::integer(other)}, {type});
    }
  }
  visit({.op = Op::Select, .type = type}, {kBool, type, type});
  for (int condition = 0; !isFloatCondition(static_cast<Condition>(condition)); ++condition)
    visit({.op = Op::Compare, .type = kBool, .immediate = condition}, {type, type});
}

}  // namespace limb::prove
