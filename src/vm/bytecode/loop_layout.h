// The registers of a `for` loop, counted from operand A of its instructions.
#pragma once

namespace limb::vm {

// for variable = index, limit, step
constexpr int kForIndex = 0;
constexpr int kForLimit = 1;  // in an integer loop, once it has started: the number of passes left after this one
constexpr int kForStep = 2;
constexpr int kForVariable = 3;  // the copy of the index that the body sees. Those before it are hidden

// for key, value, ... in iterator, subject, control, closing
constexpr int kForIterator = 0;
constexpr int kForSubject = 1;
constexpr int kForControl = 2;
constexpr int kForClosing = 3;
constexpr int kForKey = 4;  // the first variable. Those before it are hidden
constexpr int kForValue = 5;

// The iterator is called where the variables will be, on copies of itself, the subject and the control.
constexpr int kIteratorCallSize = 3;

}  // namespace limb::vm
