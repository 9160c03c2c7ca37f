#include "jit/tools/options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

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

bool setStages(Request& options, std::string_view list) {
  return forEachWord(list, [&options](std::string_view word) {
    const int stage = indexIn({"trace", "dag", "legal", "asm", "exits", "functions"}, word);
    if (stage >= 0) options.dumped_stages |= 1 << stage;
    return stage >= 0;
  });
}

bool setStress(Request& options, std::string_view list) {
  options.stresses = 0;
  return list == "none" || forEachWord(list, [&options](std::string_view word) {
           const int stress = indexIn({"verify", "registers", "cache", "exits", "stack", "collect", "heap"}, word);
           if (stress >= 0) options.stresses |= 1 << stress;
           return stress >= 0;
         });
}

template <typename Number>
bool readNumber(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

// from_chars would take "inf", "nan" and a sign too.
bool readAmount(std::string_view text, double& amount) {
  return text.find_first_not_of("0123456789.") == std::string_view::npos && readNumber(text, amount);
}

template <auto kLimit>
bool setLimit(Request& options, std::string_view text) {
  return readNumber(text, options.*kLimit);
}

bool setTimeout(Request& options, std::string_view text) { return readAmount(text, options.timeout.emplace()); }

template <auto kSize>
bool setSize(Request& options, std::string_view text) {
  const size_t unit = text.empty() ? std::string_view::npos : std::string_view("KMGkmg").find(text.back());
  const bool has_unit = unit != std::string_view::npos;
  double bytes = 0;
  if (!readAmount(text.substr(0, text.size() - has_unit), bytes)) return false;
  bytes = std::ceil(has_unit ? std::ldexp(bytes, 10 * static_cast<int>(unit % 3 + 1)) : bytes);
  options.*kSize = static_cast<size_t>(std::min(bytes, 0x1p62));
  return true;
}

bool setProfile(Request& options, std::string_view file) {
  options.profile = file;
  return true;
}

struct Row {
  std::string_view name;
  bool (*apply)(Request& options, std::string_view value);
  const char* problem;
};

constexpr Row kRows[] = {
    {"--jit",
     [](Request& options, std::string_view value) {
       return choose(options.mode, value, {"on", "off", "eager", "baseline"});
     },
     "--jit takes on, off, eager or baseline"},
    {"--cpu",
     [](Request& options, std::string_view value) {
       return choose(options.cpu, value, {"v1", "v2", "v3", "v4"}, 1);
     },
     "--cpu takes v1, v2, v3 or v4"},
    {"--stats",
     [](Request& options, std::string_view value) {
       return choose(options.report, value, {"", "json"}, 1);
     },
     "--stats takes json, or no value"},
    {"--dump", setStages, "--dump takes a list of trace, dag, legal, asm, exits and functions, with commas between"},
    {"--profile", setProfile, nullptr},
    {"--perf-map", [](Request& options, std::string_view value) { return options.writes_perf_map = value.empty(); },
     "--perf-map takes no value"},
    {"--max-memory", setSize<&Request::memory_limit>,
     "--max-memory takes a number of bytes, with K, M or G for a unit, such as 64M"},
    {"--c-stack", setSize<&Request::c_stack>,
     "--c-stack takes a number of bytes, with K, M or G for a unit, such as 256K"},
    {"--timeout", setTimeout, "--timeout takes a number of seconds, such as 2.5"},
    {"--stress", setStress,
     "--stress takes none, or a list of verify, registers, cache, exits, stack, collect and heap, with commas between"},
    {"--max-traces", setLimit<&Options::trace_limit>, "--max-traces takes a whole number"},
    {"--max-rewrites", setLimit<&Options::rewrite_limit>, "--max-rewrites takes a whole number"},
    {"--max-work", setLimit<&Options::work_limit>, "--max-work takes a whole number"},
};

constexpr auto kAllOptions = [] {
  std::array<char, 200> text{};
  char* end = std::ranges::copy(std::string_view("the options are"), text.data()).out;
  for (const Row& row : kRows) {
    *end++ = ' ';
    end = std::ranges::copy(row.name, end).out;
    *end++ = ',';
  }
  end[-1] = '\0';
  return text;
}();

}  // namespace

const char* readOption(Request& request, std::string_view option) {
  if (option == "--compat=luajit") return "only the command line and limb_openluajit can ask for it";
  const size_t equals = option.find('=');
  const Row* row = std::ranges::find(kRows, option.substr(0, equals), &Row::name);
  if (row == std::end(kRows)) return kAllOptions.data();
  return row->apply(request, equals == std::string_view::npos ? "" : option.substr(equals + 1)) ? nullptr
                                                                                                : row->problem;
}

}  // namespace limb::jit
