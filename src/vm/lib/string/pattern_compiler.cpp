// Translates a pattern into steps, and finds the repetitions that never need to give bytes back.
#include <cctype>
#include <cstring>

#include "vm/lib/string/pattern.h"

namespace limb::vm {
namespace {

constexpr size_t kTableSize = 256;
constexpr int kStepsPerTable = 4;
constexpr int kMaxLookAhead = 8;

// Masks in the locale's table of classes.
uint16_t classMask(int lower_case_letter) {
  switch (lower_case_letter) {
    case 'a': return _ISalpha;
    case 'c': return _IScntrl;
    case 'd': return _ISdigit;
    case 'g': return _ISgraph;
    case 'l': return _ISlower;
    case 'p': return _ISpunct;
    case 's': return _ISspace;
    case 'u': return _ISupper;
    case 'w': return _ISalnum;
    case 'x': return _ISxdigit;
    default: return 0;
  }
}

bool isClassLetter(uint8_t letter) {
  return letter >= 'A' && (classMask(letter | 0x20) != 0 || (letter | 0x20) == 'z');
}

struct ByteSet {
  uint8_t members[kTableSize] = {};  // 0 or 1

  void addRange(int first, int last) {
    if (first <= last) std::memset(members + first, 1, last - first + 1);
  }

  void addEscape(uint8_t letter) {
    if (!isClassLetter(letter)) return addRange(letter, letter);
    if (letter == 'z') return addRange(0, 0);
    if (letter == 'Z') return addRange(1, UINT8_MAX);
    const uint16_t* __restrict classes = *__ctype_b_loc();
    uint8_t* __restrict bytes = members;
    const uint16_t mask = classMask(letter | 0x20);
    const bool is_complement = letter < 'a';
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

class PatternCompiler {
 public:
  PatternCompiler(std::string_view source, Pattern* pattern, uint8_t* tables)
      : cursor_(reinterpret_cast<const uint8_t*>(source.data())),
        end_(cursor_ + source.size()),
        pattern_(pattern),
        first_(reinterpret_cast<Step*>(pattern + 1)),
        next_(first_),
        tables_(tables) {}

  void compile() {
    while (cursor_ != end_ && !is_malformed_) translateItem();
    add(StepKind::Accept);
    // With this few steps no match can be too deep, so it makes no difference which tries are skipped.
    const bool is_shallow = next_ - first_ < kMaxPatternDepth;
    for (Step* step = first_; step != next_; ++step) {
      if (is_shallow) avoidBacktracking(step);
      if (hasChoiceOfLength(step->kind)) noteFollowers(step, is_shallow);
    }
    const Step* leader = first_->skipCaptureMarks();
    if (leader->needsByte()) pattern_->leader = leader - first_ + 1;
    pattern_->is_one_set = next_ - first_ == 2 && first_->kind <= StepKind::Run;
  }

 private:
  Step* add(StepKind kind, int first = 0, int second = 0) {
    *next_ = {kind, static_cast<uint8_t>(first), static_cast<uint8_t>(second), 0, 0};
    return next_++;
  }

  static bool hasChoiceOfLength(StepKind kind) { return kind == StepKind::Greedy || kind == StepKind::Lazy; }

  static void addToTable(uint8_t* __restrict table, const ByteSet& set, uint8_t bit) {
    for (size_t byte = 0; byte < kTableSize; ++byte) table[byte] |= -set.members[byte] & bit;
  }

  void addWithSet(StepKind kind, const ByteSet& set, int first = 0) {
    Step* step = add(kind, first, hasChoiceOfLength(kind) ? set.bestScan() : kScanByTable);
    uint8_t* table = tables_ + set_count_ / kStepsPerTable * kTableSize;
    step->set_bit = 1 << set_count_++ % kStepsPerTable * 2;
    step->set_distance = table - reinterpret_cast<uint8_t*>(step);
    addToTable(table, set, step->set_bit);
  }

  void fail(PatternFault fault, int number = 0) {
    add(StepKind::Malformed, static_cast<int>(fault), number);
    is_malformed_ = true;
  }

  bool accept(uint8_t byte) { return cursor_ != end_ && *cursor_ == byte && (++cursor_, true); }

  void translateItem() {
    const uint8_t byte = *cursor_++;
    if (byte == '(') return openCapture();
    if (byte == ')') return closeCapture();
    if (byte == '$' && cursor_ == end_) {
      add(StepKind::AtEnd);
    } else if (byte == '%') {
      translateEscape();
    } else if (byte == '.' || byte == '[') {
      ByteSet set;
      if (byte == '.') set.invert();
      if (byte == '.' || readBrackets(set)) addQuantified(set);
    } else {
      addLiteral(byte);
    }
  }

  void translateEscape() {
    if (cursor_ == end_) return fail(PatternFault::EndsWithPercent);
    const uint8_t letter = *cursor_++;
    if (letter == 'b') return translateBalance();
    if (letter >= '0' && letter <= '9') return translateRepeat(letter - '0');
    if (letter != 'f' && !isClassLetter(letter)) return addLiteral(letter);
    ByteSet set;
    if (letter != 'f') {
      set.addEscape(letter);
      addQuantified(set);
    } else if (!accept('[')) {
      fail(PatternFault::MissingFrontierSet);
    } else if (readBrackets(set)) {
      addWithSet(StepKind::Frontier, set);
    }
  }

  void translateBalance() {
    if (end_ - cursor_ < 2) return fail(PatternFault::MissingBalanceArguments);
    add(StepKind::Balance, cursor_[0], cursor_[1]);
    cursor_ += 2;
  }

  void translateRepeat(int number) {
    if (number == 0 || number > pattern_->capture_count || (pattern_->unfinished_captures >> (number - 1) & 1) != 0) {
      return fail(PatternFault::BadCaptureIndex, number);
    }
    add(StepKind::Repeat, number - 1);
  }

  void openCapture() {
    if (pattern_->capture_count == kMaxCaptures) return fail(PatternFault::TooManyCaptures);
    (accept(')') ? pattern_->position_captures : pattern_->unfinished_captures) |= 1U << pattern_->capture_count;
    add(StepKind::Open, pattern_->capture_count++);
  }

  void closeCapture() {
    if (pattern_->unfinished_captures == 0) return fail(PatternFault::UnopenedCapture);
    const int innermost = 31 - __builtin_clz(pattern_->unfinished_captures);
    pattern_->unfinished_captures ^= 1U << innermost;
    add(StepKind::Close, innermost);
  }

  // After the '['. The first member may be a ']'.
  bool readBrackets(ByteSet& set) {
    const bool is_complement = accept('^');
    ptrdiff_t size = 0;
    const ptrdiff_t available = end_ - cursor_;
    while (size < available && (size == 0 || cursor_[size] != ']')) size += cursor_[size] == '%' ? 2 : 1;
    if (size >= available) {
      fail(PatternFault::MissingBracket);
      return false;
    }
    const uint8_t* close = cursor_ + size;
    while (cursor_ < close) {
      const uint8_t byte = *cursor_;
      const bool is_range = byte != '%' && cursor_[1] == '-' && cursor_ + 2 < close;
      byte == '%' ? set.addEscape(cursor_[1]) : set.addRange(byte, is_range ? cursor_[2] : byte);
      cursor_ += byte == '%' ? 2 : is_range ? 3 : 1;
    }
    cursor_ = close + 1;
    if (is_complement) set.invert();
    return true;
  }

  void addLiteral(uint8_t byte) {
    if (cursor_ == end_ || (*cursor_ != '*' && *cursor_ != '+' && *cursor_ != '-' && *cursor_ != '?')) {
      add(StepKind::Byte, byte);
      return;
    }
    ByteSet set;
    set.addRange(byte, byte);
    addQuantified(set);
  }

  void addQuantified(const ByteSet& set) {
    if (accept('*')) return addWithSet(StepKind::Greedy, set, 0);
    if (accept('+')) return addWithSet(StepKind::Greedy, set, 1);
    if (accept('-')) return addWithSet(StepKind::Lazy, set);
    addWithSet(accept('?') ? StepKind::Optional : StepKind::Single, set);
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

  const uint8_t* cursor_;
  const uint8_t* end_;
  Pattern* pattern_;
  Step* first_;
  Step* next_;
  uint8_t* tables_;
  size_t set_count_ = 0;
  bool is_malformed_ = false;
};

bool startsSet(char byte) {
  return byte == '%' || byte == '[' || byte == '.' || byte == '*' || byte == '+' || byte == '-' || byte == '?';
}

}  // namespace

bool isPlainText(std::string_view source) {
  for (const char byte : source) {
    if (startsSet(byte) || byte == '^' || byte == '$' || byte == '(') return false;
  }
  return true;
}

String* tryCompilePattern(Global* global, std::string_view source, bool may_anchor) {
  size_t most_sets = 0;
  for (const char byte : source) most_sets += startsSet(byte) ? 1 : 0;
  const size_t tables_offset = sizeof(Pattern) + (source.size() + 1) * sizeof(Step);
  const size_t size = tables_offset + (most_sets + kStepsPerTable - 1) / kStepsPerTable * kTableSize;
  String* program = size <= UINT32_MAX ? tryNewLongString(global, size + kMaxShortString) : nullptr;
  if (program == nullptr) return nullptr;
  auto* pattern = static_cast<Pattern*>(std::memset(program->data(), 0, program->length));
  pattern->is_plain = isPlainText(source);
  pattern->is_anchored = may_anchor && source.starts_with('^');
  source.remove_prefix(pattern->is_anchored ? 1 : 0);
  PatternCompiler(source, pattern, reinterpret_cast<uint8_t*>(pattern) + tables_offset).compile();
  return program;
}

}  // namespace limb::vm
