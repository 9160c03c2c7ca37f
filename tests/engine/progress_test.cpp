// The engine's check of progress, on graphs that no recording rule should make.
#include "jit/code/progress.h"

#include <string>

#include "dag/text/text.h"
#include "jit/code/position.h"
#include "testing.h"

namespace {

using limb::jit::ExitKind;
using limb::jit::Passage;

const std::string kUnwind = "jump 4096, %p\n";
const std::string kLink = "jump 8192, %p\n";

std::string guard(ExitKind kind) { return "guard %c, %s #" + std::to_string(static_cast<int>(kind)) + "\n"; }

bool stalls(const std::string& body, bool must_poll_first, bool has_advanced = true) {
  limb::dag::Graph graph;
  limb::dag::Builder builder(graph, limb::dag::Folding::None);
  const std::string text = "trace @t(%p: i64) {\n%c = compare equal %p, 0\n%s = snapshot %p\n" + body + "}\n";
  REQUIRE(limb::dag::parse(text, builder).error.empty());
  return limb::jit::findStall(graph, Passage{must_poll_first, has_advanced, reinterpret_cast<void*>(4096)}) != nullptr;
}

}  // namespace

TEST_CASE("a trace completes a bytecode before it links") {
  CHECK(!stalls(kLink, false, true));
  CHECK(stalls(kLink, false, false));
  CHECK(stalls(guard(ExitKind::Interrupt) + kLink, true, false));
}

TEST_CASE("an entry polls before any guard that can get a side trace") {
  CHECK(!stalls(guard(ExitKind::Interrupt) + guard(ExitKind::Type) + kLink, true));
  CHECK(!stalls(guard(ExitKind::Stack) + guard(ExitKind::Interrupt) + kLink, true));
  CHECK(stalls(guard(ExitKind::Type) + guard(ExitKind::Interrupt) + kLink, true));
  CHECK(stalls(kLink, true));
}

TEST_CASE("a trace polls before it unwinds") {
  CHECK(!stalls(guard(ExitKind::Type) + guard(ExitKind::Interrupt) + kUnwind, false));
  CHECK(stalls(guard(ExitKind::Type) + kUnwind, false));
}

TEST_CASE("a loop polls in every pass, not only in the first") {
  const std::string first_pass = guard(ExitKind::Interrupt) + "loophead\n";
  CHECK(!stalls(first_pass + guard(ExitKind::Interrupt) + "repeat\n", true));
  CHECK(stalls(first_pass + guard(ExitKind::Branch) + "repeat\n", true));
}
