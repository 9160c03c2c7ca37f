// Translates a pattern into steps, and finds the repetitions that never need to give bytes back.
#include <cctype>
#include <cstring>

#include "vm/lib/string/pattern.h"

namespace limb::vm {
namespace {

constexpr size_t kTableSize = 256;
constexpr int kStepsPerTable = 4;
constexpr int kMaxLookAhead = 8;
constexpr size_t kLargestProgram = 8192;  // so that the cache never keeps much memory alive

struct ByteSet {
  uint8_t members[kTableSize] = {};  // 0 or 1

  void addRange(int first, int last) {
    if (first <= last) std::memset(members + first, 1, last - first + 1);
  }

  void addClass(const uint16_t* __restrict classes, uint16_t mask, bool is_complement) {
    uint8_t* __restrict bytes = members;
    for (size_t byte = 0; byte < kTableSize; ++byte)
      bytes[byte] |= ((classes[byte] & mask) == 0) == is_complement ? 1 : 0;
  }

  void addSetOf(const Step& step) {
    if (step.kind == StepKind::Byte || step.kind == StepKind::Balance) return addRange(step.first, step.first);
    const uint8_t* __restrict table = step.table();
    uint8_t* __restrict bytes = members;
    const uint8_t bit = step.set_bit;
    for (size_t byte = 0; byte < kTableSize; ++byte) bytes[byte] |= (table[byte] & bit) != 0 ? 1 : 0;
  }

  bool overlaps(const ByteSet& other) const {
    uint8_t shared = 0;
    for (size_t byte = 0; byte < kTableSize; ++byte) shared |= members[byte] & other.members[byte];
    return shared != 0;
  }

  RunScan bestScan() const {
    uint16_t size = 0;
    for (const uint8_t member : members) size += member;
    if (size == kTableSize) return kScanToEnd;
    return size == kTableSize - 1 && members['\n'] == 0 ? kScanToNewline : kScanByTable;
  }

  void invert() {
    for (uint8_t& member : members) member ^= 1;
  }
};

// Visits the items up to the first Accept or Malformed, and gives the reader after it.
template <typename Visit>
PatternReader forEachItem(std::string_view text, Visit visit) {
  PatternReader reader{bytesOf(text.data())};
  for (StepKind kind = StepKind::Byte; kind != StepKind::Accept && kind != StepKind::Malformed;) {
    const Item item = reader.read(bytesOf(text.data() + text.size()));
    visit(item);
    kind = item.kind;
  }
  return reader;
}

class PatternCompiler {
 public:
  PatternCompiler(Pattern* pattern, uint8_t* tables)
      : pattern_(pattern), first_(reinterpret_cast<Step*>(pattern + 1)), next_(first_), tables_(tables) {}

  void compile(std::string_view text) {
    const PatternReader last = forEachItem(text, [this](const Item& item) { add(item); });
    pattern_->captures.unfinished = last.unfinished_captures;
    pattern_->captures.count = last.capture_count;
    // With this few steps no match can be too deep, so it makes no difference which tries are skipped.
    const bool is_shallow = next_ - first_ < kMaxPatternDepth;
    for (Step* step = first_; step != next_; ++step) {
      if (is_shallow) avoidBacktracking(step);
      if (hasChoiceOfLength(step->kind)) noteFollowers(step, is_shallow);
    }
    const Step* leader = first_->skipCaptureMarks();
    if (leader->needsByte() || leader->kind == StepKind::Balance) pattern_->leader = leader - first_ + 1;
    pattern_->is_one_set = first_->kind <= StepKind::Run && first_[1].kind == StepKind::Accept;
  }

 private:
  static bool hasChoiceOfLength(StepKind kind) { return kind == StepKind::Greedy || kind == StepKind::Lazy; }

  static void addToTable(uint8_t* __restrict table, const ByteSet& set, uint8_t bit) {
    for (size_t byte = 0; byte < kTableSize; ++byte) table[byte] |= -set.members[byte] & bit;
  }

  void add(const Item& item) {
    Step* step = next_++;
    *step = {item, 0, 0};
    if (item.kind == StepKind::Open) pattern_->captures.positions |= uint32_t{item.second} << item.first;
    if (!item.hasSet()) return;
    const ByteSet set = expand(item.set);
    uint8_t* table = tables_ + set_count_ / kStepsPerTable * kTableSize;
    step->second = hasChoiceOfLength(item.kind) ? set.bestScan() : kScanByTable;
    step->set_bit = 1 << set_count_++ % kStepsPerTable * 2;
    step->set_distance = table - reinterpret_cast<uint8_t*>(step);
    addToTable(table, set, step->set_bit);
  }

  ByteSet expand(const SetText& text) {
    ByteSet set;
    text.anyMember([&](uint8_t low, uint8_t high) { return set.addRange(low, high), false; },
                   [&](uint16_t mask, bool is_complement) {
                     pattern_->classes = *__ctype_b_loc();
                     return set.addClass(pattern_->classes, mask, is_complement), false;
                   });
    if (text.is_complement) set.invert();
    return set;
  }

  enum class Rest : uint8_t { NeedsFollower, NeverFails, Unknown };

  // Collects the bytes that the steps after this one may start with, where the subject has not ended.
  static Rest collectFollowers(const Step* step, ByteSet* followers) {
    for (int count = 0; count < kMaxLookAhead; ++count) {
      step = (step + 1)->skipCaptureMarks();
      if (step->kind == StepKind::Accept) return Rest::NeverFails;
      if (step->kind == StepKind::AtEnd) return Rest::NeedsFollower;
      if (step->kind > StepKind::Optional && step->kind != StepKind::Balance) break;
      followers->addSetOf(*step);
      if (step->needsByte() || step->kind == StepKind::Balance) return Rest::NeedsFollower;
    }
    return Rest::Unknown;
  }

  // Stopping short of the whole run leaves a byte of the set for the rest of the pattern. That is useless if the rest
  // cannot start with such a byte. It is needless, unless the repetition is lazy, if the rest cannot fail.
  static void avoidBacktracking(Step* step) {
    if (step->kind != StepKind::Optional && !hasChoiceOfLength(step->kind)) return;
    ByteSet own;
    ByteSet followers;
    own.addSetOf(*step);
    const Rest rest = collectFollowers(step, &followers);
    if (rest == Rest::Unknown || (rest == Rest::NeverFails ? step->kind == StepKind::Lazy : own.overlaps(followers)))
      return;
    step->kind = step->kind == StepKind::Optional ? StepKind::Maybe : StepKind::Run;
  }

  static void noteFollowers(Step* step, bool may_skip_tries) {
    ByteSet followers;
    if (!may_skip_tries || collectFollowers(step, &followers) != Rest::NeedsFollower) followers.addRange(0, UINT8_MAX);
    addToTable(const_cast<uint8_t*>(step->table()), followers, step->set_bit << 1);
  }

  Pattern* pattern_;
  Step* first_;
  Step* next_;
  uint8_t* tables_;
  size_t set_count_ = 0;
};

}  // namespace

String* tryCompilePattern(Global* global, std::string_view text) {
  size_t tables_offset = sizeof(Pattern);
  size_t set_count = 0;
  forEachItem(text, [&](const Item& item) {
    tables_offset += sizeof(Step);
    set_count += item.hasSet() ? 1 : 0;
  });
  const size_t size = tables_offset + (set_count + kStepsPerTable - 1) / kStepsPerTable * kTableSize;
  String* program = size <= kLargestProgram ? tryNewLongString(global, size + kMaxShortString) : nullptr;
  if (program == nullptr) return nullptr;
  auto* pattern = static_cast<Pattern*>(std::memset(program->data(), 0, program->length));
  PatternCompiler(pattern, reinterpret_cast<uint8_t*>(pattern) + tables_offset).compile(text);
  return program;
}

}  // namespace limb::vm
