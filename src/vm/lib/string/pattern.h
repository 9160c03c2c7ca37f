// Lua patterns, compiled to a list of steps and cached by the pattern's string.
//
// A pattern has no alternatives, so its captures are known when it is compiled. A malformed part becomes a step that
// fails with Lua's message, so that it is reported only if a match gets that far, as in Lua.
#pragma once

#include <cstring>

#include "vm/lib/library.h"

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

enum class StepKind : uint8_t {
  Byte,       // `first`
  Single,     // one byte of the set
  Run,        // at least `first` bytes of the set, all there are; giving some back could not help
  Greedy,     // the same, giving them back one by one
  Lazy,       // as few as will do
  Maybe,      // one if there is one; giving it back could not help
  Optional,   // one, or else none
  Open,       // capture number `first`
  Close,      //
  Balance,    // from the byte `first` to its matching `second`
  Frontier,   // between a byte outside the set and one in it
  Repeat,     // the text of capture number `first`
  AtEnd,      //
  Accept,     //
  Malformed,  // the PatternFault `first`, about the number `second`
};

// How a repetition finds the end of its run, in Step::second.
enum RunScan : uint8_t { kScanByTable, kScanToEnd, kScanToNewline };

// Four steps share a table of 256 bytes. Each has a bit for its set, and a Greedy or Lazy step uses the next bit for
// the bytes that the rest of the pattern may start with.
struct Step {
  StepKind kind;
  uint8_t first;
  uint8_t second;
  uint8_t set_bit;
  uint32_t set_distance;  // in bytes, from the step to the table

  const uint8_t* table() const { return reinterpret_cast<const uint8_t*>(this) + set_distance; }
  bool hasInSet(uint8_t byte) const { return (table()[byte] & set_bit) != 0; }
  bool mayPrecede(uint8_t byte) const { return (table()[byte] & set_bit << 1) != 0; }
  bool accepts(uint8_t byte) const { return kind == StepKind::Byte ? byte == first : hasInSet(byte); }
  bool isCaptureMark() const { return kind == StepKind::Open || kind == StepKind::Close; }
  bool needsByte() const { return kind <= StepKind::Single || (kind <= StepKind::Greedy && first != 0); }

  // The first step from here on that looks at the subject.
  const Step* skipCaptureMarks() const {
    const Step* step = this;
    while (step->isCaptureMark()) ++step;
    return step;
  }
};

// Lives in the bytes of a Lua string, so that the collector owns it. The steps follow, and then the tables.
struct Pattern {
  uint32_t position_captures;  // a bit for each
  uint32_t unfinished_captures;
  uint8_t capture_count;
  bool is_anchored;
  bool is_plain;    // string.find looks for the text as it is
  bool is_one_set;  // a single Byte, Single or Run and nothing else, which needs no matcher
  uint32_t leader;  // the step that a match's first byte must suit, plus one; or 0

  static const Pattern* in(const String* program) { return reinterpret_cast<const Pattern*>(program->data()); }
  const Step* steps() const { return reinterpret_cast<const Step*>(this + 1); }
};

bool isPlainText(std::string_view source);
// Null when memory is short. In gmatch, which cannot be anchored, a leading '^' is an ordinary byte.
String* tryCompilePattern(Global* global, std::string_view source, bool may_anchor);

}  // namespace limb::vm
