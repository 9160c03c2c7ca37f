// Runs a compiled pattern on a subject. It never raises: a fault ends the search, and the caller reports it.
#pragma once

#include "vm/lib/string/pattern.h"

namespace limb::vm {

class Matcher {
 public:
  // With a frame, a stop of the state is raised. Without one, it is a fault.
  Matcher(lua_State* state, bool has_frame, const Pattern* pattern, const String* subject)
      : state_(state),
        pattern_(pattern),
        subject_(subject),
        end_(subject->data() + subject->length),
        has_frame_(has_frame) {}

  // Finds the first match from `from` on that does not end at `excluded_end`, and sets `start` and `stop`. False when
  // there is none, or after a fault.
  [[gnu::always_inline]] bool search(const char* from, const char* excluded_end = nullptr) {
    const bool is_simple = pattern_->is_one_set && (pattern_->leader != 0 || from != excluded_end);
    return is_simple ? searchOneSet(from) : searchSteps(from, excluded_end);
  }

  const char* start;
  const char* stop;
  std::string_view matched() const { return {start, stop}; }

  // Without captures, the whole match stands in as the first.
  int valueCount() const { return pattern_->capture_count == 0 ? 1 : pattern_->capture_count; }
  bool isPosition(int index) const { return (pattern_->position_captures >> index & 1) != 0; }
  bool isUnfinished(int index) const { return (pattern_->unfinished_captures >> index & 1) != 0; }
  int64_t position(int index) const { return captures_[index].start - subject_->data() + 1; }
  std::string_view text(int index) const {
    return pattern_->capture_count == 0 ? matched() : std::string_view(captures_[index].start, captures_[index].stop);
  }

  // False when memory is short, or after a fault.
  bool tryValue(int index, Value* value) {
    if (isUnfinished(index)) [[unlikely]]
      return fail(PatternFault::UnfinishedCapture) != nullptr;
    if (isPosition(index)) {
      *value = Value::ofInteger(position(index));
      return true;
    }
    const std::string_view bytes = text(index);
    const String* string =
        bytes.size() == subject_->length ? subject_ : tryMakeString(state_->global, bytes.data(), bytes.size());
    if (string != nullptr) *value = Value::ofObject(string);
    return string != nullptr;
  }

  const char* fail(PatternFault fault, int number = 0) {
    fault_ = fault;
    fault_number_ = static_cast<uint8_t>(number);
    return nullptr;
  }
  bool hasFault() const { return fault_ != PatternFault::None; }
  void raiseFault() const;  // if there is one

 private:
  struct Capture {
    const char* start;
    const char* stop;
  };

  const char* findByte(const char* at, int byte) const {
    const void* found = std::memchr(at, byte, end_ - at);
    return found != nullptr ? static_cast<const char*>(found) : end_;
  }

  const char* skipRun(const Step* step, const char* at) const {
    if (step->second != kScanByTable) return step->second == kScanToEnd ? end_ : findByte(at, '\n');
    const uint8_t* table = step->table();
    const uint8_t bit = step->set_bit;
    while (at != end_ && (table[static_cast<uint8_t>(*at)] & bit) != 0) ++at;
    return at;
  }

  // The first byte that the step accepts, or the end.
  const char* skipToByteOf(const Step* step, const char* at) const {
    if (step->kind == StepKind::Byte) return findByte(at, step->first);
    const uint8_t* table = step->table();
    const uint8_t bit = step->set_bit;
    while (at != end_ && (table[static_cast<uint8_t>(*at)] & bit) == 0) ++at;
    return at;
  }

  [[gnu::always_inline]] bool searchOneSet(const char* from) {
    const Step* step = pattern_->steps();
    if (pattern_->leader != 0) {
      if (!pattern_->is_anchored) from = skipToByteOf(step, from);
      if (from == end_ || !step->accepts(*from)) return false;
    }
    start = from;
    stop = step->kind == StepKind::Run ? skipRun(step, from) : from + 1;
    return true;
  }

  bool searchSteps(const char* from, const char* excluded_end);
  const char* match(const Step* step, const char* at, int depth);
  const char* matchGreedy(const Step* step, const char* at, int depth);
  const char* matchLazy(const Step* step, const char* at, int depth);
  const char* matchBalance(const Step* step, const char* at) const;
  const char* matchRepeat(int index, const char* at) const;
  bool isAtFrontier(const Step* step, const char* at) const;
  bool mayGoOn();

  lua_State* state_;
  const Pattern* pattern_;
  const String* subject_;
  const char* end_;
  bool has_frame_;
  PatternFault fault_ = PatternFault::None;
  uint8_t fault_number_ = 0;
  Capture captures_[kMaxCaptures];
};

}  // namespace limb::vm
