// See solver.h.
#include "solver.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace limb::prove {
namespace {

// Gives all that the command prints.
std::string run(const std::string& command, const std::string& input) {
  const int file = memfd_create("problem", 0);
  std::string output;
  if (write(file, input.data(), input.size()) == std::ssize(input)) {
    if (FILE* pipe = popen(("exec " + command + " 2>&1 </dev/fd/" + std::to_string(file)).c_str(), "re")) {
      for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
      pclose(pipe);
    }
  }
  close(file);
  return output;
}

Verdict verdictOf(const std::string& output) {
  if (output.starts_with("unsat")) return Verdict::Proved;
  if (output.starts_with("sat")) return Verdict::Refuted;
  return output.starts_with("unknown") || output.starts_with("cvc5 interrupted by timeout") ? Verdict::Unproved
                                                                                            : Verdict::Missing;
}

}  // namespace

Answer solve(const std::string& script, int seconds) {
  const char* modes[] = {"--bitblast=eager", "--solve-bv-as-int=sum"};
  // Circuits that multiply or divide are too hard from about 16 bits up.
  for (const char* function : {"bvmul", "div ", "rem ", "bvsmod"}) {
    if (script.find(function) == std::string::npos) continue;
    std::swap(modes[0], modes[1]);
    break;
  }
  Answer answer{};
  for (const char* mode : modes) {
    const std::string command =
        "cvc5 --lang=smt2 --no-incremental --dump-models --tlimit=" + std::to_string(1000 * seconds) + " " + mode;
    answer.output = run(command, script);
    answer.verdict = verdictOf(answer.output);
    if (answer.verdict != Verdict::Unproved) break;
  }
  return answer;
}

}  // namespace limb::prove
