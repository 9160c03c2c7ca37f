// Each opcode is a row of SMT-LIB, written from opcodes.def and low_opcodes.def. evaluator.cpp holds the rows against
// the evaluator.
#include "translation.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <functional>

#include "legalize/low_opcodes.h"

namespace limb::prove {
namespace {

using dag::Op;
using legalize::LowOp;

// $a, $b and $c are the operands. For the other names, see Translator::expand. A signed division spells out the case of
// natural numbers, which spares the solver from comparing two circuits.
struct Row {
  Op op;
  const char* value;  // a Boolean, for an opcode that gives an i1 from wider operands
  const char* specified = nullptr;
  const char* required = nullptr;
};

constexpr const char* kCountFits = "(bvult $b (_ bv$bits 64))";
constexpr const char* kDivisorIsNotZero = "(distinct $b $zero)";

// clang-format off
constexpr Row kRows[] = {
  {Op::Add,          "(bvadd $a $b)"},
  {Op::Sub,          "(bvsub $a $b)"},
  {Op::Mul,          "$product"},
  {Op::MulHighU,     "($upper (bvmul $za $zb))"},
  {Op::MulHighS,     "($upper (bvmul $sa $sb))"},
  {Op::DivU,         "(bvudiv $a $b)", nullptr, kDivisorIsNotZero},
  {Op::RemU,         "(bvurem $a $b)", nullptr, kDivisorIsNotZero},
  {Op::DivS,         "(ite $natural (bvudiv $a $b) (bvsdiv $a $b))", nullptr, kDivisorIsNotZero},
  {Op::RemS,         "(ite $natural (bvurem $a $b) (bvsrem $a $b))", nullptr, kDivisorIsNotZero},
  {Op::DivFloor,     "(ite $natural (bvudiv $a $b) (ite (= (bvsrem $a $b) (bvsmod $a $b)) (bvsdiv $a $b) (bvadd (bvsdiv $a $b) $ones)))", nullptr, kDivisorIsNotZero},
  {Op::ModFloor,     "(ite $natural (bvurem $a $b) (bvsmod $a $b))", nullptr, kDivisorIsNotZero},
  {Op::And,          "(bvand $a $b)"},
  {Op::Or,           "(bvor $a $b)"},
  {Op::Xor,          "(bvxor $a $b)"},
  {Op::Shl,          "(bvshl $a $count)", kCountFits},
  {Op::Shr,          "(bvlshr $a $count)", kCountFits},
  {Op::Sar,          "(bvashr $a $count)", kCountFits},
  {Op::Rotl,         "(bvor (bvshl $a $count) (bvlshr $a (bvsub (_ bv$bits $bits) $count)))", kCountFits},
  {Op::Rotr,         "(bvor (bvlshr $a $count) (bvshl $a (bvsub (_ bv$bits $bits) $count)))", kCountFits},
  {Op::Clz,          "$leading"},
  {Op::Ctz,          "$trailing"},
  {Op::Popcount,     "$population"},
  {Op::ByteSwap,     "$reversed"},
  {Op::Abs,          "(ite (bvslt $a $zero) (bvneg $a) $a)"},
  {Op::MinS,         "(ite (bvslt $a $b) $a $b)"},
  {Op::MaxS,         "(ite (bvslt $a $b) $b $a)"},
  {Op::MinU,         "(ite (bvult $a $b) $a $b)"},
  {Op::MaxU,         "(ite (bvult $a $b) $b $a)"},
  {Op::AddSatS,      "(ite (= (bvadd ($spare $a) ($spare $b)) ($spare (bvadd $a $b))) (bvadd $a $b) (ite (bvslt $a $zero) $least (bvnot $least)))"},
  {Op::SubSatS,      "(ite (= (bvsub ($spare $a) ($spare $b)) ($spare (bvsub $a $b))) (bvsub $a $b) (ite (bvslt $a $zero) $least (bvnot $least)))"},
  {Op::AddSatU,      "(ite (= ($upper (bvadd $za $zb)) $zero) (bvadd $a $b) $ones)"},
  {Op::SubSatU,      "(ite (bvult $a $b) $zero (bvsub $a $b))"},
  {Op::AddOverflowS, "(distinct (bvadd ($spare $a) ($spare $b)) ($spare (bvadd $a $b)))"},
  {Op::SubOverflowS, "(distinct (bvsub ($spare $a) ($spare $b)) ($spare (bvsub $a $b)))"},
  {Op::MulOverflowS, "(distinct (bvmul $sa $sb) ($sign ($lower (bvmul $sa $sb))))"},
  {Op::AddOverflowU, "(distinct ($upper (bvadd $za $zb)) $zero)"},
  {Op::MulOverflowU, "(distinct ($upper (bvmul $za $zb)) $zero)"},
  {Op::Compare,      "($relation $a $b)"},
  {Op::Select,       "(ite (= $a #b1) $b $c)"},
  {Op::Truncate,     "$resized"},
  {Op::ZeroExtend,   "$resized"},
  {Op::SignExtend,   "$resized"},
  {Op::AnyExtend,    "(concat $filler $a)"},
  {Op::Bitcast,      "$a"},
  {Op::AssertRange,  "$a", nullptr, "$bounded"},

  {LowOp::AddCarry,      "(bvadd $a $b ((_ zero_extend 63) $c))"},
  {LowOp::SubBorrow,     "(bvsub (bvsub $a $b) ((_ zero_extend 63) $c))"},
  {LowOp::CarryOut,      "(distinct ($upper (bvadd $za $zb $zc)) $zero)"},
  {LowOp::BorrowOut,     "(bvult $za (bvadd $zb $zc))"},
  {LowOp::FunnelLeft,    "($upper (bvshl (concat $a $b) $zc))", "(bvult $c (_ bv64 64))"},
  {LowOp::FunnelRight,   "($lower (bvlshr (concat $a $b) $zc))", "(bvult $c (_ bv64 64))"},
  {LowOp::DivideLong,    "($lower (bvudiv (concat $a $b) $zc))", nullptr, "(bvult $a $c)"},
  {LowOp::RemainderLong, "($lower (bvurem (concat $a $b) $zc))", nullptr, "(bvult $a $c)"},
  {LowOp::HighestBit,    "(bvsub (_ bv63 64) $leading)", "(distinct $a $zero)"},
};

// What each flag promises.
constexpr struct { dag::Flags flag; Op op; const char* promise; } kPromises[] = {
  {dag::kNoSignedWrap, Op::Add,  "(= (bvadd ($spare $a) ($spare $b)) ($spare (bvadd $a $b)))"},
  {dag::kNoSignedWrap, Op::Sub,  "(= (bvsub ($spare $a) ($spare $b)) ($spare (bvsub $a $b)))"},
  {dag::kNoSignedWrap, Op::Mul,  "(= (bvmul $sa $sb) ($sign ($lower (bvmul $sa $sb))))"},
  {dag::kNoSignedWrap, Op::DivS, "(not (and (= $a $least) (= $b $ones)))"},
  {dag::kNoSignedWrap, Op::RemS, "(not (and (= $a $least) (= $b $ones)))"},
  {dag::kExact,        Op::DivS, "(= (bvsrem $a $b) $zero)"},
};
// clang-format on

constexpr const char* kRelations[] = {"=",     "distinct", "bvslt", "bvsle", "bvsgt",
                                      "bvsge", "bvult",    "bvule", "bvugt", "bvuge"};

const Row* rowOf(Op op) {
  const Row* row = std::ranges::find(kRows, op, &Row::op);
  return row == std::end(kRows) ? nullptr : row;
}

Term zerosFromEnd(const Term& value, bool is_leading) {
  Term count = constantTerm(value.bits, value.bits);
  for (int zeros = value.bits; zeros-- > 0;) {
    const Term bit = slice(value, is_leading ? value.bits - 1 - zeros : zeros, 1);
    count.text = form("ite", equal(bit, constantTerm(1, 1)),
                      form("_", "bv" + std::to_string(zeros), std::to_string(value.bits)), count.text);
  }
  return count;
}

// A tree of sums, in no more bits than each needs.
Term population(const Term& value, int lowest, int bits) {
  if (bits == 1) return slice(value, lowest, 1);
  const int half = static_cast<int>(std::bit_floor<unsigned>(bits - 1));
  const int width = static_cast<int>(std::bit_width<unsigned>(bits));
  return {form("bvadd", resize(population(value, lowest, half), width).text,
               resize(population(value, lowest + half, bits - half), width).text),
          width};
}

Term reversed(const Term& value) {
  Term result;
  for (int lowest = value.bits - 8; lowest >= 0; lowest -= 8) result = join(slice(value, lowest, 8), result);
  return result;
}

class Translator {
 public:
  Translator(Problem& problem, const dag::Graph& graph, Filler filler)
      : problem_(problem), graph_(graph), filler_(filler) {}

  std::optional<Meaning> run() {
    meaning_.values.resize(graph_.size());
    for (dag::Ref ref = 1; ref < graph_.size(); ++ref) {
      const std::optional<Term> term = termOf(ref);
      if (!term) return std::nullopt;
      meaning_.values[ref] = problem_.define(*term);
    }
    return meaning_;
  }

 private:
  const Term& operand(const dag::Node& node, int index) const {
    return meaning_.values[graph_.operandsOf(node)[index]];
  }
  void require(const Formula& formula) { meaning_.is_defined = form("and", meaning_.is_defined, formula); }
  Term fill(int bits) {
    return filler_ == Filler::Unknown ? problem_.unknown(bits) : constantTerm(bits, filler_ == Filler::Ones ? -1 : 0);
  }

  std::optional<Term> termOf(dag::Ref ref) {
    const dag::Node& node = graph_[ref];
    const int bits = node.type.totalBits();
    switch (node.op) {
      case Op::Const: return constantTerm(bits, graph_.wordsOf(ref));
      case Op::Param: return problem_.unknown(bits, "param" + std::to_string(node.immediate));
      case Op::Parts: return joinParts(node);
      case Op::Snapshot: meaning_.result = operand(node, 0); return Term{};
      case Op::Context:
      case Op::Exit: return Term{};
      case Op::Scratch: scratch_ = problem_.unknown(8 * static_cast<int>(node.immediate)); return constantTerm(64, 0);
      case Op::Load: return graph_[node.operands[0]].op == Op::Context ? loadInput(node) : loadScratch(node);
      case Op::Store: return storeScratch(node);
      default: return compute(node);
    }
  }

  Term joinParts(const dag::Node& node) const {
    Term whole;
    for (const dag::Ref part : graph_.operandsOf(node)) whole = join(meaning_.values[part], whole);
    return slice(whole, 0, node.type.bits);
  }

  std::optional<Term> loadInput(const dag::Node& node) {
    if (node.offset() % 8 != 0) return std::nullopt;
    Term whole;
    for (int word = 0; word < node.type.wordCount(); ++word)
      whole = join(problem_.unknown(64, "word" + std::to_string(node.offset() / 8 + word)), whole);
    return slice(whole, 0, node.type.bits);
  }

  // The area is one bit vector, at address 0. Gives the first bit of an access, which must lie within it.
  std::string positionInScratch(const dag::Node& node, int bits) {
    const Term address =
        problem_.define({form("bvadd", operand(node, 0).text, constantTerm(64, node.offset()).text), 64});
    require(form("bvule", address.text, constantTerm(64, (scratch_.bits - bits) / 8).text));
    return resize(join(address, constantTerm(3, 0)), scratch_.bits).text;
  }

  std::optional<Term> loadScratch(const dag::Node& node) {
    if (scratch_.bits == 0) return std::nullopt;
    return slice({form("bvlshr", scratch_.text, positionInScratch(node, node.type.bits)), scratch_.bits}, 0,
                 node.type.bits);
  }

  std::optional<Term> storeScratch(const dag::Node& node) {
    if (scratch_.bits == 0) return std::nullopt;
    const Term& value = operand(node, 1);
    const std::string position = positionInScratch(node, value.bits);
    const auto placed = [&](const Term& term) { return form("bvshl", resize(term, scratch_.bits).text, position); };
    const std::string rest = form("bvand", scratch_.text, form("bvnot", placed(constantTerm(value.bits, -1))));
    scratch_ = problem_.define({form("bvor", rest, placed(value)), scratch_.bits});
    return Term{};
  }

  std::optional<Term> compute(const dag::Node& node) {
    const Row* row = rowOf(node.op);
    if (row == nullptr ||
        (node.op != Op::Bitcast && (node.type.isVector() || graph_.typeOf(node.operands[0]).isFloat())))
      return std::nullopt;
    Term value{expand(bySign(node).value_or(row->value), node), node.type.totalBits()};
    if (isTest(node)) value.text = form("ite", value.text, "#b1", "#b0");
    if (row->required != nullptr) require(expand(row->required, node));
    for (const auto& [flag, op, promise] : kPromises) {
      if (op == node.op && (node.flags & flag) != 0) require(expand(promise, node));
    }
    if (row->specified == nullptr) return value;
    const Formula is_specified = expand(row->specified, node);
    if (filler_ == Filler::Unknown)
      return Term{form("ite", is_specified, value.text, fill(value.bits).text), value.bits};
    require(is_specified);
    return value;
  }

  // The solver relates the two halves of a product only if they are cut from one term.
  bool hasHighProduct() const {
    return std::ranges::any_of(graph_.nodes, [](const dag::Node& node) { return node.op == Op::MulHighU; });
  }

  bool isSignMask(dag::Ref ref) const {
    const dag::Node& node = graph_[ref];
    if (node.op == Op::SignExtend) return graph_.typeOf(node.operands[0]).bits == 1;
    int64_t count = 0;
    return node.op == Op::Sar && graph_.isSmallConstant(node.operands[1], count) && count == node.type.bits - 1;
  }

  // Logic with all ones or all zeros is written as a choice, which a solver on integers can follow.
  std::optional<std::string> bySign(const dag::Node& node) const {
    for (const auto& [index, mask, other] : {std::tuple{0, "$a", "$b"}, std::tuple{1, "$b", "$a"}}) {
      if ((node.op != Op::And && node.op != Op::Xor) || !isSignMask(node.operands[index])) continue;
      const Formula is_clear = form("=", mask, "$zero");
      return node.op == Op::And ? form("ite", is_clear, "$zero", other)
                                : form("ite", is_clear, other, form("bvnot", other));
    }
    return std::nullopt;
  }

  static bool isTest(const dag::Node& node) {
    return node.op == Op::Compare || node.op == LowOp::CarryOut || node.op == LowOp::BorrowOut ||
           dag::infoOf(node.op).signature == dag::Signature::Overflow;
  }

  // Widths are those of the first operand. $za is $a with zeros up to twice its width, and $sa the same with its sign.
  std::string expand(std::string_view text, const dag::Node& node) {
    const Term& a = operand(node, 0);
    const std::string bits = std::to_string(a.bits);
    const auto doubled = [&](int index, bool is_signed) {
      return resize(operand(node, index), 2 * a.bits, is_signed).text;
    };
    const std::map<std::string_view, std::function<std::string()>> names = {
        {"a", [&] { return a.text; }},
        {"b", [&] { return operand(node, 1).text; }},
        {"c", [&] { return operand(node, 2).text; }},
        {"za", [&] { return doubled(0, false); }},
        {"zb", [&] { return doubled(1, false); }},
        {"zc", [&] { return doubled(2, false); }},
        {"sa", [&] { return doubled(0, true); }},
        {"sb", [&] { return doubled(1, true); }},
        {"count", [&] { return resize(operand(node, 1), a.bits).text; }},
        {"bits", [&] { return std::to_string(a.bits); }},
        {"zero", [&] { return constantTerm(a.bits, 0).text; }},
        {"ones", [&] { return constantTerm(a.bits, -1).text; }},
        {"least", [&] { return "#b1" + std::string(a.bits - 1, '0'); }},
        {"sign", [&] { return form("_ sign_extend", bits); }},
        {"natural", [&] { return expand("(and (bvsge $a $zero) (bvsge $b $zero))", node); }},
        {"product", [&] { return expand(hasHighProduct() ? "($lower (bvmul $za $zb))" : "(bvmul $a $b)", node); }},
        {"spare", [&] { return form("_ sign_extend", "1"); }},
        {"upper", [&] { return form("_ extract", std::to_string(2 * a.bits - 1), bits); }},
        {"lower", [&] { return form("_ extract", std::to_string(a.bits - 1), "0"); }},
        {"leading", [&] { return zerosFromEnd(a, true).text; }},
        {"trailing", [&] { return zerosFromEnd(a, false).text; }},
        {"population", [&] { return resize(population(a, 0, a.bits), a.bits).text; }},
        {"reversed", [&] { return reversed(a).text; }},
        {"relation", [&] { return std::string(kRelations[node.immediate]); }},
        {"resized", [&] { return resize(a, node.type.bits, node.op == Op::SignExtend).text; }},
        {"filler", [&] { return fill(node.type.bits - a.bits).text; }},
        {"bounded",
         [&] {
           return form("bvule", resize(a, a.bits + 64).text,
                       resize(constantTerm(64, node.immediate), a.bits + 64).text);
         }},
    };
    std::string result;
    for (size_t start = 0; (start = text.find('$')) != std::string_view::npos;) {
      const size_t end = std::min(text.find_first_of(" )", start), text.size());
      result.append(text.substr(0, start)).append(names.at(text.substr(start + 1, end - start - 1))());
      text.remove_prefix(end);
    }
    return result.append(text);
  }

  Problem& problem_;
  const dag::Graph& graph_;
  Filler filler_;
  Meaning meaning_;
  Term scratch_;
};

}  // namespace

bool isTranslated(Op op) { return rowOf(op) != nullptr; }

std::optional<Meaning> translate(Problem& problem, const dag::Graph& graph, Filler filler) {
  return Translator(problem, graph, filler).run();
}

// A bit counts as specified if both fillers give the same. That is exact while unspecified bits meet only operations
// that work bit by bit, and otherwise claims too much, so it never proves what is false.
bool claimSameMeaning(Problem& problem, const dag::Graph& before, const dag::Graph& after) {
  const std::optional<Meaning> zeros = translate(problem, before, Filler::Zeros);
  const std::optional<Meaning> ones = translate(problem, before, Filler::Ones);
  const std::optional<Meaning> result = translate(problem, after, Filler::Unknown);
  if (!zeros || !ones || !result) return false;
  const auto difference = [&](const Meaning& other) { return form("bvxor", other.result.text, result->result.text); };
  const Formula agrees =
      zeros->result.text == ones->result.text
          ? equal(zeros->result, result->result)
          : form("=", form("bvand", difference(*zeros), difference(*ones)), constantTerm(result->result.bits, 0).text);
  problem.addClaim(zeros->is_defined, form("and", result->is_defined, agrees));
  return true;
}

Formula describes(const dag::Known& known, const Term& value) {
  const auto word = [](uint64_t bits) { return constantTerm(64, static_cast<int64_t>(bits)).text; };
  const auto fits = [&](int bits, bool is_signed) {
    if (bits == 0) return equal(value, constantTerm(value.bits, 0));
    return equal(value, resize(resize(value, std::min(bits, value.bits)), value.bits, is_signed));
  };
  Formula formula = form("and", fits(known.unsigned_bits, false), fits(known.signed_bits, true));
  for (const bool is_set : {false, true}) {
    // Runs of bits, since a solver that works on integers is slow with masks.
    for (uint64_t rest = is_set ? known.ones : known.zeros; rest != 0; rest &= rest + (rest & -rest)) {
      const int lowest = std::countr_zero(rest);
      const int bits = std::countr_one(rest >> lowest);
      formula =
          form("and", formula, equal(slice(resize(value, 64), lowest, bits), constantTerm(bits, is_set ? -1 : 0)));
    }
  }
  if (!known.fitsSigned(64)) return formula;
  const std::string number = resize(value, 64, true).text;
  return form("and", formula, form("bvsle", word(known.low), number), form("bvsle", number, word(known.high)));
}

}  // namespace limb::prove
