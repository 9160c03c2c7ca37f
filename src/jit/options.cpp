#include "jit/options.h"

#include <algorithm>
#include <charconv>
#include <span>

namespace limb::jit {

namespace {

int indexIn(std::initializer_list<std::string_view> words, std::string_view word) {
  const auto* found = std::ranges::find(words, word);
  return found == words.end() ? -1 : static_cast<int>(found - words.begin());
}

// The words are in the order of the enumeration, from `first`.
template <typename Enumeration>
bool choose(Enumeration& setting, std::string_view word, std::initializer_list<std::string_view> words, int first = 0) {
  const int index = indexIn(words, word);
  if (index >= 0) setting = static_cast<Enumeration>(first + index);
  return index >= 0;
}

// Calls `take` with each word of a list that commas separate.
template <typename Take>
bool forEachWord(std::string_view list, Take take) {
  for (size_t end = 0; end != std::string_view::npos; list.remove_prefix(std::min(end + 1, list.size()))) {
    end = list.find(',');
    if (!take(list.substr(0, end))) return false;
  }
  return true;
}

bool setStages(Options& options, std::string_view list) {
  return forEachWord(list, [&options](std::string_view word) {
    const int stage = indexIn({"trace", "dag", "legal", "asm", "exits"}, word);
    if (stage >= 0) options.dumped_stages |= 1 << stage;
    return stage >= 0;
  });
}

bool setStress(Options& options, std::string_view list) {
  options.stresses = 0;
  return list == "none" || forEachWord(list, [&options](std::string_view word) {
           const int stress = indexIn({"verify", "registers", "cache", "exits", "stack", "collect", "heap"}, word);
           if (stress >= 0) options.stresses |= 1 << stress;
           return stress >= 0;
         });
}

template <uint32_t Options::*kLimit>
bool setLimit(Options& options, std::string_view text) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), options.*kLimit);
  return error == std::errc{} && end == text.end();
}

struct Row {
  std::string_view name;
  bool (*apply)(Options& options, std::string_view value);
  const char* problem;
};

constexpr Row kRows[] = {
    {"--jit",
     [](Options& options, std::string_view value) {
       return choose(options.mode, value, {"on", "off", "eager"});
     },
     "--jit takes on, off or eager"},
    {"--cpu",
     [](Options& options, std::string_view value) {
       return choose(options.cpu, value, {"v1", "v2", "v3", "v4"}, 1);
     },
     "--cpu takes v1, v2, v3 or v4"},
    {"--stats",
     [](Options& options, std::string_view value) {
       return choose(options.report, value, {"", "json"}, 1);
     },
     "--stats takes json, or no value"},
    {"--dump", setStages, "--dump takes a list of trace, dag, legal, asm and exits, with commas between"},
    {"--perf-map", [](Options& options, std::string_view value) { return options.writes_perf_map = value.empty(); },
     "--perf-map takes no value"},
    {"--stress", setStress,
     "--stress takes none, or a list of verify, registers, cache, exits, stack, collect and heap, with commas between"},
    {"--max-traces", setLimit<&Options::trace_limit>, "--max-traces takes a whole number"},
    {"--max-rewrites", setLimit<&Options::rewrite_limit>, "--max-rewrites takes a whole number"},
};

}  // namespace

const char* applyOption(Options& options, std::string_view option) {
  const size_t equals = option.find('=');
  const Row* row = std::ranges::find(kRows, option.substr(0, equals), &Row::name);
  if (row == std::end(kRows))
    return "the options are --jit, --cpu, --stats, --dump, --perf-map, --stress, --max-traces and --max-rewrites";
  Options changed = options;
  if (!row->apply(changed, equals == std::string_view::npos ? "" : option.substr(equals + 1))) return row->problem;
  options = changed;
  return nullptr;
}

}  // namespace limb::jit
