// The syntax of Lua patterns: reads one item at a time, for the pattern compiler and for a match straight from the
// text.
//
// A malformed part becomes an item that fails with Lua's message, so it is reported only if a match gets that far.
#pragma once

#include <array>
#include <cctype>
#include <cstdint>
#include <string_view>

namespace limb::vm {

constexpr int kMaxCaptures = 32;
// Lua refuses a match that has this many repetitions and captures under way, with "pattern too complex".
constexpr int kMaxPatternDepth = 200;

enum class PatternFault : uint8_t {
  None,
  EndsWithPercent,
  MissingBracket,
  MissingBalanceArguments,
  MissingFrontierSet,
  UnopenedCapture,
  TooManyCaptures,
  BadCaptureIndex,
  TooComplex,
  UnfinishedCapture,
  BadReplacement,
  Stopped,  // only without a frame; see limits.h
};

// Only the compiler makes a Run or a Maybe.
enum class StepKind : uint8_t {
  Byte,       // `first`
  Single,     // one byte of the set
  Run,        // at least `first` bytes of the set, all there are; giving some back could not help
  Greedy,     // the same, giving them back one by one
  Lazy,       // as few as will do
  Maybe,      // one if there is one; giving it back could not help
  Optional,   // one, or else none
  Open,       // capture number `first`, of a position if `second` is 1
  Close,      //
  Balance,    // from the byte `first` to its matching `second`
  Frontier,   // between a byte outside the set and one in it
  Repeat,     // the text of capture number `first`
  AtEnd,      //
  Accept,     //
  Malformed,  // the PatternFault `first`, about the number `second`
};

// What an item of the text and a compiled step have in common.
struct StepHead {
  StepKind kind;
  uint8_t first;
  uint8_t second;

  bool isCaptureMark() const { return kind == StepKind::Open || kind == StepKind::Close; }
  bool needsByte() const { return kind <= StepKind::Single || (kind <= StepKind::Greedy && first != 0); }
  bool hasSet() const { return (kind > StepKind::Byte && kind <= StepKind::Optional) || kind == StepKind::Frontier; }
};

// What the letter after a '%' stands for in the locale's table of classes, or 0. A capital is the complement.
inline constexpr auto kClassMasks = [] {
  constexpr std::pair<char, uint16_t> kClasses[] = {{'a', _ISalpha}, {'c', _IScntrl}, {'d', _ISdigit}, {'g', _ISgraph},
                                                    {'l', _ISlower}, {'p', _ISpunct}, {'s', _ISspace}, {'u', _ISupper},
                                                    {'w', _ISalnum}, {'x', _ISxdigit}};
  std::array<uint16_t, 256> masks{};
  for (const auto& [letter, mask] : kClasses) masks[letter] = masks[letter - 'a' + 'A'] = mask;
  return masks;
}();

// A set as the pattern spells it: the inside of brackets, or one byte or escape. A '.' is the complement of nothing.
struct SetText {
  const uint8_t* begin;
  const uint8_t* end;
  bool is_complement;

  // Passes each member to `range` (lowest and highest byte) or `byte_class` (mask, and whether it is the complement),
  // until one gives true.
  template <typename Range, typename Class>
  [[gnu::always_inline]] bool anyMember(Range range, Class byte_class) const {
    for (const uint8_t* member = begin; member < end;) {
      const uint8_t byte = member[0];
      const uint8_t next = member[1];
      if (byte != '%') {
        const bool is_range = next == '-' && member + 2 < end;
        if (range(byte, is_range ? member[2] : byte)) return true;
        member += is_range ? 3 : 1;
        continue;
      }
      if (kClassMasks[next] != 0 ? byte_class(kClassMasks[next], next < 'a') : escapedRange(next, range)) return true;
      member += 2;
    }
    return false;
  }

  [[gnu::always_inline]] bool has(uint8_t byte, const uint16_t* classes) const {
    const auto is_in_range = [=](uint8_t low, uint8_t high) { return byte >= low && byte <= high; };
    const auto is_in_class = [=](uint16_t mask, bool is_negated) {
      return ((classes[byte] & mask) == 0) == is_negated;
    };
    return anyMember(is_in_range, is_in_class) != is_complement;
  }

 private:
  template <typename Range>
  static bool escapedRange(uint8_t letter, Range range) {
    return letter == 'z' ? range(0, 0) : letter == 'Z' ? range(1, UINT8_MAX) : range(letter, letter);
  }
};

struct Item : StepHead {
  SetText set;
};

// string.find takes a pattern with none of these as plain text.
constexpr char kSpecialBytes[] = "*+-?($%.[^";

// The role of a byte at the start of an item, and after a set.
enum PatternByte : uint8_t { kMayStartOther = 1, kQuantifies = 2, kIsSpecial = 4 };
inline constexpr auto kPatternBytes = [] {
  std::array<uint8_t, 256> roles{kMayStartOther};  // the final zero
  for (const char byte : std::string_view("()$%.[")) roles[byte] |= kMayStartOther;
  for (const char byte : std::string_view("*+-?")) roles[byte] |= kQuantifies;
  for (const char byte : std::string_view(kSpecialBytes)) roles[byte] |= kIsSpecial;
  return roles;
}();

// A place in a pattern's text, which ends in a zero. It fits two registers, as backtracking copies it all the time.
struct PatternReader {
  const uint8_t* cursor;
  uint32_t unfinished_captures = 0;  // a bit for each
  uint32_t capture_count = 0;

  // Whether the next item is the byte at the cursor, once.
  bool isAtPlainByte() const {
    return (kPatternBytes[cursor[0]] & kMayStartOther) == 0 && (kPatternBytes[cursor[1]] & kQuantifies) == 0;
  }

  // Nothing follows an Accept or a Malformed.
  [[gnu::always_inline]] Item read(const uint8_t* end) {
    const uint8_t* start = cursor++;
    switch (*start) {
      case '\0': return start == end ? make(StepKind::Accept) : readLiteral(start);
      case '$': return cursor == end ? make(StepKind::AtEnd) : readLiteral(start);
      case '(': return openCapture();
      case ')': return closeCapture();
      case '%': return readEscape(start, end);
      case '.': return readQuantifier({start, start, true});
      case '[': {
        SetText set;
        return readBrackets(end, &set) ? readQuantifier(set) : fail(PatternFault::MissingBracket);
      }
      default: return readLiteral(start);
    }
  }

 private:
  static Item make(StepKind kind, uint32_t first = 0, uint32_t second = 0, SetText set = {}) {
    return {{kind, static_cast<uint8_t>(first), static_cast<uint8_t>(second)}, set};
  }
  static Item fail(PatternFault fault, uint32_t number = 0) {
    return make(StepKind::Malformed, static_cast<uint32_t>(fault), number);
  }

  bool accept(uint8_t byte) { return *cursor == byte && (++cursor, true); }

  [[gnu::always_inline]] Item readQuantifier(SetText set) {
    if ((kPatternBytes[*cursor] & kQuantifies) == 0) return make(StepKind::Single, 0, 0, set);
    const uint8_t quantifier = *cursor++;
    if (quantifier == '-') return make(StepKind::Lazy, 0, 0, set);
    if (quantifier == '?') return make(StepKind::Optional, 0, 0, set);
    return make(StepKind::Greedy, quantifier == '+' ? 1 : 0, 0, set);
  }

  // The cursor is after the byte, which `start` spells with or without an escape.
  [[gnu::always_inline]] Item readLiteral(const uint8_t* start) {
    if ((kPatternBytes[*cursor] & kQuantifies) == 0) return make(StepKind::Byte, cursor[-1]);
    return readQuantifier({start, cursor, false});
  }

  [[gnu::always_inline]] Item readEscape(const uint8_t* start, const uint8_t* end) {
    if (cursor == end) return fail(PatternFault::EndsWithPercent);
    const uint8_t letter = *cursor++;
    if (kClassMasks[letter] != 0 || letter == 'z' || letter == 'Z') return readQuantifier({start, cursor, false});
    if (letter >= '0' && letter <= '9') return readRepeat(letter - '0');
    if (letter == 'b') return readBalance(end);
    if (letter != 'f') return readLiteral(start);
    if (!accept('[')) return fail(PatternFault::MissingFrontierSet);
    SetText set;
    return readBrackets(end, &set) ? make(StepKind::Frontier, 0, 0, set) : fail(PatternFault::MissingBracket);
  }

  [[gnu::always_inline]] Item readBalance(const uint8_t* end) {
    if (end - cursor < 2) return fail(PatternFault::MissingBalanceArguments);
    cursor += 2;
    return make(StepKind::Balance, cursor[-2], cursor[-1]);
  }

  [[gnu::always_inline]] Item readRepeat(uint32_t number) const {
    const bool is_finished = number != 0 && number <= capture_count && (unfinished_captures >> (number - 1) & 1) == 0;
    return is_finished ? make(StepKind::Repeat, number - 1) : fail(PatternFault::BadCaptureIndex, number);
  }

  [[gnu::always_inline]] Item openCapture() {
    if (capture_count == kMaxCaptures) return fail(PatternFault::TooManyCaptures);
    const bool is_position = accept(')');
    if (!is_position) unfinished_captures |= 1U << capture_count;
    return make(StepKind::Open, capture_count++, is_position ? 1 : 0);
  }

  [[gnu::always_inline]] Item closeCapture() {
    if (unfinished_captures == 0) return fail(PatternFault::UnopenedCapture);
    const int innermost = 31 - __builtin_clz(unfinished_captures);
    unfinished_captures ^= 1U << innermost;
    return make(StepKind::Close, innermost);
  }

  // After the '['. The first member may be a ']'.
  [[gnu::always_inline]] bool readBrackets(const uint8_t* end, SetText* set) {
    set->is_complement = accept('^');
    set->begin = cursor;
    while (cursor < end && (*cursor != ']' || cursor == set->begin)) cursor += *cursor == '%' ? 2 : 1;
    set->end = cursor;
    return cursor < end && (++cursor, true);
  }
};

inline const uint8_t* bytesOf(const char* text) { return reinterpret_cast<const uint8_t*>(text); }

}  // namespace limb::vm
