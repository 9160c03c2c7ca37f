// A Lua value as a trace has it, and the kinds of memory that traces tell apart.
#pragma once

#include "dag/ir/graph.h"
#include "vm/table/table.h"

namespace limb::jit {

using dag::kNoRef;
using dag::Ref;
using vm::Tag;

struct TraceValue {
  Tag type = Tag::Nil;      // meaningless while `tag` or `condition` is set
  int16_t entry_slot = -1;  // the slot that held this value when the trace was entered, if any
  Ref payload = kNoRef;     // an f64 for a float, else an i64; none for nil, a boolean, or a value that has no box yet
  Ref tag = kNoRef;         // an i8, while the type is unknown
  Ref condition = kNoRef;   // an i1, for a boolean whose truth is unknown
  Ref unboxed = kNoRef;     // a wide integer or vector, at its own type
  uint32_t type_code = 0;   // Box::type_code, with `unboxed`
  // The value in the run that is being recorded. It is set in what is read from a slot, and need not be in a result.
  vm::Value seen = vm::Value::nil();

  bool isTyped() const { return tag == kNoRef && condition == kNoRef; }
  bool lacksBox() const { return unboxed != kNoRef && payload == kNoRef; }
  bool is(Tag wanted) const { return isTyped() && type == wanted; }

  static TraceValue of(Tag type, Ref payload) { return {.type = type, .payload = payload}; }
  static TraceValue nil() { return {}; }
  static TraceValue integer(Ref value) { return of(Tag::Integer, value); }
  static TraceValue number(Ref value) { return of(Tag::Float, value); }
  static TraceValue boolean(Ref truth) { return {.condition = truth}; }
  static TraceValue dynamic(Ref tag, Ref payload) { return {.payload = payload, .tag = tag}; }
  static TraceValue native(Tag type, uint32_t type_code, Ref value) {
    return {.type = type, .unboxed = value, .type_code = type_code};
  }
};

namespace memory {

constexpr dag::Access kConstant{dag::kImmutable};
constexpr dag::Access kStack{1};
constexpr dag::Access kVariable{2};  // the value of an upvalue that is assigned, open or closed
constexpr dag::Access kBinding{3};   // where an upvalue is, and the value of one that is not assigned
constexpr dag::Access kMark{4};
constexpr dag::Access kShape{5, dag::kField};  // a table's shape, and where its slots are
constexpr dag::Access kArray{6, dag::kField};  // an array part's kind, place and capacity
constexpr dag::Access kLength{7};
constexpr dag::Access kDictionary{8};  // all of one but its values; and a metatable that a table holds
constexpr dag::Access kPrivate{9};     // the compiler's shadows and scratch values
constexpr dag::Access kThread{10, dag::kField};
constexpr dag::Access kBytes{11};                  // the elements of a limb.array
constexpr dag::Access kUserdata{12, dag::kField};  // the rest of a userdata
constexpr dag::Access kLibrary{13};                // what only library functions change
constexpr dag::Access kCounter{14};                // and words that are polled
constexpr dag::Access kEntries{15};                // the values in a dictionary
constexpr dag::AliasClass kFirstElementClass = 16;
constexpr dag::AliasClass kFirstFieldClass = 20;
constexpr int kFieldClassCount = 11;

constexpr dag::Access elements(int array_kind) {
  return {static_cast<dag::AliasClass>(kFirstElementClass + array_kind)};
}
constexpr dag::Access field(int slot) {
  return {static_cast<dag::AliasClass>(kFirstFieldClass + slot % kFieldClassCount)};
}

// For a load from a slot whose number is not constant. A guard must follow it, which keeps every earlier store.
constexpr dag::Access kAnyField{kFirstFieldClass, dag::kVolatile};

// For the contents of the box at a place. An exclusive box is reached only from there, so any fixed choice of class is
// right. This one is apart from the place itself and from its neighbours' boxes, and is among kTables.
constexpr dag::Access contentsAt(dag::Access place) {
  if (place.alias < kFirstFieldClass) return elements(static_cast<int>(vm::ArrayKind::Boolean));
  return {field(place.alias - kFirstFieldClass + kFieldClassCount / 2).alias, place.flags};
}

template <typename... Accesses>
constexpr dag::AliasSet setOf(Accesses... accesses) {
  return ((dag::AliasSet{1} << accesses.alias) | ...);
}
constexpr dag::AliasSet kFields = ((dag::AliasSet{1} << kFieldClassCount) - 1) << kFirstFieldClass;
constexpr dag::AliasSet kElements = dag::AliasSet{15} << kFirstElementClass;
constexpr dag::AliasSet kTables = setOf(kMark, kShape, kArray, kLength, kDictionary, kEntries) | kFields | kElements;
constexpr dag::AliasSet kUpvalues = setOf(kStack, kVariable, kBinding, kMark);

}  // namespace memory

}  // namespace limb::jit
