// A question for an SMT solver, in SMT-LIB: are there bit vectors for which something goes wrong?
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace limb::prove {

struct Term {
  std::string text;
  int bits = 0;
};

// A Boolean term.
using Formula = std::string;

Term constantTerm(int bits, std::span<const uint64_t> words);
Term constantTerm(int bits, int64_t value);  // sign-extended or truncated
Term slice(const Term& term, int lowest, int bits);
Term join(const Term& upper, const Term& lower);
Term resize(const Term& term, int bits, bool is_signed = false);
Formula equal(const Term& a, const Term& b);

template <class... Operands>
std::string form(const std::string& function, const Operands&... operands) {
  return "(" + function + ((" " + std::string(operands)) + ...) + ")";
}

class Problem {
 public:
  // The same name gives the same unknown, and no name a new one.
  Term unknown(int bits, std::string name = "");
  // A short name for the term, which equal terms share.
  Term define(const Term& term);
  void addClaim(const Formula& assumption, const Formula& conclusion);

  // It is unsatisfiable if every claim holds.
  std::string script() const;

 private:
  std::map<std::string, std::string> names_;
  std::string declarations_;
  std::string failures_;
};

}  // namespace limb::prove
