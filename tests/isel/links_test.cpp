// How traces reach one another and leave: jumps, paired calls and returns, patching, the stubs, and sunk objects.

#include "code_runner.h"
#include "testing.h"

namespace limb::isel::testing {
namespace {

using namespace dag;

struct Fixture {
  Ref param(int number) { return b.emit(Op::Param, kI64, kNoRef, kNoRef, kNoRef, number); }
  void pushReturn(const void** slot) {
    b.emit(Op::PushReturn, kVoid, kNoRef, kNoRef, kNoRef, reinterpret_cast<int64_t>(slot));
  }
  Ref list(Op op, std::initializer_list<Ref> operands, Type type = kVoid) { return b.emitList(op, type, operands); }
  Ref through(const void** slot) { return b.load(kI64, b.address(slot), 0, {1, kVolatile}); }
  template <class Function>
  Ref call(Function* function, Ref argument) {
    return list(Op::Call, {b.address(reinterpret_cast<void*>(function)), b.emit(Op::Context, kI64), argument}, kI64);
  }
  const Trace& compile(const Inheritance* inheritance = nullptr) {
    const Trace& trace = runner.compile(graph, {}, inheritance);
    b.reset();
    return trace;
  }
  // Returns Param 0 with a decimal digit appended.
  const Trace& appending(int digit) {
    list(Op::Return, {b.binary(Op::Add, b.binary(Op::Mul, param(0), b.i64(10)), b.i64(digit))});
    return compile();
  }
  Result run(const Trace& trace, uint64_t argument) { return runner.run(trace, {&argument, 1}); }

  static void* newCell(void*, void*) {
    static uint64_t cells[16][4];
    static int used;
    return cells[used++ % 16];
  }

  CodeRunner runner{hostCpuLevel(), newCell};
  const void** slots = runner.slots();
  Graph graph;
  Builder b{graph, Folding::None};
};

uint64_t addMisalignment(Context*, uint64_t value) {
  return value + reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16;
}

TEST_CASE_METHOD(Fixture, "a jump permutes its arguments") {
  list(Op::Jump, {b.address(runner.entryStub(3)), param(1), param(2), param(3), param(0)});
  const uint64_t arguments[] = {1, 2, 3, 4};
  const Result result = runner.run(compile(), arguments);
  CHECK(result.exit == 3);
  CHECK(result.returned == 3);
  CHECK(result.words == std::vector<uint64_t>{2, 3, 4, 1});
}

TEST_CASE_METHOD(Fixture, "returns go to the newest PushReturn first, on an aligned stack") {
  static const void* far_slot;
  far_slot = appending(3).address;
  slots[1] = appending(2).address;
  list(Op::Return, {call(addMisalignment, param(0))});
  slots[2] = compile().address;
  const Ref argument = GENERATE(false, true) ? call(addMisalignment, param(0)) : param(0);
  const Ref target = through(slots + 2);
  pushReturn(&far_slot);
  pushReturn(slots + 1);
  list(Op::Jump, {target, argument});
  const Trace& caller = compile();
  CHECK(run(caller, 1).words[0] == 123);

  for (const LinkSite& link : caller.code.links) patchLink(link, caller.address, *link.slot);
  slots[1] = appending(7).address;
  CHECK(run(caller, 1).words[0] == 123);
  for (const LinkSite& link : caller.code.links) patchLink(link, caller.address, nullptr);
  CHECK(run(caller, 1).words[0] == 173);
}

TEST_CASE_METHOD(Fixture, "leave and unwind drop the pending returns") {
  slots[0] = appending(9).address;
  const bool leaves = GENERATE(false, true);
  pushReturn(slots);
  pushReturn(slots);
  list(Op::Jump, {b.address(leaves ? runner.stubs().leave : runner.stubs().unwind), param(0)});
  const Result result = run(compile(), 42);
  CHECK((leaves ? result.returned : result.words.at(0)) == 42);
}

TEST_CASE_METHOD(Fixture, "enter nests, and abandon ends only the innermost") {
  const auto abandon = +[](Context* context, uint64_t value) { context->runner->stubs().abandon(context, value + 1); };
  const auto reenter = +[](Context* context, uint64_t value) {
    return context->runner->stubs().enter(context, context->runner->slots()[0], std::array<uint64_t, 4>{value}.data(),
                                          nullptr);
  };
  list(Op::Return, {call(abandon, param(0))});
  slots[0] = compile().address;
  const Ref value = param(0);
  list(Op::Return, {b.binary(Op::Mul, call(reenter, value), value)});
  CHECK(run(compile(), 6).words.at(0) == 42);
  CHECK(runner.context().stack_pointer == 0);
}

TEST_CASE_METHOD(Fixture, "each of many exits has its own number, and can be patched and restored") {
  constexpr uint32_t kCount = 100;
  const Ref value = param(0);
  const Ref snapshot = list(Op::Snapshot, {value});
  for (uint32_t number = 0; number < kCount; ++number)
    b.guard(b.compare(Condition::NotEqual, value, b.i64(number)), snapshot, number);
  b.emit(Op::Exit, kVoid, snapshot, kNoRef, kNoRef, kCount);
  const Trace& trace = compile();
  CHECK(trace.code.locations.size() == 1);
  const Trace& side = appending(5);
  for (uint32_t number = 0; number <= kCount; ++number) {
    patchExit(trace.code, number, trace.address, side.address);
    REQUIRE(run(trace, number).words[0] == number * 10 + 5);
    patchExit(trace.code, number, trace.address, nullptr);
    REQUIRE(trace.code.exits[run(trace, number).exit].client_number == number);
  }
}

TEST_CASE_METHOD(Fixture, "an exit and a side trace both make a sunk object that points into itself") {
  const Ref object = b.emit(Op::Sunk, kI64, kNoRef, kNoRef, kNoRef, offsetof(Context, words));
  const Ref inside = b.emit(Op::SunkAddress, kI64, object, kNoRef, kNoRef, 24);
  const Ref fields[] = {b.emit({Op::SunkField, 0, 1, kVoid, {object, inside}, 0}),
                        b.emit({Op::SunkField, 0, 1, kVoid, {object, param(0)}, 16})};
  b.emit(Op::Exit, kVoid, list(Op::Snapshot, {object, b.i64(int64_t{1} << 40), object, fields[0], fields[1]}));
  const Trace& trace = compile();
  if (GENERATE(false, true)) {
    std::vector<Ref> values;
    Inheritance inheritance;
    inheritExit(trace.code, 0, b, values, inheritance);
    CHECK(graph.isConstant(values[1]));
    b.emit(Op::Exit, kVoid, b.emitList(Op::Snapshot, kVoid, values));
    patchExit(trace.code, 0, trace.address, compile(&inheritance).address);
  }
  const std::vector<uint64_t> words = run(trace, 77).words;
  REQUIRE(words == std::vector<uint64_t>{words.at(0), uint64_t{1} << 40, words.at(0)});
  const auto* cell = reinterpret_cast<const uint64_t*>(words[0]);
  CHECK(cell[0] == words[0] + 24);
  CHECK(cell[2] == 77);
}

}  // namespace
}  // namespace limb::isel::testing
