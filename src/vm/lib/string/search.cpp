// string.find, match, gmatch and gsub.
#include "vm/exec/operations.h"
#include "vm/gc/collector.h"
#include "vm/lib/output.h"
#include "vm/lib/string/matcher.h"
#include "vm/lib/string/plain_search.h"
#include "vm/lib/string/string_library.h"
#include "vm/table/construction.h"

namespace limb::vm {
namespace {

bool hasTwoStrings(const Value* arguments, int count) {
  return count >= 2 && arguments[0].isString() && arguments[1].isString();
}

// `results` may overlap the arguments, so nothing is written until all of the values exist.
[[gnu::always_inline]] inline int giveValues(Matcher& matcher, int count, Value* results) {
  if (count == 1) return matcher.tryValue(0, results) ? 1 : kDeclined;
  Value values[kMaxFastResults];
  for (int index = 0; index < count; ++index) {
    if (!matcher.tryValue(index, values + index)) return kDeclined;
  }
  moveValues(results, values, count);
  return count;
}

void pushValue(lua_State* state, Matcher& matcher, int index) {
  allocateOrRaise(state, [&] { return matcher.tryValue(index, state->top) || matcher.hasFault(); });
  matcher.raiseFault();
  ++state->top;
}

int pushValues(lua_State* state, Matcher& matcher, int count) {
  if (count > kMaxFastResults) luaL_checkstack(state, count, "too many captures");
  for (int index = 0; index < count; ++index) pushValue(state, matcher, index);
  return count;
}

int giveRange(Value* results, const String* subject, const char* start, const char* stop) {
  results[0] = Value::ofInteger(start - subject->data() + 1);
  results[1] = Value::ofInteger(stop - subject->data());
  return 2;
}

int findText(const String* subject, size_t offset, const String* text, Value* results) {
  const char* from = subject->data() + offset;
  const size_t length = subject->length - offset;
  const char* found = text->length == 1 ? static_cast<const char*>(std::memchr(from, text->data()[0], length))
                                        : findBytes(from, from + length, text->view());
  return found != nullptr ? giveRange(results, subject, found, found + text->length) : give(results, Value::nil());
}

[[gnu::always_inline]] inline bool hasSpecialByte(const String* source) {
  constexpr size_t kTestedOneByOne = 24;
  const char* end = source->data() + source->length;
  for (const char* at = source->data(); at != end; ++at) {
    if ((kPatternBytes[static_cast<uint8_t>(*at)] & kIsSpecial) != 0) return true;
    if (static_cast<size_t>(end - at) > kTestedOneByOne) at += std::strcspn(at + 1, kSpecialBytes);
  }
  return false;
}

[[gnu::always_inline]] inline bool isPlainSearch(const Value* arguments, int count) {
  return (count > 3 && !arguments[3].isFalsy()) || !hasSpecialByte(arguments[1].string);
}

template <bool kIsFind>
int fastSearch(lua_State* state, const Value* arguments, int count, Value* results) {
  int64_t position = 1;
  if (!hasTwoStrings(arguments, count) || !asOptionalInteger(arguments, count, 2, &position)) return kDeclined;
  const String* subject = arguments[0].string;
  String* source = arguments[1].string;
  const size_t offset = startOffset(position, subject->length);
  if (offset > subject->length) return give(results, Value::nil());
  if (kIsFind && isPlainSearch(arguments, count)) return findText(subject, offset, source, results);

  constexpr int kMostCaptures = kMaxFastResults - (kIsFind ? 2 : 0);
  Matcher matcher(state, false, source, subject);
  if (matcher.captureCount() > kMostCaptures) return kDeclined;
  if (!matcher.search(subject->data() + offset)) return matcher.hasFault() ? kDeclined : give(results, Value::nil());
  const int capture_count = matcher.captureCount();
  if (capture_count > kMostCaptures) return kDeclined;
  if (!kIsFind) return giveValues(matcher, matcher.valueCount(), results);
  if (capture_count != 0 && giveValues(matcher, capture_count, results + 2) == kDeclined) return kDeclined;
  return giveRange(results, subject, matcher.start, matcher.stop) + capture_count;
}

template <bool kIsFind>
int search(lua_State* state) {
  const String* subject = checkString(state, 1);
  String* source = checkString(state, 2);
  const size_t offset = startOffset(luaL_optinteger(state, 3, 1), subject->length);
  if (offset > subject->length) return luaL_pushfail(state), 1;
  if (kIsFind && isPlainSearch(state->base, lua_gettop(state))) {
    const int count = findText(subject, offset, source, state->top);
    state->top += count;
    return count;
  }
  Matcher matcher(state, true, source, subject);
  if (!matcher.search(subject->data() + offset)) {
    matcher.raiseFault();
    return luaL_pushfail(state), 1;
  }
  if (kIsFind) state->top += giveRange(state->top, subject, matcher.start, matcher.stop);
  const int count = pushValues(state, matcher, kIsFind ? matcher.captureCount() : matcher.valueCount());
  safepoint(state);
  return count + (kIsFind ? 2 : 0);
}

// The upvalues of gmatch's iterator.
struct Iteration {
  Value subject;
  Value source;
  Value offset;
  Value has_matched;  // and the match ended at `offset`, so the next may not

  static Iteration& of(const Value& function) { return *reinterpret_cast<Iteration*>(function.c_closure->upvalues()); }

  bool search(Matcher& matcher) const {
    const char* from = subject.string->data() + offset.bits;
    return offset.bits <= subject.string->length && matcher.search(from, has_matched.isFalsy() ? nullptr : from);
  }
  void advance(const Matcher& matcher) {
    offset.bits = matcher.stop - subject.string->data();
    has_matched.tag = Tag::True;
  }
};

int fastIterate(lua_State* state, const Value* arguments, int, Value* results) {
  Iteration& iteration = Iteration::of(arguments[-1]);
  Matcher matcher(state, false, iteration.source.string, iteration.subject.string, Caret::IsLiteral);
  if (matcher.valueCount() > kMaxFastResults) return kDeclined;
  if (!iteration.search(matcher)) return matcher.hasFault() ? kDeclined : 0;
  if (matcher.valueCount() > kMaxFastResults) return kDeclined;
  const int count = giveValues(matcher, matcher.valueCount(), results);
  if (count != kDeclined) iteration.advance(matcher);
  return count;
}

int iterate(lua_State* state) {
  Iteration& iteration = Iteration::of(state->base[-1]);
  Matcher matcher(state, true, iteration.source.string, iteration.subject.string, Caret::IsLiteral);
  if (!iteration.search(matcher)) {
    matcher.raiseFault();
    return 0;
  }
  iteration.advance(matcher);
  const int count = pushValues(state, matcher, matcher.valueCount());
  safepoint(state);
  return count;
}

constexpr Builtin kIterator{"string.gmatch.iterator", iterate, fastIterate, FastEffects::OwnState};

int fastMakeIterator(lua_State* state, const Value* arguments, int count, Value* results) {
  int64_t position = 1;
  if (!hasTwoStrings(arguments, count) || !asOptionalInteger(arguments, count, 2, &position)) return kDeclined;
  if (!canTakeCell(state->global, sizeof(CClosure) + sizeof(Iteration))) return kDeclined;
  auto* closure = static_cast<CClosure*>(takeCell(state->global, sizeof(CClosure) + sizeof(Iteration)));
  *closure = {{Tag::CClosure, 0}, sizeof(Iteration) / sizeof(Value), &kIterator, iterate};
  const Value function = Value::ofObject(closure);
  const Value offset(Tag::Integer, startOffset(position, arguments[0].string->length));
  Iteration::of(function) = {arguments[0], arguments[1], offset, Value::ofBoolean(false)};
  return give(results, function);
}

// Adds a replacement string, with its references to captures filled in. False after a fault.
bool addExpansion(Output& output, Matcher& matcher, std::string_view replacement) {
  for (;;) {
    size_t plain = 0;
    while (plain < replacement.size() && replacement[plain] != '%') ++plain;
    output.add({replacement.data(), plain});
    if (plain == replacement.size()) return true;
    const char byte = replacement.data()[plain + 1];  // the string's final zero at the latest
    const int index = byte - '1';
    if (byte == '%') {
      output.add('%');
    } else if (byte == '0') {
      output.add(matcher.matched());
    } else if (byte < '0' || byte > '9') {
      matcher.fail(PatternFault::BadReplacement);
    } else if (index >= matcher.valueCount()) {
      matcher.fail(PatternFault::BadCaptureIndex, index + 1);
    } else if (matcher.isUnfinished(index)) {
      matcher.fail(PatternFault::UnfinishedCapture);
    } else if (matcher.isPosition(index)) {
      output.addStringOrNumber(Value::ofInteger(matcher.position(index)));
    } else {
      output.add(matcher.text(index));
    }
    if (matcher.hasFault()) return false;
    replacement.remove_prefix(plain + 2);
  }
}

// One gsub. The subject's text is copied only when something replaces a match, so with no change nothing is.
struct Substitution {
  Output& output;
  Matcher& matcher;
  const String* subject;
  const char* copied = subject->data();
  int64_t count = 0;
  bool has_changed = false;

  // Readies the output for the replacement of the current match.
  void dropMatch() {
    output.add({copied, matcher.start});
    copied = matcher.stop;
    has_changed = true;
  }

  bool replaceByText(const String* replacement) {
    dropMatch();
    return addExpansion(output, matcher, replacement->view());
  }

  // `replace` gives false to give up, and so does this, as after a fault.
  template <typename Replace>
  bool run(int64_t limit, Replace replace) {
    if (matcher.isAnchored() && limit > 1) limit = 1;
    const char* from = subject->data();
    for (; count < limit && matcher.search(from, count == 0 ? nullptr : from); ++count) {
      if (!replace()) return false;
      from = matcher.stop;
    }
    if (has_changed) output.add({copied, subject->data() + subject->length});
    return !matcher.hasFault();
  }
};

bool isReplacementText(const Value& value) { return value.isString() || value.isNumber(); }

int fastSubstitute(lua_State* state, const Value* arguments, int count, Value* results) {
  int64_t limit = INT64_MAX;
  if (count < 3 || !hasTwoStrings(arguments, count) || !asOptionalInteger(arguments, count, 3, &limit))
    return kDeclined;
  const Value& replacement = arguments[2];
  if (!replacement.isString() && !replacement.isTable() && !replacement.isFunction()) return kDeclined;
  const String* subject = arguments[0].string;
  Matcher matcher(state, false, arguments[1].string, subject);
  // A function is needed only if there is a match, and only a program is quick enough to look for that twice.
  if (replacement.isFunction() && !matcher.isCompiled()) return kDeclined;
  Output output(state->global);
  Substitution substitution{output, matcher, subject};
  const bool is_done = substitution.run(limit, [&] {
    if (isStopped(state->global) || output.hasFailed()) return false;
    if (replacement.isString()) return substitution.replaceByText(replacement.string);
    Value key = Value::nil();
    if (!replacement.isTable() || !matcher.tryValue(0, &key)) return false;
    const Value value = rawGet(replacement.table, key);
    if (value.isNil() && metatableOf(replacement.table) != nullptr) return false;
    if (!isReplacementText(value)) return value.isFalsy();
    substitution.dropMatch();
    output.addStringOrNumber(value);
    return true;
  });
  if (!is_done) return output.abandon();
  if (giveObject(results, substitution.has_changed ? output.tryFinish() : subject) == kDeclined) return kDeclined;
  results[1] = Value::ofInteger(substitution.count);
  return 2;
}

// The slots of the full gsub, from 0. The output's is after them.
enum SubstitutionSlot : uint8_t { kReplacementSlot = 2, kValueSlot = 3, kSubstitutionSlots };

bool replaceByLookUp(lua_State* state, Substitution& substitution) {
  Matcher& matcher = substitution.matcher;
  if (state->base[kReplacementSlot].isTable()) {
    pushValue(state, matcher, 0);
    lua_gettable(state, kReplacementSlot + 1);
  } else {
    push(state, state->base[kReplacementSlot]);
    const int count = pushValues(state, matcher, matcher.valueCount());
    call(state, state->top - count - 1, 1);
  }
  const Value value = state->base[kValueSlot] = *--state->top;
  if (isReplacementText(value)) {
    substitution.dropMatch();
    substitution.output.addStringOrNumber(value);
  } else if (!value.isFalsy()) {
    luaL_error(state, "invalid replacement value (a %s)", luaL_typename(state, kValueSlot + 1));
  }
  safepoint(state);
  return true;
}

int substitute(lua_State* state) {
  const String* subject = checkString(state, 1);
  String* source = checkString(state, 2);
  const lua_Integer limit = luaL_optinteger(state, 4, INT64_MAX);
  const bool is_looked_up = slotAt(state, 3)->isTable() || slotAt(state, 3)->isFunction();
  luaL_argexpected(state, is_looked_up || isReplacementText(*slotAt(state, 3)), 3, "string/function/table");
  const String* text = is_looked_up ? nullptr : checkString(state, 3);
  lua_settop(state, kSubstitutionSlots);
  Output output(state);
  Matcher matcher(state, true, source, subject);
  Substitution substitution{output, matcher, subject};
  substitution.run(limit, [&] {
    raiseIfStopped(state);
    const bool goes_on = is_looked_up ? replaceByLookUp(state, substitution) : substitution.replaceByText(text);
    matcher.lookUpProgram();
    return goes_on;
  });
  matcher.raiseFault();
  substitution.has_changed ? output.push() : lua_pushvalue(state, 1);
  lua_pushinteger(state, substitution.count);
  return 2;
}

constexpr Builtin kFunctions[] = {
    {"string.find", search<true>, fastSearch<true>},
    // Not FastEffects::None: each result is a new closure.
    checkedBuiltin<fastMakeIterator, 's', 's', 'I'>("string.gmatch", FastEffects::OwnState),
    {"string.gsub", substitute, fastSubstitute, FastEffects::ReadsTables},
    {"string.match", search<false>, fastSearch<false>},
};

}  // namespace

constinit const std::span<const Builtin> kSearchFunctions = kFunctions;

}  // namespace limb::vm
