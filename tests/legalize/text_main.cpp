// Runs text tests with the passes legalize-v1 to legalize-v4.
#include "../dag/text_runner.h"
#include "isel/common/backend.h"
#include "legalize/legalize.h"

namespace {

using limb::isel::CpuLevel;

template <CpuLevel level>
void legalize(limb::dag::Graph& graph, std::string& /*output*/) {
  limb::legalize::Legalizer(limb::isel::targetFor(level)).run(graph);
}

constexpr limb::dag::testing::Pass kPasses[] = {
    {"legalize-v1", legalize<CpuLevel::V1>},
    {"legalize-v2", legalize<CpuLevel::V2>},
    {"legalize-v3", legalize<CpuLevel::V3>},
    {"legalize-v4", legalize<CpuLevel::V4>},
};

}  // namespace

int main(int argc, char** argv) { return limb::dag::testing::runTextTests(argc, argv, kPasses); }
