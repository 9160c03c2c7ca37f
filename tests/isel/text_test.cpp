// Text in, assembly out. The passes v1 to v4 legalize a trace for that level and give its listing.
#include "code_runner.h"
#include "dag/text_runner.h"
#include "legalize/legalize.h"

namespace limb::isel::testing {
namespace {

template <CpuLevel Level>
void compileFor(dag::Graph& graph, std::string& output) {
  legalize::Legalizer(targetFor(Level)).run(graph);
  output = CodeRunner(Level).compile(graph).listing;
}

constexpr dag::testing::Pass kPasses[] = {{"v1", compileFor<CpuLevel::V1>},
                                          {"v2", compileFor<CpuLevel::V2>},
                                          {"v3", compileFor<CpuLevel::V3>},
                                          {"v4", compileFor<CpuLevel::V4>}};

}  // namespace
}  // namespace limb::isel::testing

int main(int argc, char** argv) { return limb::dag::testing::runTextTests(argc, argv, limb::isel::testing::kPasses); }
