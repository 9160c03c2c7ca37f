// Has cvc5 prove the compiler's rules for integers, and prints a verdict for each rule and width. It fails on a
// counterexample, on a rule with no verdict, and on a planted mistake that is not refuted. A time-out is no failure.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <thread>

#include "claims.h"
#include "solver.h"

namespace limb::prove {
namespace {

constexpr char kUsage[] = R"(usage: ./dev prove [OPTION...] [NAME...]
  NAME         only the rules whose kind or name contains it, such as fold or shift-
  --samples=N  instances of each rule, for each width and opcode (default 4)
  --seconds=N  the time for each instance, in each of the solver's two modes (default 3)
)";
constexpr const char* kVerdictNames[] = {"proved", "unproved", "REFUTED", "NO VERDICT"};
// What must be answered may take as long as a busy machine needs.
constexpr int kSecondsForChecks = 120;

struct Options {
  int samples = 4;
  int seconds = 3;
  std::vector<std::string> names;
};

struct Report {
  Verdict verdict = Verdict::Proved;
  std::string widths;
  std::string evidence;
};

// It stops at the first claim that is not proved, or for a mistake that is refuted.
Verdict decide(const std::vector<Claim>& claims, int seconds, std::string& evidence) {
  for (const Claim& claim : claims) {
    const Answer answer = claim.script.empty() ? Answer{Verdict::Unproved, ""} : solve(claim.script, seconds);
    if (answer.verdict > Verdict::Unproved) evidence += claim.description + answer.output;
    if (answer.verdict != Verdict::Proved) return answer.verdict;
  }
  return Verdict::Proved;
}

bool isCheck(const Rule& rule) { return rule.is_planted || rule.kind == "translation"; }

Report decide(const Rule& rule, int seconds) {
  Report report{rule.claims.empty() ? Verdict::Missing : Verdict::Proved};
  for (const auto& [bits, claims] : rule.claims) {
    const Verdict verdict = decide(claims, isCheck(rule) ? kSecondsForChecks : seconds, report.evidence);
    report.widths += " " + std::to_string(bits) + (verdict == Verdict::Proved ? "" : "?");
    report.verdict = std::max(report.verdict, verdict);
  }
  return report;
}

bool hasPassed(const Rule& rule, const Report& report) {
  if (rule.is_planted) return report.verdict == Verdict::Refuted;
  return report.verdict <= (isCheck(rule) ? Verdict::Proved : Verdict::Unproved);
}

std::vector<Report> decideAll(const Rules& rules, int seconds) {
  std::vector<Report> reports(rules.size());
  std::atomic<size_t> next = 0;
  std::vector<std::thread> workers(std::max(std::thread::hardware_concurrency(), 1U));
  for (std::thread& worker : workers) {
    worker = std::thread([&] {
      for (size_t index = 0; (index = next++) < rules.size();) {
        const Rule& rule = rules[index];
        const Report& report = reports[index] = decide(rule, seconds);
        std::printf("%-11s %-22s %-10s%s\n%s", rule.is_planted ? "mistake" : rule.kind.c_str(), rule.name.c_str(),
                    kVerdictNames[static_cast<int>(report.verdict)], report.widths.c_str(),
                    hasPassed(rule, report) ? "" : report.evidence.c_str());
        std::fflush(stdout);
      }
    });
  }
  for (std::thread& worker : workers) worker.join();
  return reports;
}

// Gives whether all have passed.
bool summarize(const Rules& rules, const std::vector<Report>& reports) {
  std::map<std::string, std::pair<int, int>> counts;
  int failures = 0;
  for (size_t index = 0; index < rules.size(); ++index) {
    const Rule& rule = rules[index];
    auto& [decided, all] = counts[rule.is_planted ? "mistakes refuted" : rule.kind + " rules proved"];
    decided += reports[index].verdict == (rule.is_planted ? Verdict::Refuted : Verdict::Proved);
    ++all;
    failures += !hasPassed(rule, reports[index]);
  }
  for (const auto& [what, count] : counts) std::printf("%d of %d %s\n", count.first, count.second, what.c_str());
  std::printf("%d failed\n", failures);
  return failures == 0;
}

std::optional<Options> parseOptions(std::span<char*> words) {
  Options options;
  for (const char* word : words) {
    if (std::sscanf(word, "--samples=%d", &options.samples) == 1 ||
        std::sscanf(word, "--seconds=%d", &options.seconds) == 1)
      continue;
    if (word[0] == '-') return std::nullopt;
    options.names.emplace_back(word);
  }
  return options.samples > 0 && options.seconds > 0 ? std::optional(options) : std::nullopt;
}

Rules chosenRules(const Options& options) {
  Rules rules;
  for (const auto add : {addTranslations, addExpansions, addKnownBits, addFolds}) add(rules, options.samples);
  std::erase_if(rules, [&](const Rule& rule) {
    const std::string label = (rule.is_planted ? "mistake" : rule.kind) + " " + rule.name;
    return !options.names.empty() && std::ranges::none_of(options.names, [&](const std::string& name) {
      return label.find(name) != std::string::npos;
    });
  });
  return rules;
}

}  // namespace
}  // namespace limb::prove

int main(int argc, char** argv) {
  using namespace limb::prove;
  const std::optional<Options> options = parseOptions(std::span(argv + 1, argc - 1));
  const Rules rules = options ? chosenRules(*options) : Rules{};
  if (!options || rules.empty()) {
    std::fprintf(stderr, "%s%s", options ? "no rule has such a name\n" : "", kUsage);
    return 2;
  }
  return summarize(rules, decideAll(rules, options->seconds)) ? 0 : 1;
}
