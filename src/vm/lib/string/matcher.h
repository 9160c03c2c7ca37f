// Runs a pattern on a subject, from its program if the cache has one and else from its text. It never raises: a fault
// ends the search, and the caller reports it.
#pragma once

#include "vm/lib/string/pattern_cache.h"

namespace limb::vm {

// In gmatch, a leading '^' is an ordinary byte.
enum class Caret : uint8_t { Anchors, IsLiteral };

class Matcher {
 public:
  // With a frame, a stop of the state is raised. Without one, it is a fault.
  [[gnu::always_inline]] Matcher(lua_State* state, bool has_frame, const String* source, const String* subject,
                                 Caret caret = Caret::Anchors)
      : state_(state),
        source_(source),
        subject_(subject),
        end_(subject->data() + subject->length),
        has_frame_(has_frame),
        is_anchored_(caret == Caret::Anchors && source->data()[0] == '^'),
        may_compile_(caret == Caret::Anchors || source->data()[0] != '^') {
    lookUpProgram();
  }

  // Due again after anything that can collect or run Lua code, which may drop the program or change the locale.
  [[gnu::always_inline]] void lookUpProgram() { adopt(may_compile_ ? findProgram(state_->global, source_) : nullptr); }
  bool isCompiled() const { return pattern_ != nullptr; }
  bool isAnchored() const { return is_anchored_; }

  // Finds the first match from `from` on that does not end at `excluded_end`, and sets `start` and `stop`. False when
  // there is none, or after a fault.
  [[gnu::always_inline]] bool search(const char* from, const char* excluded_end = nullptr) {
    if (!isCompiled()) return searchText(from, excluded_end);
    const bool is_simple = pattern_->is_one_set && (pattern_->leader != 0 || from != excluded_end);
    return is_simple ? searchOneSet(from) : searchSteps(from, excluded_end);
  }

  const char* start;
  const char* stop;
  std::string_view matched() const { return {start, stop}; }

  // Without a program, it is 0 until there is a match.
  int captureCount() const { return static_cast<int>(kinds_.count); }
  // Without captures, the whole match stands in as the first.
  int valueCount() const { return kinds_.count == 0 ? 1 : captureCount(); }
  bool isPosition(int index) const { return (kinds_.positions >> index & 1) != 0; }
  bool isUnfinished(int index) const { return (kinds_.unfinished >> index & 1) != 0; }
  int64_t position(int index) const { return captures_[index].start - subject_->data() + 1; }
  std::string_view text(int index) const {
    return kinds_.count == 0 ? matched() : std::string_view(captures_[index].start, captures_[index].stop);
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

  void adopt(const Pattern* pattern) {
    pattern_ = pattern;
    kinds_ = pattern != nullptr ? pattern->captures : CaptureKinds{};
  }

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
    if (!step->hasSet()) return findByte(at, step->first);
    const uint8_t* table = step->table();
    const uint8_t bit = step->set_bit;
    while (at != end_ && (table[static_cast<uint8_t>(*at)] & bit) == 0) ++at;
    return at;
  }

  [[gnu::always_inline]] bool searchOneSet(const char* from) {
    const Step* step = pattern_->steps();
    if (pattern_->leader != 0) {
      if (!is_anchored_) from = skipToByteOf(step, from);
      if (from == end_ || !step->accepts(*from)) return false;
    }
    start = from;
    stop = step->kind == StepKind::Run ? skipRun(step, from) : from + 1;
    return true;
  }

  bool searchSteps(const char* from, const char* excluded_end);
  bool searchText(const char* from, const char* excluded_end);
  bool tryCompile();

  // A Place is where the rest of the pattern starts: a Step or a PatternReader.
  template <typename Place>
  const char* match(Place place, const char* at, int depth);
  const char* matchGreedy(const Step* step, const Step* rest, const char* at, int depth);
  const char* matchGreedy(const Item* item, PatternReader rest, const char* at, int depth);
  const char* matchLazy(const Step* step, const Step* rest, const char* at, int depth);
  const char* matchLazy(const Item* item, PatternReader rest, const char* at, int depth);
  const char* matchBalance(uint8_t opening, uint8_t closing, const char* at) const;
  const char* matchRepeat(int index, const char* at) const;
  bool mayGoOn();

  bool has(const Step* step, char byte) const { return step->hasInSet(byte); }
  [[gnu::always_inline]] bool has(const Item* item, char byte) const { return item->set.has(byte, classes_); }
  const char* skipRun(const Item* item, const char* at) const;
  const char* skipToByteOf(const Item* item, const char* at) const;
  Item peekLeader(PatternReader reader) const;
  const uint8_t* sourceEnd() const { return bytesOf(source_->data() + source_->length); }

  lua_State* state_;
  const String* source_;
  const Pattern* pattern_;   // or null
  const uint16_t* classes_;  // during searchText
  const String* subject_;
  const char* end_;
  CaptureKinds kinds_;
  bool has_frame_;
  bool is_anchored_;
  bool may_compile_;
  PatternFault fault_ = PatternFault::None;
  uint8_t fault_number_ = 0;
  Capture captures_[kMaxCaptures];
};

}  // namespace limb::vm
