// See statistics.h.
#include "jit/tools/statistics.h"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <tuple>
#include <vector>

namespace limb::jit {

namespace {

constexpr size_t kListedCauses = 10;

void printCommonest(const char* title, const CountsByCause& counts) {
  std::vector<std::pair<std::string, uint64_t>> rows(counts.begin(), counts.end());
  std::ranges::sort(
      rows, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  rows.resize(std::min(rows.size(), kListedCauses));
  if (!rows.empty()) std::fprintf(stderr, "%s:\n", title);
  for (const auto& [place, count] : rows) std::fprintf(stderr, "%14" PRIu64 "  %s\n", count, place.c_str());
}

}  // namespace

void printStatistics(const Statistics& statistics, bool as_json) {
  const char* separator = "{";
  for (const StatisticName& each : kStatisticNames) {
    const uint64_t value = statistics.*each.field / each.unit;
    if (as_json) std::fprintf(stderr, "%s\"%s\":%" PRIu64, separator, each.name, value);
    if (!as_json) std::fprintf(stderr, "%14" PRIu64 "  %s\n", value, each.name);
    separator = ",";
  }
  if (as_json) return void(std::fputs("}\n", stderr));
  printCommonest("most exits from traces", statistics.exit_causes);
  printCommonest("most recordings dropped", statistics.abort_causes);
  printCommonest("hot code that was not compiled", statistics.refusal_causes);
  printCommonest("loops that were left scalar", statistics.scalar_causes);
}

}  // namespace limb::jit
