// The samples of --profile, and the three forms that they are written in.
#pragma once

#include <compare>
#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace limb::jit {

enum class Activity : uint8_t { Compiled, Interpreted, C, Collector, Compiler };
constexpr const char* kActivityNames[] = {"compiled", "interpreted", "C", "GC", "compiler"};

struct Sample {
  std::vector<std::string> stack;  // the functions, outermost first; never empty
  std::string line;                // of the innermost Lua function, as "name:line"; may be empty
  Activity activity;

  auto operator<=>(const Sample&) const = default;
};

using Samples = std::map<Sample, uint64_t>;  // to milliseconds

// The last frame of a folded stack or of a flame graph: the line and the activity.
std::string leafOf(const Sample& sample);

void writeSummary(FILE* file, const Samples& samples);
void writeFoldedStacks(FILE* file, const Samples& samples);
void writeFlameGraph(FILE* file, const Samples& samples);

// The absolute path of a file that can be written, which no change of directory affects. An empty name stays empty.
std::optional<std::string> checkProfileFile(std::string_view name);
// In the form that the path's ending asks for, or with no path as a summary on standard error.
void writeProfile(const std::string& path, const Samples& samples);

}  // namespace limb::jit
