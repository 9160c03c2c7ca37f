// A flame graph: one box for each frame, as wide as its time, on top of its caller's. The picture holds no script.
#include <algorithm>
#include <bit>
#include <cinttypes>

#include "jit/tools/profiler/report.h"

namespace limb::jit {

namespace {

constexpr double kWidth = 1200;
constexpr double kMargin = 10;
constexpr double kNarrowestBox = 0.1;
constexpr int kRowHeight = 17;
constexpr int kHeaderHeight = 40;
constexpr const char* kFunctionColour = "#f3d9a4";
constexpr const char* kActivityColours[] = {"#8fd694", "#f29e74", "#8fb8ed", "#c9a0dc", "#bfbfbf"};

struct Box {
  uint64_t time = 0;
  const char* colour = kFunctionColour;
  std::map<std::string, Box> callees;

  Box& add(const std::string& name, uint64_t more) {
    Box& callee = callees[name];
    callee.time += more;
    return callee;
  }
};

// The length of the character at the start of the text, or 0 if XML has no such character.
size_t characterLength(std::string_view text) {
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto first = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length == 0) return first >= ' ' ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  const bool is_excluded = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code < kLeast[length] || is_excluded ? 0 : length;
}

std::string escaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = characterLength(text);
    if (std::string_view("<>&\"'").find(text[0]) != std::string_view::npos) {
      result += "&#" + std::to_string(text[0]) + ";";
    } else {
      result += length == 0 ? "?" : text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

struct Painter {
  FILE* file;
  uint64_t total;

  // Each box is a picture of its own, which clips its label.
  void paint(const std::string& name, const Box& box, double left, int top) const {
    const double share = static_cast<double>(box.time) / static_cast<double>(total);
    const double width = share * (kWidth - 2 * kMargin);
    if (width < kNarrowestBox) return;
    const std::string label = escaped(name);
    // Whole tenths, because %f follows the host's locale.
    const auto tenths = [](double value) {
      const auto count = static_cast<uint64_t>(value * 10);
      return std::to_string(count / 10) + "." + std::to_string(count % 10);
    };
    std::fprintf(file,
                 "<svg x='%s' y='%d' width='%s' height='%d'><title>%s: %" PRIu64
                 " ms, %s%%</title><rect width='100%%' height='100%%' fill='%s' stroke='white'/>"
                 "<text x='3' y='12'>%s</text></svg>\n",
                 tenths(left).c_str(), top, tenths(width).c_str(), kRowHeight, label.c_str(), box.time,
                 tenths(100 * share).c_str(), box.colour, label.c_str());
    for (const auto& [callee_name, callee] : box.callees) {
      paint(callee_name, callee, left, top - kRowHeight);
      left += width * static_cast<double>(callee.time) / static_cast<double>(box.time);
    }
  }
};

void writeLegend(FILE* file) {
  for (size_t index = 0; index < std::size(kActivityNames); ++index) {
    const size_t left = static_cast<size_t>(kMargin) + 120 * index;
    std::fprintf(file, "<rect x='%zu' y='12' width='12' height='12' fill='%s'/><text x='%zu' y='22'>%s</text>\n", left,
                 kActivityColours[index], left + 16, kActivityNames[index]);
  }
}

}  // namespace

void writeFlameGraph(FILE* file, const Samples& samples) {
  Box all;
  size_t depth = 0;
  for (const auto& [sample, time] : samples) {
    all.time += time;
    Box* box = &all;
    for (const std::string& name : sample.stack) box = &box->add(name, time);
    box->add(leafOf(sample), time).colour = kActivityColours[static_cast<int>(sample.activity)];
    depth = std::max(depth, sample.stack.size() + 1);
  }
  const int bottom_row = kHeaderHeight + static_cast<int>(depth) * kRowHeight;
  std::fprintf(file,
               "<?xml version='1.0' encoding='UTF-8'?>\n"
               "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' font-family='sans-serif' "
               "font-size='11'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
               kWidth, bottom_row + kRowHeight + kMargin);
  writeLegend(file);
  if (all.time != 0) Painter{file, all.time}.paint("all", all, kMargin, bottom_row);
  std::fputs("</svg>\n", file);
}

}  // namespace limb::jit
