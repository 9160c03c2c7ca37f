// The registers of a `for` loop, counted from operand A of its instructions.
//
// In Lua 5.4 a loop's first variable is a copy of a hidden register. Lua 5.5 makes it read-only, and its *compact*
// loops do without that register. Their preparing instructions move the others into place.
#pragma once

#include "vm/object/language.h"

namespace limb::vm {

// for variable = start, limit, step, as they are given to FORPREP
constexpr int kForStart = 0;
constexpr int kForGivenLimit = 1;
constexpr int kForGivenStep = 2;
constexpr int kNumericLoopState = 3;  // how many registers FORLOOP reads
// Once it has started. An integer loop's limit is then the number of passes left after this one.
constexpr int kForLimit = kLanguage.has_compact_loops ? 0 : 1;
constexpr int kForStep = kLanguage.has_compact_loops ? 1 : 2;
constexpr int kForIndex = kLanguage.has_compact_loops ? 2 : 0;
constexpr int kForVariable = kLanguage.has_compact_loops ? 2 : 3;  // what the body sees. Those before it are hidden
constexpr bool kCopiesIndex = kForVariable != kForIndex;

// for key, value, ... in iterator, subject, control, closing, as they are given to TFORPREP
constexpr int kForIterator = 0;
constexpr int kForSubject = 1;
constexpr int kForGivenControl = 2;
constexpr int kForGivenClosing = 3;
constexpr int kGenericLoopState = 4;
// Once it has started.
constexpr int kForControl = kLanguage.has_compact_loops ? 3 : 2;
constexpr int kForClosing = kLanguage.has_compact_loops ? 2 : 3;
constexpr int kForFirstVariable = kLanguage.has_compact_loops ? 3 : 4;

// The iterator is called above all four, on copies of itself, the subject and the control, and leaves its results
// there. In a compact loop TFORLOOP then moves them down by one. Lua calls it one register lower, over the control, but
// then TFORCALL could not start again after an exit. So such a frame has one register more than its chunk says.
constexpr int kIteratorCallSize = 3;
constexpr int kIteratorCall[kIteratorCallSize] = {kForIterator, kForSubject, kForControl};
constexpr int kForKey = 4;
constexpr int kForValue = 5;

// How many results TFORLOOP moves to the control and on, in a loop with so many variables.
constexpr int movedResults(int variable_count) { return kLanguage.has_compact_loops ? variable_count : 1; }

}  // namespace limb::vm
