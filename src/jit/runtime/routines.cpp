#include "jit/runtime/routines.h"

#include <array>

#include "jit/record/state/trace_value.h"
#include "vm/cache/instruction.h"
#include "vm/exec/stack.h"

namespace limb::jit {

using dag::Condition;
using dag::kI64;
using dag::Op;

namespace {

constexpr int64_t kSlotSize = sizeof(vm::Value);
constexpr int64_t kTagOffset = offsetof(vm::Value, tag);

std::array<Ref, 4> takeParams(dag::Builder& builder) {
  std::array<Ref, 4> params{};
  for (int index = 0; index < 4; ++index) params[index] = builder.emit(Op::Param, kI64, kNoRef, kNoRef, kNoRef, index);
  return params;
}

template <uint64_t kOutcome>
void leave(dag::Builder& builder, TraceData& data, const isel::Stubs& stubs) {
  const std::array<Ref, 4> params = takeParams(builder);
  for (int index = 0; index < 4; ++index)
    builder.store(builder.address(&data.transfer[index]), 0, params[index], memory::kPrivate);
  const Ref jump[] = {builder.address(stubs.leave), builder.i64(kOutcome)};
  builder.emitList(Op::Jump, dag::kVoid, jump);
}

// Goes to the code for the caller that the returning frame's call word names.
void dispatchReturn(dag::Builder& builder, TraceData& data, const isel::Stubs&) {
  const auto equals = [&builder](Ref value, uint64_t constant) {
    return builder.compare(Condition::Equal, value, builder.i64(static_cast<int64_t>(constant)));
  };
  const std::array<Ref, 4> params = takeParams(builder);
  const Ref call_word = builder.load(kI64, params[0], kTagOffset - kSlotSize, memory::kStack);
  const Ref payload = builder.binary(Op::Shr, call_word, builder.i64(vm::CallWord::kPayloadShift));
  const Ref is_lua = equals(builder.binary(Op::And, call_word, builder.i64(7 << vm::CallWord::kKindShift)), 0);
  const Ref without_flags = builder.binary(Op::And, call_word, builder.i64(~int64_t{0xf8ff}));
  const Ref is_pcall = equals(without_flags, vm::CallWord::make(Tag::Nil, vm::CallKind::Protected, 1).word);
  const Ref other =
      builder.select(is_pcall, builder.address(&data.protected_return), builder.address(&data.cold_return));
  const Ref slot = builder.select(
      is_lua, builder.binary(Op::Add, payload, builder.i64(offsetof(vm::Instruction, return_code))), other);
  const Ref code = builder.load(kI64, slot, 0, memory::kThread);
  const Ref jump[] = {builder.select(equals(code, 0), builder.address(data.cold_return), code), params[0], params[1],
                      params[2], params[3]};
  builder.emitList(Op::Jump, dag::kVoid, jump);
}

// pcall's slot is just below its function's, so all results but the first are in place already. xpcall has its handler
// between the two.
template <int kDistance>
void finishProtectedCall(dag::Builder& builder, TraceData&, const isel::Stubs&) {
  const std::array<Ref, 4> params = takeParams(builder);
  const auto plus = [&builder](Ref value, int64_t addend) {
    return builder.binary(Op::Add, value, builder.i64(addend));
  };
  const Ref base = plus(params[0], -kDistance * kSlotSize);
  builder.store(base, 0, params[1], memory::kStack);
  builder.store(base, kTagOffset, builder.convert(Op::Truncate, dag::kI8, params[2]), memory::kStack);
  if (kDistance > 1) {
    const Ref move[] = {builder.compare(Condition::GreaterS, params[3], builder.i64(1)),
                        builder.i64(reinterpret_cast<int64_t>(&vm::moveValues)), plus(base, kSlotSize), params[0],
                        plus(params[3], -1)};
    builder.emitList(Op::CallIf, dag::kVoid, move,
                     __builtin_bit_cast(int64_t, dag::CallEffects{memory::kUpvalues, memory::kUpvalues}));
  }
  const Ref thread =
      builder.load(kI64, builder.emit(Op::Context, kI64), offsetof(vm::Global, running), memory::kConstant);
  const Ref depth = builder.load(dag::kI32, thread, offsetof(lua_State, c_calls), memory::kThread);
  builder.store(thread, offsetof(lua_State, c_calls), builder.binary(Op::Sub, depth, builder.constant(dag::kI32, 1)),
                memory::kThread);
  const Ref results[] = {base, params[1], builder.i64(static_cast<int>(Tag::True)), plus(params[3], 1)};
  builder.emitList(Op::Return, dag::kVoid, results);
}

constexpr SharedRoutine kRoutines[] = {
    {&TraceData::cold_return, leave<kColdReturn>},        {&TraceData::cold_call, leave<kColdCall>},
    {&TraceData::dispatch_return, dispatchReturn},        {&TraceData::protected_return, finishProtectedCall<1>},
    {&TraceData::handled_return, finishProtectedCall<2>},
};

}  // namespace

std::span<const SharedRoutine> sharedRoutines() { return kRoutines; }

}  // namespace limb::jit
