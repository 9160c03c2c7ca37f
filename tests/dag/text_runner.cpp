// See text_runner.h.
#include "text_runner.h"

#include <regex.h>

#include <cstdio>
#include <fstream>
#include <map>

#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/passes/dead_nodes.h"
#include "dag/passes/optimize.h"
#include "dag/text/text.h"

namespace limb::dag::testing {
namespace {

using Lines = std::vector<std::string>;

Lines split(const std::string& text, char separator) {
  Lines parts;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.push_back(text.substr(start, end - start));
  }
  return parts;
}

void sweep(Graph& graph, std::string&) { Sweeper().run(graph); }

template <Folding kFolding>
void refold(Graph& graph, std::string& output) {
  Rewriter rewriter(kFolding);
  rewriter.builder().watch(rewriteWatch());
  rewriter.copyAll(graph);
  rewriter.finish(graph);
  sweep(graph, output);
}

void optimize(Graph& graph, std::string&) {
  Optimizer optimizer;
  optimizer.watch(rewriteWatch());
  optimizer.run(graph);
}

constexpr Pass kBuiltIn[] = {
    {"optimize", optimize}, {"fold", refold<Folding::Full>}, {"basic", refold<Folding::Basic>}, {"sweep", sweep}};

struct Case {
  int line = 0;
  Lines passes;
  std::string trace;
  Lines checks;  // each from just after "; CHECK"
};

class Checker {
 public:
  explicit Checker(const std::string& output) : lines_(split(output, '\n')) {}

  // Empty, or the check that failed.
  std::string run(const Lines& checks) {
    for (const std::string& check : checks) {
      const size_t colon = check.find(':');
      const size_t start = check.find_first_not_of(' ', colon + 1);
      if (start == std::string::npos || !apply(check.substr(0, colon), check.substr(start)))
        return "failed: CHECK" + check;
    }
    return noneForbidden(lines_.size()) ? "" : "failed: CHECK-NOT: " + found_;
  }

  const std::string& forbiddenFound() const { return found_; }

 private:
  bool apply(const std::string& kind, const std::string& pattern) {
    if (kind == "-NOT") {
      forbidden_.push_back(pattern);
      return true;
    }
    if (!kind.empty() && kind != "-NEXT") return false;
    size_t index = next_;
    for (; index < lines_.size() && !matches(pattern, lines_[index]); ++index) {
      if (kind == "-NEXT") return false;
    }
    if (index == lines_.size() || !noneForbidden(index)) return false;
    next_ = index + 1;
    return true;
  }

  bool noneForbidden(size_t end) {
    for (const std::string& pattern : forbidden_) {
      for (size_t index = next_; index < end; ++index) {
        if (!matches(pattern, lines_[index])) continue;
        found_ = pattern;
        return false;
      }
    }
    forbidden_.clear();
    return true;
  }

  static std::string escaped(const std::string& text) {
    std::string result;
    for (const char letter : text) {
      if (std::string_view(".[]()*+?{}|^$\\").find(letter) != std::string::npos) result += '\\';
      result += letter;
    }
    return result;
  }

  bool matches(const std::string& pattern, const std::string& line) {
    std::string expression;
    std::vector<std::pair<std::string, size_t>> captures;
    size_t groups = 0;
    for (size_t at = 0; at < pattern.size();) {
      const bool is_named = pattern.compare(at, 2, "[[") == 0;
      const size_t end =
          is_named || pattern.compare(at, 2, "{{") == 0 ? pattern.find(is_named ? "]]" : "}}", at) : std::string::npos;
      if (end == std::string::npos) {
        expression += escaped(pattern.substr(at++, 1));
        continue;
      }
      std::string inside = pattern.substr(at + 2, end - at - 2);
      at = end + 2;
      const size_t colon = inside.find(':');
      if (is_named && colon == std::string::npos) {
        if (!variables_.contains(inside)) return false;
        expression += escaped(variables_[inside]) + "\\b";
        continue;
      }
      if (is_named) captures.emplace_back(inside.substr(0, colon), groups + 1);
      if (is_named) inside.erase(0, colon + 1);
      expression.append("(").append(inside).append(")");
      for (size_t index = 0; index < inside.size(); index += inside[index] == '\\' ? 2 : 1)
        groups += inside[index] == '(';
      ++groups;
    }
    regex_t compiled;
    if (regcomp(&compiled, expression.c_str(), REG_EXTENDED) != 0) throw std::runtime_error("bad pattern: " + pattern);
    std::vector<regmatch_t> spans(groups + 1);
    const bool found = regexec(&compiled, line.c_str(), spans.size(), spans.data(), 0) == 0;
    regfree(&compiled);
    if (!found) return false;
    for (const auto& [name, group] : captures) {
      variables_[name] = line.substr(spans[group].rm_so, spans[group].rm_eo - spans[group].rm_so);
    }
    return true;
  }

  Lines lines_;
  size_t next_ = 0;
  Lines forbidden_;
  std::string found_;
  std::map<std::string, std::string> variables_;
};

std::vector<Case> readCases(const char* path) {
  std::vector<Case> cases;
  std::ifstream file(path);
  Lines passes;
  bool in_trace = false;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.starts_with("; RUN:")) passes = split(line.substr(6), ' ');
    if (line.starts_with("trace ")) cases.push_back({number, passes});
    if (line.starts_with("; CHECK") && !cases.empty()) cases.back().checks.push_back(line.substr(7));
    if (in_trace || line.starts_with("trace ")) {
      cases.back().trace += line + '\n';
      in_trace = !line.starts_with('}');
    }
  }
  return cases;
}

const Pass* findPass(const std::string& name, std::span<const Pass> passes) {
  for (const std::span<const Pass> list : {passes, std::span<const Pass>(kBuiltIn)}) {
    for (const Pass& pass : list) {
      if (name == pass.name) return &pass;
    }
  }
  return nullptr;
}

// Empty, or what went wrong.
std::string runCase(const Case& test, std::span<const Pass> passes, std::string& output) {
  Graph graph;
  Builder builder(graph, Folding::None);
  const ParsedTrace parsed = parse(test.trace, builder);
  if (!parsed.error.empty()) return parsed.error;
  std::string fault = verify(graph);
  for (size_t index = 0; fault.empty() && index < test.passes.size(); ++index) {
    const Pass* pass = findPass(test.passes[index], passes);
    if (pass == nullptr) return "no pass is named " + test.passes[index];
    pass->run(graph, output);
    fault = verify(graph);
  }
  // Without its name, which a check could match by accident.
  if (output.empty()) output = toText(graph, "_", parsed.param_names);
  if (!fault.empty()) return fault;
  if (test.checks.empty()) return "the trace has no checks";
  Checker checker(output);
  fault = checker.run(test.checks);
  return fault.empty() || checker.forbiddenFound().empty() ? fault : "failed: CHECK-NOT: " + checker.forbiddenFound();
}

}  // namespace

RewriteWatch* rewriteWatch() {
  static RewriteWatch watch;
  return &watch;
}

int runTextTests(int argc, char** argv, std::span<const Pass> passes) {
  const bool prints = argc > 1 && std::string_view(argv[1]) == "--print";
  int total = 0;
  int failed = 0;
  for (int index = prints ? 2 : 1; index < argc; ++index) {
    const std::vector<Case> cases = readCases(argv[index]);
    if (cases.empty()) std::printf("%s: no traces\n", argv[index]);
    failed += cases.empty();
    for (const Case& test : cases) {
      std::string output;
      const std::string fault = runCase(test, passes, output);
      if (!fault.empty()) std::printf("%s:%d: %s\n", argv[index], test.line, fault.c_str());
      if (prints || !fault.empty()) std::printf("%s\n", output.c_str());
      ++total;
      failed += !fault.empty();
    }
  }
  std::printf("%d traces, %d failed\n", total, failed);
  return failed == 0 && total > 0 ? 0 : 1;
}

}  // namespace limb::dag::testing
