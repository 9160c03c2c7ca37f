// A Lua pattern, compiled to a list of steps. Each set becomes a table, and needless backtracking is dropped.
#pragma once

#include <cstring>

#include "vm/lib/library.h"
#include "vm/lib/string/pattern_syntax.h"

namespace limb::vm {

// How a repetition finds the end of its run, in Step::second.
enum RunScan : uint8_t { kScanByTable, kScanToEnd, kScanToNewline };

// Four steps share a table of 256 bytes. Each has a bit for its set, and a Greedy or Lazy step uses the next bit for
// the bytes that the rest of the pattern may start with.
struct Step : StepHead {
  uint8_t set_bit;
  uint32_t set_distance;  // in bytes, from the step to the table

  const uint8_t* table() const { return reinterpret_cast<const uint8_t*>(this) + set_distance; }
  bool hasInSet(uint8_t byte) const { return (table()[byte] & set_bit) != 0; }
  bool mayPrecede(uint8_t byte) const { return (table()[byte] & set_bit << 1) != 0; }
  bool accepts(uint8_t byte) const { return kind == StepKind::Byte ? byte == first : hasInSet(byte); }

  // The first step from here on that looks at the subject.
  const Step* skipCaptureMarks() const {
    const Step* step = this;
    while (step->isCaptureMark()) ++step;
    return step;
  }
};

// A pattern has no alternatives, so all of its matches have the same captures.
struct CaptureKinds {
  uint32_t positions;  // a bit for each
  uint32_t unfinished;
  uint32_t count;
};

// Lives in the bytes of a Lua string, so that the collector owns it. The steps follow, and then the tables.
struct Pattern {
  const uint16_t* classes;  // the locale's table that the sets were made from, or null if they have no class
  CaptureKinds captures;
  uint16_t leader;  // the step that a match's first byte must suit, plus one; or 0
  bool is_one_set;  // a single Byte, Single or Run and nothing else, which needs no matcher

  static const Pattern* in(const String* program) { return reinterpret_cast<const Pattern*>(program->data()); }
  const Step* steps() const { return reinterpret_cast<const Step*>(this + 1); }
};

// `text` is what follows any '^'. Null when memory is short, or when the program would be large.
String* tryCompilePattern(Global* global, std::string_view text);

}  // namespace limb::vm
