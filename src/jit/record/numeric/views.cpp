// See views.h.
#include "jit/record/numeric/views.h"

#include "jit/record/ops/instructions.h"
#include "vm/numeric/types.h"

namespace limb::jit {

using vm::numeric::Array;
using vm::numeric::kArrayOffset;

std::optional<TraceValue> tryMakeView(Recorder& recorder, const TraceValue& parent, const Array& seen, Ref data,
                                      Ref length) {
  const TraceValue metatable = recorder.constant(vm::numeric::arrayMetatableOf(recorder.global));
  if (!metamethodIn(recorder, metatable, vm::Metamethod::Gc).is(Tag::Nil)) return std::nullopt;
  dag::Builder& builder = recorder.builder;
  const TraceValue held = recorder.loadValue(parent.payload, sizeof(vm::Userdata), memory::kUserdata, vm::Value::nil());
  const Ref owns = recorder.hasTag(held, Tag::Nil);
  const TraceValue owner = TraceValue::dynamic(builder.select(owns, recorder.tagOf(parent), recorder.tagOf(held)),
                                               builder.select(owns, parent.payload, recorder.bitsOf(held)));
  const Ref loan = seen.loan == nullptr ? recorder.i64(0)
                                        : builder.load(dag::kI64, parent.payload, kArrayOffset + offsetof(Array, loan),
                                                       memory::kConstant);

  const Ref view = recorder.allocateObject(kArrayOffset + sizeof(Array));
  const auto set = [&](size_t offset, Ref value, dag::Access access = memory::kConstant) {
    builder.store(view, static_cast<int64_t>(offset), value, access);
  };
  set(0, builder.constant(dag::kI32, static_cast<int>(Tag::Userdata) | 1 << 16), memory::kMark);
  set(offsetof(vm::Userdata, library_kind), builder.constant(dag::kI32, vm::numeric::libraryKindOf(seen)));
  set(offsetof(vm::Userdata, metatable), metatable.payload, memory::kUserdata);
  set(offsetof(vm::Userdata, size), recorder.i64(sizeof(Array)));
  set(offsetof(vm::Userdata, storage), recorder.i64(0));
  recorder.storeValue(view, sizeof(vm::Userdata), owner, memory::kUserdata);
  set(kArrayOffset + offsetof(Array, data), data);
  set(kArrayOffset + offsetof(Array, length), length);
  set(kArrayOffset + offsetof(Array, element), builder.constant(dag::kI32, seen.element.code()));
  set(kArrayOffset + offsetof(Array, loan), loan);
  return TraceValue::of(Tag::Userdata, view);
}

}  // namespace limb::jit
