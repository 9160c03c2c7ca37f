#include "jit/tools/profiler/report.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <set>
#include <tuple>

namespace limb::jit {

namespace {

constexpr size_t kListedRows = 15;

struct Row {
  uint64_t self = 0;
  uint64_t with_callees = 0;
  uint64_t by_activity[std::size(kActivityNames)] = {};

  void add(Activity activity, uint64_t time) {
    self += time;
    by_activity[static_cast<int>(activity)] += time;
  }
};

using Rows = std::map<std::string, Row>;

void writeShare(FILE* file, const char* heading, uint64_t time, uint64_t total) {
  const int width = std::max(static_cast<int>(std::strlen(heading)), 6) + 2;
  if (total == 0) {
    std::fprintf(file, "%*s", width, heading);
  } else if (time == 0) {
    std::fprintf(file, "%*s", width, "-");
  } else {
    std::fprintf(file, "%*.1f%%", width - 1, 100.0 * static_cast<double>(time) / static_cast<double>(total));
  }
}

// With a total of 0 it writes the headings.
void writeRow(FILE* file, const std::string& name, const Row& row, uint64_t total, bool has_callees) {
  writeShare(file, "self", row.self, total);
  if (has_callees) writeShare(file, "total", row.with_callees, total);
  for (size_t index = 0; index < std::size(kActivityNames); ++index) {
    writeShare(file, kActivityNames[index], row.by_activity[index], total);
  }
  std::fprintf(file, "  %s\n", name.c_str());
}

void writeTable(FILE* file, const char* subject, const Rows& rows, uint64_t total, bool has_callees) {
  std::vector<std::pair<std::string, Row>> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) {
    return std::tie(b.second.self, b.second.with_callees, a.first) <
           std::tie(a.second.self, a.second.with_callees, b.first);
  });
  sorted.resize(std::min(sorted.size(), kListedRows));
  std::fputc('\n', file);
  writeRow(file, subject, {}, 0, has_callees);
  for (const auto& [name, row] : sorted) writeRow(file, name, row, total, has_callees);
}

std::string withoutSemicolons(std::string name) {
  std::ranges::replace(name, ';', ',');
  return name;
}

}  // namespace

std::string leafOf(const Sample& sample) {
  return sample.line + (sample.line.empty() ? "[" : " [") + kActivityNames[static_cast<int>(sample.activity)] + "]";
}

void writeSummary(FILE* file, const Samples& samples) {
  Row all;
  Rows functions;
  Rows lines;
  for (const auto& [sample, time] : samples) {
    all.add(sample.activity, time);
    functions[sample.stack.back()].add(sample.activity, time);
    if (!sample.line.empty()) lines[sample.line].add(sample.activity, time);
    for (const std::string& name : std::set(sample.stack.begin(), sample.stack.end()))
      functions[name].with_callees += time;
  }
  std::fprintf(file, "profile: %" PRIu64 " ms of CPU time", all.self);
  for (size_t index = 0; index < std::size(kActivityNames); ++index) {
    std::fprintf(file, "%s %s %" PRIu64, index == 0 ? ":" : ",", kActivityNames[index], all.by_activity[index]);
  }
  std::fputc('\n', file);
  if (all.self == 0) return;
  writeTable(file, "function", functions, all.self, true);
  writeTable(file, "line", lines, all.self, false);
}

void writeFoldedStacks(FILE* file, const Samples& samples) {
  for (const auto& [sample, time] : samples) {
    for (const std::string& name : sample.stack) std::fprintf(file, "%s;", withoutSemicolons(name).c_str());
    std::fprintf(file, "%s %" PRIu64 "\n", withoutSemicolons(leafOf(sample)).c_str(), time);
  }
}

std::optional<std::string> checkProfileFile(std::string_view name) {
  std::string given(name);
  if (given.empty()) return given;
  FILE* file = std::fopen(given.c_str(), "ae");
  if (file == nullptr) return std::nullopt;
  std::fclose(file);
  char folder[PATH_MAX];
  return given[0] == '/' || realpath(".", folder) == nullptr ? given : folder + ("/" + given);
}

void writeProfile(const std::string& path, const Samples& samples) {
  if (path.empty()) return writeSummary(stderr, samples);
  if (FILE* file = std::fopen(path.c_str(), "we")) {
    (path.ends_with(".svg") ? writeFlameGraph : writeFoldedStacks)(file, samples);
    const bool has_failed = std::ferror(file) != 0;
    if (std::fclose(file) == 0 && !has_failed) return;
  }
  std::fprintf(stderr, "limb: cannot write the profile to %s: %s\n", path.c_str(), std::strerror(errno));
}

}  // namespace limb::jit
