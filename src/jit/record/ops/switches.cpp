// Long chains of comparisons of one register with constants.
//
// A trace first guards only that the value is the one seen. Once that fails, it has a guard for every other case, in
// the order that the back end makes a jump table or a search tree of. Cases with one body share a bit test.
#include <map>

#include "jit/record/ops/selects.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

struct Target {
  int pc;
  int count;  // of the instructions from the first test to there, if compiled code counts them

  bool operator==(const Target&) const = default;
};

struct Case {
  vm::Value constant;
  Target start;  // of the instructions that load the constant and compare
  Target body;
  Target next;
};

bool readsUpvalue(Bytecode code) { return code.opcode() == Opcode::GetUpval || code.opcode() == Opcode::GetTabUp; }

// Follows the load of an upvalue and of fields from `start` to the test, while each is a constant of the trace.
std::optional<vm::Value> loadedConstant(Recorder& recorder, int start, int test) {
  const Bytecode first = recorder.flow().at(start);
  TraceValue value = readUpvalue(recorder, first.b());
  for (int pc = first.opcode() == Opcode::GetTabUp ? start : start + 1; pc < test; ++pc) {
    const Bytecode code = recorder.flow().at(pc);
    vm::String* name = recorder.prototype()->constants[code.c()].string;
    const bool goes_on = pc == start || (code.a() == first.a() && code.b() == first.a());
    if (!goes_on || !recorder.isConstant(value) || !value.is(Tag::Table) || !watch(recorder, value.seen.table, name))
      return std::nullopt;
    value = recorder.constant(*vm::findShortString(value.seen.table, name));
  }
  return recorder.isConstant(value) ? std::optional(value.seen) : std::nullopt;
}

// Where the fields that are read after the instruction at `pc` end.
int skipFields(const Flow& flow, int pc) {
  while (flow.at(++pc).opcode() == Opcode::GetField) continue;
  return pc;
}

bool comparesWith(Bytecode test, int temporary) { return test.opcode() == Opcode::Eq && test.b() == temporary; }

// The test that a case which starts at `pc` would end in, or -1.
int testOf(const Flow& flow, int pc, int key) {
  if (!readsUpvalue(flow.at(pc))) {
    const bool has_constant = flow.at(pc).opcode() == Opcode::EqI || flow.at(pc).opcode() == Opcode::EqK;
    return has_constant && flow.at(pc).a() == key ? pc : -1;
  }
  const int temporary = flow.at(pc).a();
  const int test = skipFields(flow, pc);
  if (!comparesWith(flow.at(test), temporary) || flow.at(test).a() != key) return -1;
  return temporary >= flow.liveTop(test + 2) ? test : -1;
}

int successorIf(const Flow& flow, int test, bool is_equal) {
  return flow.successorsOf(test).targets[is_equal == flow.at(test).k()];
}

Case caseAt(const Recorder& recorder, Target start, int test, const vm::Value& constant) {
  const int count = recorder.global->counts_instructions ? start.count + test - start.pc + 1 : 0;
  const Flow& flow = recorder.flow();
  return {constant, start, {successorIf(flow, test, true), count}, {successorIf(flow, test, false), count}};
}

void guardBranch(Recorder& recorder, Ref condition, Target other) {
  recorder.coverInstructions(other.count);
  recorder.guardBranch(condition, other.pc);
}

// Looks at the code alone, so that a short chain costs nothing.
bool isLongChain(const Flow& flow, int test) {
  for (size_t count = 1; count < kFewestSwitchCases; ++count) {
    const int start = successorIf(flow, test, false);
    if (start <= test || flow.loopAt(start) != nullptr || (test = testOf(flow, start, flow.at(test).a())) < 0)
      return false;
  }
  return true;
}

std::vector<Case> findCases(Recorder& recorder, const vm::Value& first) {
  const Flow& flow = recorder.flow();
  std::vector<Case> cases{caseAt(recorder, {recorder.pc(), 0}, recorder.pc(), first)};
  while (cases.size() < kMostSwitchCases) {
    const int start = cases.back().next.pc;
    const bool goes_on = start > cases.back().start.pc && flow.loopAt(start) == nullptr;
    const int test = goes_on ? testOf(flow, start, flow.at(recorder.pc()).a()) : -1;
    if (test < 0) break;
    const std::optional<vm::Value> constant =
        test == start ? comparisonOf(recorder, flow.at(test)).right.constant : loadedConstant(recorder, start, test);
    if (!constant || constant->tag != first.tag) break;
    cases.push_back(caseAt(recorder, cases.back().next, test, *constant));
  }
  return cases;
}

int64_t bucketOf(const vm::Value& value) {
  return value.isInteger() ? value.integer : value.string->hash % kStringBuckets;
}

// Integers that lead to the same place, and lie within one word of the first, get a single guard and leave the map.
void guardBitSets(Recorder& recorder, Ref key, std::map<int64_t, Target>& targets) {
  dag::Builder& builder = recorder.builder;
  for (auto first = targets.begin(); first != targets.end();) {
    const auto [lowest, target] = *first;
    uint64_t members = 1;
    for (auto other = std::next(first); other != targets.end() && other->first - static_cast<uint64_t>(lowest) < 64;) {
      if (other->second == target) members |= uint64_t{1} << (other->first - lowest);
      other = other->second == target ? targets.erase(other) : std::next(other);
    }
    first = members == 1 ? std::next(first) : targets.erase(first);
    if (members == 1) continue;
    const Ref place = builder.binary(Op::Sub, key, recorder.i64(lowest));
    const Ref bit = builder.binary(Op::Shr, recorder.i64(static_cast<int64_t>(members)),
                                   builder.binary(Op::And, place, recorder.i64(63)));
    const Ref is_member = builder.binary(Op::And, recorder.compare(Condition::LessU, place, 64),
                                         builder.convert(Op::Truncate, dag::kBool, bit));
    guardBranch(recorder, builder.invert(is_member), target);
  }
}

// Strings go by their hashes to the first case that they may match.
void guardOtherBuckets(Recorder& recorder, const TraceValue& value, std::span<const Case> cases) {
  std::map<int64_t, Target> targets;
  for (const Case& each : cases)
    targets.try_emplace(bucketOf(each.constant), value.is(Tag::Integer) ? each.body : each.start);
  targets.erase(bucketOf(value.seen));
  Ref key = value.payload;
  if (!value.is(Tag::Integer)) {
    const Ref hash = recorder.loadUnsigned(dag::kI32, key, offsetof(vm::String, hash), memory::kConstant);
    key = recorder.builder.binary(Op::And, hash, recorder.i64(kStringBuckets - 1));
  }
  guardBitSets(recorder, key, targets);
  for (const auto& [bucket, target] : targets)
    guardBranch(recorder, recorder.compare(Condition::NotEqual, key, bucket), target);
}

// Gives where the value seen goes.
Target dispatch(Recorder& recorder, const TraceValue& value, std::span<const Case> cases) {
  guardOtherBuckets(recorder, value, cases);
  for (const Case& each : cases) {
    if (bucketOf(each.constant) != bucketOf(value.seen)) continue;
    const Ref matches =
        recorder.builder.compare(Condition::Equal, value.payload, recorder.constant(each.constant).payload);
    if (each.constant.bits != value.seen.bits) {
      guardBranch(recorder, recorder.builder.invert(matches), each.body);
      continue;
    }
    guardBranch(recorder, matches, value.is(Tag::Integer) ? cases.back().next : each.next);
    return each.body;
  }
  return cases.back().next;
}

}  // namespace

bool loadsFirstCase(const Recorder& recorder) {
  const Flow& flow = recorder.flow();
  const Opcode read = flow.at(recorder.pc()).opcode();
  if (read != Opcode::GetField && read != Opcode::GetTabUp) return false;
  const int test = skipFields(flow, recorder.pc());
  return comparesWith(flow.at(test), flow.at(recorder.pc()).a()) && isLongChain(flow, test);
}

std::optional<Next> trySwitch(Recorder& recorder, const Comparison& test) {
  const Tag type = recorder.observed(recorder.slotOf(test.left.index)).tag;
  if ((type != Tag::Integer && type != Tag::ShortString) || recorder.isWidened(ExitKind::Type) ||
      !isLongChain(recorder.flow(), recorder.pc())) {
    return std::nullopt;
  }
  const TraceValue value = readSource(recorder, test.left);
  const TraceValue first =
      test.right.index < 0 ? readSource(recorder, test.right) : recorder.read(recorder.slotOf(test.right.index));
  if (!recorder.isConstant(first) || !first.is(type) || recorder.isConstant(value)) return std::nullopt;
  const std::vector<Case> cases = findCases(recorder, first.seen);
  const auto seen =
      std::ranges::find_if(cases, [&](const Case& each) { return each.constant.bits == value.seen.bits; });
  const bool is_widened = recorder.isWidened(ExitKind::Case);
  if (cases.size() < kFewestSwitchCases || (seen == cases.end() && !is_widened)) return std::nullopt;
  recorder.allowInstructions((is_widened ? cases.back() : *seen).next.count);
  if (!is_widened) recorder.identify(value, ExitKind::Case);
  const int end = testOf(recorder.flow(), cases.back().start.pc, test.left.index) + 2;
  const Target target = is_widened ? dispatch(recorder, value, cases) : seen->body;
  recorder.coverInstructions(target.count);
  return Next{target.pc, end};
}

}  // namespace limb::jit
