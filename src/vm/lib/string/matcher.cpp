// The backtracking matcher. Only a step with a choice recurses; a capture just overwrites what an earlier try left.
#include "vm/lib/string/matcher.h"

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
  const Step* leader = pattern_->leader != 0 && !pattern_->is_anchored ? steps + (pattern_->leader - 1) : nullptr;
  for (start = from;; ++start) {
    if (leader != nullptr && (start = skipToByteOf(leader, start)) == end_) return false;
    stop = match(steps, start, 1);
    if (stop != nullptr && stop != excluded_end) return true;
    if (pattern_->is_anchored || start == end_ || !mayGoOn()) return false;
  }
}

const char* Matcher::matchGreedy(const Step* step, const char* at, int depth) {
  for (const char* rest = skipRun(step, at); rest >= at + step->first; --rest) {
    if (!step->mayPrecede(*rest) && rest != end_) continue;
    if (const char* result = match(step + 1, rest, depth + 1); result != nullptr || !mayGoOn()) return result;
  }
  return nullptr;
}

const char* Matcher::matchLazy(const Step* step, const char* at, int depth) {
  const uint8_t* table = step->table();
  const uint8_t member = step->set_bit;
  const uint8_t member_or_follower = member * 3;
  for (;; ++at) {
    while (at != end_ && (table[static_cast<uint8_t>(*at)] & member_or_follower) == member) ++at;
    if (const char* result = match(step + 1, at, depth + 1); result != nullptr || !mayGoOn()) return result;
    if (at == end_ || !step->hasInSet(*at)) return nullptr;
  }
}

const char* Matcher::matchBalance(const Step* step, const char* at) const {
  if (at == end_ || static_cast<uint8_t>(*at) != step->first) return nullptr;
  for (size_t open = 1; ++at != end_;) {
    const auto byte = static_cast<uint8_t>(*at);
    if (byte != step->second) {
      open += byte == step->first ? 1 : 0;
    } else if (--open == 0) {
      return at + 1;
    }
  }
  return nullptr;
}

const char* Matcher::matchRepeat(int index, const char* at) const {
  if (isPosition(index) || !std::string_view(at, end_).starts_with(text(index))) return nullptr;
  return at + text(index).size();
}

// Both ends of the subject count as a zero byte.
bool Matcher::isAtFrontier(const Step* step, const char* at) const {
  return step->hasInSet(*at) && !step->hasInSet(at == subject_->data() ? '\0' : at[-1]);
}

// Gives the end of the match, or null. `depth` counts what Lua's matcher would have nested by now.
const char* Matcher::match(const Step* step, const char* at, int depth) {
  if (depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
  const auto is_at_member = [&] { return at != end_ && step->hasInSet(*at); };
  for (;; ++step) {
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
        if (step->first != 0 || is_at_member()) return matchGreedy(step, at, depth);
        break;
      case StepKind::Lazy:
        if (is_at_member()) return matchLazy(step, at, depth);
        break;
      case StepKind::Maybe: at += is_at_member() ? 1 : 0; break;
      case StepKind::Optional:
        if (!is_at_member()) break;
        if (const char* result = match(step + 1, at + 1, depth + 1); result != nullptr || !mayGoOn()) return result;
        break;
      case StepKind::Open:
        captures_[step->first].start = at;
        if (++depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
        break;
      case StepKind::Close:
        captures_[step->first].stop = at;
        if (++depth > kMaxPatternDepth) return fail(PatternFault::TooComplex);
        break;
      case StepKind::Balance:
        if ((at = matchBalance(step, at)) == nullptr) return nullptr;
        break;
      case StepKind::Frontier:
        if (!isAtFrontier(step, at)) return nullptr;
        break;
      case StepKind::Repeat:
        if ((at = matchRepeat(step->first, at)) == nullptr) return nullptr;
        break;
      case StepKind::AtEnd: return at == end_ ? at : nullptr;
      case StepKind::Accept: return at;
      case StepKind::Malformed: return fail(static_cast<PatternFault>(step->first), step->second);
      default: __builtin_unreachable();
    }
  }
}

}  // namespace limb::vm
