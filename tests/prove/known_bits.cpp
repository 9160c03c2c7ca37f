// Claims about what is inferred of each operation's result: it holds for all operands that fit what was known of them.
#include <bit>

#include "claims.h"
#include "dag/text/text.h"

namespace limb::prove {
namespace {

using namespace dag;

constexpr int kWidths[] = {8, 24, 64, 128};
constexpr int kAttemptsPerSample = 40;

// Some truths about one value, so that they do not contradict each other. They are not sharpened.
Known truthsAbout(int64_t value, Type type, Random& random) {
  const int width = std::min<int>(type.bits, 64);
  const auto widened = [&](int bits) {
    return static_cast<uint16_t>(std::min<int>(bits + random.below(3), type.bits));
  };
  Known known = nothingKnown(type);
  const uint64_t shown = (random.oneIn(2) ? 0 : random.edgy()) & lowMask(width);
  known.zeros = ~value & shown;
  known.ones = value & shown;
  if (value >= 0 && random.oneIn(2)) known.unsigned_bits = widened(static_cast<int>(std::bit_width<uint64_t>(value)));
  if (random.oneIn(2)) known.signed_bits = widened(static_cast<int>(std::bit_width<uint64_t>(value ^ value >> 63)) + 1);
  if (!known.fitsSigned(64) || random.oneIn(3)) return known;
  const int64_t other = random.oneIn(4) ? value : signExtended(random.edgy(), width);
  known.low = std::min(value, other);
  known.high = std::max(value, other);
  return known;
}

int64_t randomValue(Type type, Random& random) { return signExtended(random.edgy(), std::min<int>(type.bits, 64)); }

std::string toText(const Known& known) {
  using std::to_string;
  return "zeros " + to_string(known.zeros) + ", ones " + to_string(known.ones) + ", from " + to_string(known.low) +
         " to " + to_string(known.high) + ", " + to_string(known.unsigned_bits) + " bits unsigned, " +
         to_string(known.signed_bits) + " signed\n";
}

using Damage = void (*)(Known&);

// Nothing, if nothing is inferred.
std::optional<Claim> claimAbout(Node node, const std::vector<Type>& types, Random& random, Damage damage = nullptr) {
  Graph graph;
  Builder builder(graph, Folding::None);
  std::vector<Known> known(1);
  for (size_t index = 0; index < types.size(); ++index) {
    node.operands[index] = builder.emit(Op::Param, types[index], kNoRef, kNoRef, kNoRef, static_cast<int64_t>(index));
    const bool is_count = index == 1 && infoOf(node.op).signature == Signature::Shift;
    const int64_t value = is_count ? random.below(node.type.bits) : randomValue(types[index], random);
    sharpen(known.emplace_back(truthsAbout(value, types[index], random)), types[index].bits);
  }
  if ((node.op == Op::Add || node.op == Op::Sub || node.op == Op::Mul) && random.oneIn(3)) node.flags = kNoSignedWrap;
  Known inferred = inferKnown(graph, node, known.data());
  if (toText(inferred) == toText(nothingKnown(node.type))) return std::nullopt;
  if (damage != nullptr) damage(inferred);
  finish(builder, builder.emit(node));

  Problem problem;
  const Meaning meaning = translate(problem, graph, Filler::Unknown).value_or(Meaning{});
  Formula assumption = translate(problem, graph, Filler::Zeros).value_or(Meaning{}).is_defined;
  std::string description = dag::toText(graph);
  for (size_t ref = 1; ref < known.size(); ++ref) {
    assumption = form("and", assumption, describes(known[ref], meaning.values[ref]));
    description += "operand: " + toText(known[ref]);
  }
  problem.addClaim(assumption, describes(inferred, meaning.result));
  return Claim{description + "result: " + toText(inferred), problem.script()};
}

// It covers `sharpen` too, with which `combine` ends.
Claim claimAboutCombining(Type type, Random& random) {
  const int64_t witness = randomValue(type, random);
  const Known first = truthsAbout(witness, type, random);
  const Known second = truthsAbout(witness, type, random);
  Known both = first;
  combine(both, second, type.bits);
  Problem problem;
  const Term value = problem.unknown(type.bits, "value");
  problem.addClaim(form("and", describes(first, value), describes(second, value)), describes(both, value));
  return {toText(first) + toText(second) + "both: " + toText(both), problem.script()};
}

Claim claimAboutConstant(Type type, Random& random) {
  Graph graph;
  Builder builder(graph);
  const Ref constant = randomConstant(builder, type, random);
  const Term value = constantTerm(type.bits, graph.wordsOf(constant));
  Problem problem;
  problem.addClaim("true", describes(builder.known(constant), value));
  return {value.text + ": " + toText(builder.known(constant)), problem.script()};
}

}  // namespace

void addKnownBits(Rules& rules, int samples) {
  std::map<std::string, Rule> by_name;
  Random random(1);
  for (const int bits : kWidths) {
    forEachOperation(bits, [&](const Node& node, const std::vector<Type>& types) {
      for (int attempt = 0, made = 0; attempt < kAttemptsPerSample * samples && made < samples; ++attempt) {
        const std::optional<Claim> claim = claimAbout(node, types, random);
        if (!claim) continue;
        by_name[nameOf(node.op)].claims[bits].push_back(*claim);
        ++made;
      }
    });
    for (int sample = 0; sample < 4 * samples; ++sample) {
      by_name["combine"].claims[bits].push_back(claimAboutCombining(Type::integer(bits), random));
      by_name["Const"].claims[bits].push_back(claimAboutConstant(Type::integer(bits), random));
    }
  }
  for (auto& [name, rule] : by_name) rules.push_back({"known bits", name, std::move(rule.claims)});

  std::vector<Claim>& planted =
      rules.emplace_back("known bits", "a sum never reaches its bound", Rule{}.claims, true).claims[8];
  for (int attempt = 0; attempt < kAttemptsPerSample; ++attempt) {
    if (const auto claim =
            claimAbout({.op = Op::Add, .type = kI8}, {kI8, kI8}, random, [](Known& known) { --known.high; }))
      planted.push_back(*claim);
  }
}

}  // namespace limb::prove
