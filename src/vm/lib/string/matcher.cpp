// The backtracking matcher. Only a step with a choice recurses; a capture just overwrites what an earlier try left.
#include "vm/lib/string/matcher.h"

#include <type_traits>

namespace limb::vm {
namespace {

// By PatternFault.
constexpr const char* kFaultMessages[] = {
    nullptr,
    "malformed pattern (ends with '%%')",
    "malformed pattern (missing ']')",
    "malformed pattern (missing arguments to '%%b')",
    "missing '[' after '%%f' in pattern",
    "invalid pattern capture",
    "too many captures",
    "invalid capture index %%%d",
    "pattern too complex",
    "unfinished capture",
    "invalid use of '%%' in replacement string",
};

// Up to this depth, a try that fails at its first byte cannot be too complex, even if it passes every capture mark.
constexpr int kDeepestSkippedTry = kMaxPatternDepth - 2 * kMaxCaptures - 1;

}  // namespace

void Matcher::raiseFault() const {
  if (hasFault()) luaL_error(state_, kFaultMessages[static_cast<int>(fault_)], fault_number_);
}

// Asked after each failed try.
inline bool Matcher::mayGoOn() {
  if (isStopped(state_->global) && !hasFault()) [[unlikely]] {
    has_frame_ ? raiseIfStopped(state_) : static_cast<void>(fail(PatternFault::Stopped));
  }
  return !hasFault();
}

bool Matcher::searchSteps(const char* from, const char* excluded_end) {
  const Step* steps = pattern_->steps();
  const Step* leader = pattern_->leader != 0 && !is_anchored_ ? steps + (pattern_->leader - 1) : nullptr;
  for (start = from;; ++start) {
    if (leader != nullptr && (start = skipToByteOf(leader, start)) == end_) return false;
    stop = match(steps, start, 1);
    if (stop != nullptr && stop != excluded_end) return true;
    if (is_anchored_ || start == end_ || !mayGoOn()) return false;
  }
}

bool Matcher::tryCompile() {
  if (may_compile_) adopt(tryAddProgram(state_->global, source_));
  may_compile_ = isCompiled();
  return isCompiled();
}

bool Matcher::searchText(const char* from, const char* excluded_end) {
  classes_ = *__ctype_b_loc();
  const PatternReader first{bytesOf(source_->data()) + (is_anchored_ ? 1 : 0)};
  Item leader = is_anchored_ ? Item{{StepKind::Accept}} : peekLeader(first);
  if (leader.kind == StepKind::Balance) leader.kind = StepKind::Byte;
  int64_t& credit = state_->global->library.pattern_credit;
  for (credit += kCreditPerSearch;; from = start + 1) {
    if (credit >= kCreditToCompile && may_compile_ && tryCompile()) [[unlikely]]
      return searchSteps(from, excluded_end);
    start = leader.needsByte() ? skipToByteOf(&leader, from) : from;
    stop = match(first, start, 1);
    credit += (stop != nullptr ? stop : start) - from + 1;
    if (stop != nullptr && stop != excluded_end) return true;
    if (is_anchored_ || start == end_ || !mayGoOn()) return false;
  }
}

// The first item from there on that looks at the subject.
inline Item Matcher::peekLeader(PatternReader reader) const {
  for (;;) {
    if (const Item item = reader.read(sourceEnd()); !item.isCaptureMark()) return item;
  }
}

[[gnu::always_inline]] inline const char* Matcher::skipRun(const Item* item, const char* at) const {
  if (item->set.begin == item->set.end) return end_;
  while (at != end_ && has(item, *at)) ++at;
  return at;
}

inline const char* Matcher::skipToByteOf(const Item* item, const char* at) const {
  if (item->kind == StepKind::Byte) return findByte(at, item->first);
  while (at != end_ && !has(item, *at)) ++at;
  return at;
}

const char* Matcher::matchGreedy(const Step* step, const Step* rest, const char* at, int depth) {
  for (const char* end = skipRun(step, at); end >= at + step->first; --end) {
    if (!step->mayPrecede(*end) && end != end_) continue;
    if (const char* result = match(rest, end, depth + 1); result != nullptr || !mayGoOn()) return result;
  }
  return nullptr;
}

// The first byte is known to be in the set.
[[gnu::always_inline]] inline const char* Matcher::matchGreedy(const Item* item, PatternReader rest, const char* at,
                                                               int depth) {
  const char* shortest = at + item->first;
  for (const char* end = skipRun(item, at + 1); end >= shortest; --end) {
    if (const char* result = match(rest, end, depth + 1); result != nullptr || !mayGoOn()) return result;
    ++state_->global->library.pattern_credit;
  }
  return nullptr;
}

const char* Matcher::matchLazy(const Step* step, const Step* rest, const char* at, int depth) {
  const uint8_t* table = step->table();
  const uint8_t member = step->set_bit;
  const uint8_t member_or_follower = member * 3;
  for (;; ++at) {
    while (at != end_ && (table[static_cast<uint8_t>(*at)] & member_or_follower) == member) ++at;
    if (const char* result = match(rest, at, depth + 1); result != nullptr || !mayGoOn()) return result;
    if (at == end_ || !step->hasInSet(*at)) return nullptr;
  }
}

const char* Matcher::matchLazy(const Item* item, PatternReader rest, const char* at, int depth) {
  const Item follower = peekLeader(rest);
  const bool skips_tries = follower.kind == StepKind::Byte && depth <= kDeepestSkippedTry;
  for (;; ++at) {
    while (skips_tries && at != end_ && static_cast<uint8_t>(*at) != follower.first && has(item, *at)) ++at;
    if (const char* result = match(rest, at, depth + 1); result != nullptr || !mayGoOn()) return result;
    ++state_->global->library.pattern_credit;
    if (at == end_ || !has(item, *at)) return nullptr;
  }
}

const char* Matcher::matchBalance(uint8_t opening, uint8_t closing, const char* at) const {
  if (at == end_ || static_cast<uint8_t>(*at) != opening) return nullptr;
  for (size_t open = 1; ++at != end_;) {
    const auto byte = static_cast<uint8_t>(*at);
    if (byte != closing) {
      open += byte == opening ? 1 : 0;
    } else if (--open == 0) {
      return at + 1;
    }
  }
  return nullptr;
}

const char* Matcher::matchRepeat(int index, const char* at) const {
  if (isPosition(index)) return nullptr;
  const std::string_view captured(captures_[index].start, captures_[index].stop);
  return std::string_view(at, end_).starts_with(captured) ? at + captured.size() : nullptr;
}

// Gives the end of the match, or null. `depth` counts what Lua's matcher would have nested by now.
template <typename Place>
const char* Matcher::match(Place place, const char* at, int depth) {
  constexpr bool kIsText = std::is_same_v<Place, PatternReader>;
  if (depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
  for ([[maybe_unused]] Item item;;) {
    const std::conditional_t<kIsText, Item, Step>* step = nullptr;
    if constexpr (kIsText) {
      for (; place.isAtPlainByte(); ++place.cursor, ++at) {
        if (static_cast<uint8_t>(*at) != *place.cursor) return nullptr;  // which the subject's final zero is not
      }
      step = &(item = place.read(sourceEnd()));
    } else {
      step = place++;
    }
    const auto is_at_member = [&]() __attribute__((always_inline)) { return at != end_ && has(step, *at); };
    switch (step->kind) {
      case StepKind::Byte:
        if (at == end_ || static_cast<uint8_t>(*at++) != step->first) return nullptr;
        break;
      case StepKind::Single:
        if (!is_at_member()) return nullptr;
        ++at;
        break;
      case StepKind::Run: {
        const char* least = at + step->first;
        if ((at = skipRun(step, at)) < least) return nullptr;
        break;
      }
      case StepKind::Greedy:
        if (is_at_member()) return matchGreedy(step, place, at, depth);
        if (step->first != 0) return nullptr;
        break;
      case StepKind::Lazy:
        if (!is_at_member()) break;
        if constexpr (kIsText) {
          const Item copy = item;  // so that `item` can stay in registers
          return matchLazy(&copy, place, at, depth);
        } else {
          return matchLazy(step, place, at, depth);
        }
      case StepKind::Maybe: at += is_at_member() ? 1 : 0; break;
      case StepKind::Optional:
        if (!is_at_member()) break;
        if (const char* result = match(place, at + 1, depth + 1); result != nullptr || !mayGoOn()) return result;
        break;
      case StepKind::Open:
        captures_[step->first].start = at;
        if constexpr (kIsText) kinds_.positions |= uint32_t{step->second} << step->first;
        if (++depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
        break;
      case StepKind::Close:
        captures_[step->first].stop = at;
        if (++depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
        break;
      case StepKind::Balance:
        if ((at = matchBalance(step->first, step->second, at)) == nullptr) return nullptr;
        break;
      case StepKind::Frontier:  // both ends of the subject count as a zero byte
        if (!has(step, *at) || has(step, at == subject_->data() ? '\0' : at[-1])) return nullptr;
        break;
      case StepKind::Repeat:
        if ((at = matchRepeat(step->first, at)) == nullptr) return nullptr;
        break;
      case StepKind::AtEnd:
        if (at != end_) return nullptr;
        [[fallthrough]];
      case StepKind::Accept:
        if constexpr (kIsText) kinds_ = {kinds_.positions, place.unfinished_captures, place.capture_count};
        return at;
      case StepKind::Malformed: return fail(static_cast<PatternFault>(step->first), step->second);
      default: __builtin_unreachable();
    }
  }
}

}  // namespace limb::vm
