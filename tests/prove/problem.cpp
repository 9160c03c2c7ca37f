// See problem.h.
#include "problem.h"

#include <vector>

namespace limb::prove {
namespace {

using std::to_string;

std::string sortOf(int bits) { return form("_ BitVec", to_string(bits)); }

}  // namespace

Term constantTerm(int bits, std::span<const uint64_t> words) {
  std::string text = "#b";
  for (int bit = bits; bit-- > 0;) text += (words[bit / 64] >> bit % 64 & 1) != 0 ? '1' : '0';
  return {text, bits};
}

Term constantTerm(int bits, int64_t value) {
  std::vector<uint64_t> words(bits / 64 + 1, value >> 63);
  words[0] = value;
  return constantTerm(bits, words);
}

Term slice(const Term& term, int lowest, int bits) {
  if (bits == term.bits) return term;
  return {form(form("_ extract", to_string(lowest + bits - 1), to_string(lowest)), term.text), bits};
}

Term join(const Term& upper, const Term& lower) {
  return lower.bits == 0 ? upper : Term{form("concat", upper.text, lower.text), upper.bits + lower.bits};
}

Term resize(const Term& term, int bits, bool is_signed) {
  if (bits <= term.bits) return slice(term, 0, bits);
  return {form(form(is_signed ? "_ sign_extend" : "_ zero_extend", to_string(bits - term.bits)), term.text), bits};
}

Formula equal(const Term& a, const Term& b) { return form("=", a.text, b.text); }

Term Problem::unknown(int bits, std::string name) {
  if (name.empty()) name = "unspecified" + to_string(names_.size());
  if (names_.emplace(name, name).second) declarations_ += form("declare-const", name, sortOf(bits)) + "\n";
  return {name, bits};
}

Term Problem::define(const Term& term) {
  if (!term.text.starts_with('(')) return term;
  const auto [entry, is_new] = names_.emplace(term.text, "t" + to_string(names_.size()));
  if (is_new) declarations_ += form("define-fun", entry->second, "()", sortOf(term.bits), term.text) + "\n";
  return {entry->second, term.bits};
}

void Problem::addClaim(const Formula& assumption, const Formula& conclusion) {
  failures_ += "\n  " + form("and", assumption, form("not", conclusion));
}

std::string Problem::script() const {
  return "(set-logic QF_BV)\n" + declarations_ + "(assert (or false" + failures_ + "))\n(check-sat)\n";
}

}  // namespace limb::prove
