// The verifier keeps each flag to its own opcodes, and a spare opcode means something only through a dialect.
#include "dag/ir/verify.h"

#include <cstdio>

#include "dag/eval/compute.h"
#include "dag/text/text.h"

namespace limb::dag {
namespace {

constexpr DialectOp kShapes[] = {{"Triple", 1, Traits::Plain}};
constexpr DialectOp kOps[] = {{"Triple", 1, Traits::Plain, spareOpcodeFor(kShapes, 0)}};
constexpr Dialect kDialect{
    kOps, [](const Node&, std::span<const ValueView> operands, uint64_t* result) { *result = 3 * *operands[0].words; },
    [](const Node& node, const Known*) { return nothingKnown(node.type); }};

struct Case {
  const char* statement;
  const Dialect* parsed_with;
  const Dialect* verified_with;
  const char* expected;  // in the fault, or if there is none, in the graph's text
};

constexpr Case kCases[] = {
    {"%r = add %x, 1 nsw", nullptr, nullptr, "add %p0, 1 nsw\n"},
    {"%r = load i64 %x alias=1 volatile", nullptr, nullptr, "alias=1 volatile\n"},
    {"%r = add %x, 1 field", nullptr, nullptr, "a flag does not suit the opcode"},
    {"%r = load i64 %x alias=1 nsw", nullptr, nullptr, "a flag does not suit the opcode"},
    {"%r = call i64 4096 idempotent", nullptr, nullptr, "a flag does not suit the opcode"},
    {"%r = triple %x", &kDialect, &kDialect, "= triple %p0\n"},
    {"%r = triple 5", &kDialect, &kDialect, "return 15\n"},
    {"%r = triple %x", &kDialect, nullptr, "the opcode is not in the graph's dialect"},
    {"%r = triple %x", nullptr, nullptr, "expected an opcode"},
};

std::string outcomeOf(const Case& test) {
  Graph graph{.dialect = test.parsed_with};
  Builder builder(graph);
  std::string fault = parse(std::string("trace @t(%x: i64) {\n") + test.statement + "\nreturn %r\n}", builder).error;
  graph.dialect = test.verified_with;
  if (fault.empty()) fault = verify(graph);
  return fault.empty() ? toText(graph) : fault;
}

}  // namespace
}  // namespace limb::dag

int main() {
  int failed = 0;
  for (const limb::dag::Case& test : limb::dag::kCases) {
    const std::string outcome = outcomeOf(test);
    if (outcome.find(test.expected) != std::string::npos) continue;
    std::printf("%s: expected %s, got %s\n", test.statement, test.expected, outcome.c_str());
    ++failed;
  }
  return failed == 0 ? 0 : 1;
}
