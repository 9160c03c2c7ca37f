// Rules for the string library.
#include <algorithm>

#include "jit/record/ops/instructions.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

// A position counted from 1 at the start, with its value in the run being recorded.
struct Place {
  Ref value = kNoRef;
  int64_t seen = 0;
};

// Guards on the sign, since few places in a program see both.
Place placeOf(BuiltinCall& call, int index, int64_t fallback, const TraceValue& text) {
  Recorder& recorder = call.recorder;
  Place place{recorder.i64(fallback), fallback};
  if (call.seen(index).isNil()) {
    call.typed(index);
  } else {
    place.value = integerArgument(call, index);
    if (place.value == kNoRef) return {};
    vm::toInteger(call.seen(index), &place.seen);
  }
  const Ref is_negative = recorder.compare(Condition::LessS, place.value, 0);
  const Ref from_end = recorder.builder.binary(Op::Add, recorder.add(stringLength(recorder, text), 1), place.value);
  const int64_t seen = place.seen < 0 ? place.seen + static_cast<int64_t>(text.seen.string->length) + 1 : place.seen;
  if (recorder.isWidened(ExitKind::Range)) return {recorder.builder.select(is_negative, from_end, place.value), seen};
  return {recorder.follow(is_negative, place.seen < 0, ExitKind::Range) ? from_end : place.value, seen};
}

Ref byteAt(Recorder& recorder, const TraceValue& text, Ref index, int offset = 0) {
  const Ref address = recorder.builder.binary(Op::Add, text.payload, index);
  return recorder.loadUnsigned(dag::kI8, address, int64_t{sizeof(vm::String)} + offset, memory::kConstant);
}

bool isInside(const TraceValue& text, int64_t position) {
  return static_cast<uint64_t>(position) - 1 < text.seen.string->length;
}

// Gives the index from 0, which is guarded to be inside the string. That makes a guard on its sign needless.
Ref guardInside(Recorder& recorder, const TraceValue& text, Ref position) {
  const Ref index = recorder.add(position, -1);
  recorder.guardBounds(recorder.builder.compare(Condition::LessU, index, stringLength(recorder, text)));
  return index;
}

TraceValue characterString(Recorder& recorder, Ref byte) {
  const Ref entry =
      recorder.builder.binary(Op::Add, recorder.context(), recorder.builder.binary(Op::Shl, byte, recorder.i64(3)));
  const Ref text = recorder.builder.load(dag::kI64, entry, offsetof(vm::Global, character_strings), memory::kLibrary);
  return TraceValue::of(Tag::ShortString, text);
}

// Makes all 256 strings of one byte now, so that a trace can load one without checking that it exists.
bool makeCharacterStrings(vm::Global* global) {
  for (int byte = 0; byte < 256; ++byte) {
    const auto character = static_cast<char>(byte);
    if (global->character_strings[byte] == nullptr && vm::tryNewString(global, &character, 1) == nullptr) return false;
  }
  return true;
}

bool isOneIndex(BuiltinCall& call, const TraceValue& text) {
  if (!call.seen(1).isInteger() || !isInside(text, call.seen(1).integer) || call.recorder.isWidened(ExitKind::Bounds))
    return false;
  return call.count() == 2 || (call.seen(2).isInteger() && call.typed(1).payload == call.typed(2).payload);
}

// Short and long strings alike.
TraceValue stringArgument(BuiltinCall& call) {
  const TraceValue text = call.loose(0);
  if (text.isTyped()) return text;
  const Ref above_short =
      call.recorder.builder.binary(Op::Sub, text.tag, call.recorder.tagOf(TraceValue::of(Tag::ShortString, kNoRef)));
  call.recorder.guard(call.recorder.compare(Condition::LessU, above_short, 2), ExitKind::Type);
  return text;
}

bool byte(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isString()) return false;
  const TraceValue text = stringArgument(call);
  if (isOneIndex(call, text))
    return call.give(TraceValue::integer(byteAt(recorder, text, guardInside(recorder, text, call.typed(1).payload))));
  if (recorder.isWidened(ExitKind::Bounds) || recorder.isWidened(ExitKind::Count)) return false;
  const Place first = placeOf(call, 1, 1, text);
  const Place last = call.count() > 2 ? placeOf(call, 2, 0, text) : first;
  if (first.value == kNoRef || last.value == kNoRef || (call.count() > 2 && call.seen(2).isNil())) return false;
  if (first.seen > static_cast<int64_t>(text.seen.string->length)) {
    recorder.guard(recorder.builder.compare(Condition::GreaterS, first.value, stringLength(recorder, text)),
                   ExitKind::Bounds);
    return true;
  }
  if (!isInside(text, first.seen) || !isInside(text, last.seen) || last.seen < first.seen ||
      last.seen - first.seen >= kMostRecordedBytes)
    return false;
  const Ref index = guardInside(recorder, text, first.value);
  guardInside(recorder, text, last.value);
  recorder.guard(recorder.compare(Condition::Equal, recorder.builder.binary(Op::Sub, last.value, first.value),
                                  last.seen - first.seen),
                 ExitKind::Count);
  for (int offset = 0; offset <= last.seen - first.seen; ++offset)
    call.give(TraceValue::integer(byteAt(recorder, text, index, offset)));
  return true;
}

bool substring(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isString() || !call.seen(1).isNumber()) return false;
  const TraceValue text = stringArgument(call);
  if (call.count() > 2 && isOneIndex(call, text) && makeCharacterStrings(recorder.global)) {
    return call.give(
        characterString(recorder, byteAt(recorder, text, guardInside(recorder, text, call.typed(1).payload))));
  }
  const Place first = placeOf(call, 1, 1, text);
  const Place last = placeOf(call, 2, -1, text);
  if (first.value == kNoRef || last.value == kNoRef || recorder.isWidened(ExitKind::Declined)) return false;
  dag::Builder& builder = recorder.builder;
  const Ref start = recorder.add(builder.binary(Op::MaxS, first.value, recorder.i64(1)), -1);
  const Ref end = builder.binary(Op::MaxS, builder.binary(Op::MinS, last.value, stringLength(recorder, text)), start);
  const Ref bytes = builder.binary(Op::Add, recorder.add(text.payload, sizeof(vm::String)), start);
  const Ref result =
      recorder.callPure(dag::kI64, &vm::tryNewString, {recorder.context(), bytes, builder.binary(Op::Sub, end, start)},
                        memory::setOf(memory::kLibrary));
  recorder.guard(recorder.compare(Condition::NotEqual, result, 0), ExitKind::Declined);
  return call.give(stringOperand(recorder, result));
}

bool character(Recorder& recorder, BuiltinCall& call) {
  if (call.count() != 1 || !call.seen(0).isInteger() || call.seen(0).bits > 255 ||
      !makeCharacterStrings(recorder.global))
    return false;
  const Ref code = call.typed(0).payload;
  recorder.guard(recorder.compare(Condition::LessU, code, 256), ExitKind::Range);
  return call.give(characterString(recorder, code));
}

bool length(Recorder& recorder, BuiltinCall& call) {
  return call.seen(0).isString() && call.give(TraceValue::integer(stringLength(recorder, stringArgument(call))));
}

constexpr IntrinsicRule kRules[] = {{Intrinsic::StringByte, byte},
                                    {Intrinsic::StringChar, character},
                                    {Intrinsic::StringLen, length},
                                    {Intrinsic::StringSub, substring}};

}  // namespace

std::span<const IntrinsicRule> stringRules() { return kRules; }

Ref stringLength(Recorder& recorder, const TraceValue& text) {
  if (recorder.isConstant(text)) return recorder.i64(static_cast<int64_t>(text.seen.string->length));
  const Ref length = recorder.builder.load(dag::kI64, text.payload, offsetof(vm::String, length), memory::kConstant);
  return recorder.builder.emit(Op::AssertRange, dag::kI64, length, kNoRef, kNoRef, int64_t{1} << 56);
}

TraceValue stringOperand(Recorder& recorder, Ref text) {
  return TraceValue::dynamic(recorder.builder.load(dag::kI8, text, offsetof(vm::Object, kind), memory::kConstant),
                             text);
}

}  // namespace limb::jit
