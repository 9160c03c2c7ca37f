// Turns a short branch into selects, once a trace has been seen to leave by it often.
//
// Every way from the test to where the ways meet is recorded ahead of the interpreter, on registers of its own, and the
// results are merged. Nothing on the ways may have an effect, so any guard that they need can run the test again.
// That includes the flags and traps of float operations, which get harmless operands when their way is not taken.
#include "jit/record/ops/selects.h"

#include <algorithm>

#include "jit/record/numeric/operators.h"
#include "vm/bytecode/literals.h"
#include "vm/exec/operations.h"

namespace limb::jit {

namespace {

// What is cheap enough to do in vain, and cannot raise on values of the types seen.
bool isSpeculable(Opcode opcode) {
  constexpr Opcode kCostly[] = {Opcode::Mod, Opcode::IDiv, Opcode::Pow, Opcode::PowK};
  constexpr Opcode kSimple[] = {Opcode::Move,     Opcode::GetUpval, Opcode::GetTable, Opcode::GetI,
                                Opcode::GetField, Opcode::Unm,      Opcode::BNot,     Opcode::Jmp};
  return vm::hasTrait(opcode, vm::kLiteral | vm::kTest) || std::ranges::count(kSimple, opcode) != 0 ||
         (vm::isArithmetic(opcode) && std::ranges::count(kCostly, opcode) == 0);
}

bool isTruthValue(const vm::Value& value) { return value.tag == Tag::True || value.tag == Tag::False; }

// The registers that one way has written.
struct Way {
  struct Written {
    int index;
    TraceValue value;
  };

  const TraceValue* find(int index) const {
    const auto found = std::ranges::find(written, index, &Written::index);
    return found == written.end() ? nullptr : &found->value;
  }
  void write(int index, const TraceValue& value) {
    std::erase_if(written, [index](const Written& each) { return each.index == index; });
    written.push_back({index, value});
  }
  void narrow(dag::Builder& builder, Ref condition) {
    is_taken = is_taken == kNoRef ? condition : builder.binary(dag::Op::And, is_taken, condition);
  }

  std::vector<Written> written;
  Ref is_taken = kNoRef;  // none before the first branch
  int end = 0;            // where it meets the others, or returns
  int length = 0;         // in instructions, up to where it is merged
  Ref count = kNoRef;     // the same of the merged ways, for a count hook
};

class Converter {
 public:
  Converter(Recorder& recorder, Region region) : recorder_(recorder), flow_(recorder.flow()), region_(region) {}

  std::optional<Next> run() {
    Way way;
    recorder_.allowInstructions(region_.end - recorder_.pc());
    if (!follow(recorder_.pc(), way) || !has_branched_) return std::nullopt;
    for (const auto& [index, value] : way.written) {
      if (index < flow_.liveTop(way.end)) recorder_.write(recorder_.slotOf(index), value);
    }
    if (way.count != kNoRef) {
      recorder_.coverInstructions(0);
      recorder_.countOff(way.count);
      recorder_.settleCount();
    }
    return Next{way.end, region_.end};
  }

 private:
  vm::Value seenIn(const Way& way, int index) const {
    const TraceValue* value = way.find(index);
    return value != nullptr ? value->seen : recorder_.observed(recorder_.slotOf(index));
  }
  TraceValue read(const Way& way, int index) {
    const TraceValue* value = way.find(index);
    return value != nullptr ? *value : recorder_.read(recorder_.slotOf(index));
  }
  TraceValue readTyped(const Way& way, Source source) {
    const TraceValue* value = way.find(source.index);
    return value != nullptr ? recorder_.typed(*value) : readSource(recorder_, source);
  }

  // The number, or when the way is not taken `otherwise`.
  TraceValue onlyIfTaken(const Way& way, TraceValue number, int otherwise) {
    if (way.is_taken == kNoRef) return number;
    dag::Builder& builder = recorder_.builder;
    const Ref harmless = number.is(Tag::Float) ? builder.floatConstant(dag::kF64, otherwise) : builder.i64(otherwise);
    number.payload = builder.select(way.is_taken, number.payload, harmless);
    return number;
  }

  std::optional<TraceValue> onNumbers(const Way& way, vm::Arithmetic operation, TraceValue left, TraceValue right) {
    using enum vm::Arithmetic;
    const bool is_on_floats = left.is(Tag::Float) || right.is(Tag::Float) || operation == Div;
    if (is_on_floats && operation != Unm && !vm::isBitwise(operation)) {
      right = onlyIfTaken(way, right, operation == Add || operation == Sub ? 0 : 1);
      // What follows waits for these whether their way is taken or not. A remainder is a call.
      if (operation == Div || operation == IDiv) steps_ += kMostRegionSteps / 3;
      if (operation == Mod) return std::nullopt;
    }
    return numberArithmetic(recorder_, operation, left, right);
  }

  // An operator on a wide integer or a vector.
  std::optional<TraceValue> native(vm::Metamethod event, const TraceValue& left, const TraceValue& right) {
    if (!left.seen.isBox() && !right.seen.isBox()) return std::nullopt;
    const TraceValue& other = left.seen.isBox() ? right : left;
    if (!other.seen.isBox() && !other.seen.isNumber()) return std::nullopt;
    return recordNativeOperator(recorder_, metamethodOf(recorder_, left.seen.isBox() ? left : right, event), left,
                                right);
  }

  std::optional<TraceValue> arithmetic(const Way& way, int pc) {
    const Calculation calculation = calculationAt(recorder_, pc, seenIn(way, flow_.at(pc).b()).isNumber());
    const TraceValue left = readTyped(way, calculation.left);
    const TraceValue right = readTyped(way, calculation.right);
    if (!left.seen.isNumber() || !right.seen.isNumber()) return native(eventOf(calculation.operation), left, right);
    return onNumbers(way, calculation.operation, left, right);
  }

  // Only of an element or a field that is there, since anything else may go to a metamethod.
  std::optional<TraceValue> tableRead(const Way& way, Bytecode code) {
    const Source key = code.opcode() == Opcode::GetTable ? Source::in(code.c())
                       : code.opcode() == Opcode::GetI   ? Source::of(vm::Value::ofInteger(code.c()))
                                                         : Source::of(recorder_.prototype()->constants[code.c()]);
    const vm::Value table = seenIn(way, code.b());
    const vm::Value seen_key = key.index < 0 ? key.constant : seenIn(way, key.index);
    if (!table.isTable() || !(seen_key.isInteger() ? seen_key.bits - 1 < table.table->length : key.index < 0))
      return std::nullopt;
    const vm::Value seen = vm::rawGet(table.table, seen_key);
    if (seen.isNil()) return std::nullopt;
    const TraceValue object = readTyped(way, Source::in(code.b()));
    TraceValue value = rawRead(recorder_, object, readTyped(way, key));
    value.seen = seen;
    return value.condition != kNoRef ? value : recorder_.typed(value);
  }

  std::optional<TraceValue> resultOf(const Way& way, int pc) {
    const Bytecode code = flow_.at(pc);
    switch (code.opcode()) {
      case Opcode::Move: return read(way, code.b());
      case Opcode::GetUpval: return readUpvalue(recorder_, code.b());
      case Opcode::GetTable:
      case Opcode::GetI:
      case Opcode::GetField: return tableRead(way, code);
      default:
        return vm::hasTrait(code.opcode(), vm::kLiteral) ? recorder_.constant(vm::literalAt(recorder_.prototype(), pc))
                                                         : arithmetic(way, pc);
    }
  }

  static TraceValue truth(Ref condition, bool holds) {
    TraceValue result = TraceValue::boolean(condition);
    result.seen = vm::Value::ofBoolean(holds);
    return result;
  }

  std::optional<TraceValue> comparison(const Way& way, Bytecode code) {
    const Comparison test = comparisonOf(recorder_, code);
    const auto seen = [&](Source source) { return source.index < 0 ? source.constant : seenIn(way, source.index); };
    const auto is_numeric = [&](Source source) { return seen(source).isNumber() || seen(source).isBox(); };
    const bool is_equality = test.event == vm::Metamethod::Eq;
    const bool are_names =
        is_equality && seen(test.left).tag == Tag::ShortString && seen(test.right).tag == Tag::ShortString;
    if (!are_names && (!is_numeric(test.left) || !is_numeric(test.right))) return std::nullopt;
    const TraceValue left = readTyped(way, test.left);
    const TraceValue right = readTyped(way, test.right);
    if (left.seen.isBox() || right.seen.isBox()) {
      if (!is_equality) return native(test.event, left, right);
      const Ref equal = recordNativeEquality(recorder_, left, right);
      return equal != kNoRef ? std::optional(truth(equal, vm::equalNative(left.seen, right.seen))) : std::nullopt;
    }
    if (is_equality) return truth(rawEquality(recorder_, left, right), vm::rawEqual(left.seen, right.seen));
    const bool or_equal = test.event == vm::Metamethod::Le;
    const auto without_nan = [&](const TraceValue& number) {
      return number.is(Tag::Float) && !recorder_.isConstant(number) ? onlyIfTaken(way, number, 0) : number;
    };
    const TraceValue first = without_nan(left);
    return truth(numberLess(recorder_, first, without_nan(right), or_equal),
                 (or_equal ? vm::numberLessEqual : vm::numberLess)(left.seen, right.seen));
  }

  // What a test looks at. Anything but a boolean is pinned to its type, which decides it.
  std::optional<TraceValue> tested(const Way& way, Bytecode code) {
    if (code.opcode() != Opcode::Test && code.opcode() != Opcode::TestSet) return comparison(way, code);
    const int index = code.opcode() == Opcode::Test ? code.a() : code.b();
    if (isTruthValue(seenIn(way, index))) return read(way, index);
    return has_branched_ ? std::optional(readTyped(way, Source::in(index))) : std::nullopt;
  }

  // Values of different types stay behind a branch: the next guard on the type would be as hard to predict.
  std::optional<TraceValue> select(Ref condition, const TraceValue& any_seen, const TraceValue& any_other) {
    dag::Builder& builder = recorder_.builder;
    const vm::Value seen = any_seen.seen;
    const auto is_boolean = [](const TraceValue& value) { return value.tag == kNoRef && isTruthValue(value.seen); };
    if (is_boolean(any_seen) && is_boolean(any_other)) {
      const Ref first = recorder_.truthOf(any_seen);
      return truth(builder.select(condition, first, recorder_.truthOf(any_other)), !seen.isFalsy());
    }
    if (seen.tag != any_other.seen.tag || seen.tag <= Tag::True) return std::nullopt;
    if (seen.isBox() && seen.box->type_code != any_other.seen.box->type_code) return std::nullopt;
    const TraceValue first = seen.isBox() ? recorder_.unbox(any_seen) : recorder_.typed(any_seen);
    const TraceValue second = seen.isBox() ? recorder_.unbox(any_other) : recorder_.typed(any_other);
    TraceValue result =
        seen.isBox()
            ? TraceValue::native(seen.tag, first.type_code, builder.select(condition, first.unboxed, second.unboxed))
            : TraceValue::of(seen.tag, builder.select(condition, first.payload, second.payload));
    result.seen = seen;
    return result;
  }

  // `way` is the one that the values seen take, where `condition` holds. If both return, so does the merged way, from
  // the place where the interpreter will.
  bool merge(Ref condition, Way& way, const Way& other) {
    const bool returns = region_.join == Region::kReturns;
    std::vector<int> indices;
    if (returns) indices.push_back(flow_.at(way.end).a());
    for (int index = 0; !returns && index < flow_.liveTop(way.end); ++index) {
      if (way.find(index) != nullptr || other.find(index) != nullptr) indices.push_back(index);
    }
    if (indices.size() > kMostSelects) return false;
    for (const int index : indices) {
      const TraceValue own = read(way, index);
      const std::optional<TraceValue> merged =
          select(condition, own, read(other, returns ? flow_.at(other.end).a() : index));
      if (!merged) return false;
      way.write(index, *merged);
    }
    if (way.count != kNoRef) way.count = recorder_.builder.select(condition, way.count, other.count);
    return true;
  }

  bool followTest(int pc, Way& way) {
    const Bytecode code = flow_.at(pc);
    const std::optional<TraceValue> value = tested(way, code);
    if (!value) return false;
    const bool holds = !value->seen.isFalsy();
    const Ref is_true = recorder_.truthOf(*value);
    const Ref as_seen = holds ? is_true : recorder_.builder.invert(is_true);
    const auto go = [&](bool truth_here, Way& along) {
      const bool jumps = truth_here == code.k();
      if (jumps && code.opcode() == Opcode::TestSet) {
        // Along this way a boolean is known, unless the register may hold other types too.
        const bool is_known = value->tag == kNoRef && isTruthValue(value->seen);
        along.write(code.a(), is_known ? recorder_.constant(vm::Value::ofBoolean(truth_here)) : *value);
      }
      if (code.opcode() == Opcode::Test && value->condition != kNoRef && along.find(code.a()) != nullptr)
        along.write(code.a(), recorder_.constant(vm::Value::ofBoolean(truth_here)));
      return follow(flow_.successorsOf(pc).targets[jumps], along);
    };
    if (recorder_.isConstant(as_seen)) return has_branched_ && go(holds, way);
    has_branched_ = true;
    Way other = way;
    way.narrow(recorder_.builder, as_seen);
    other.narrow(recorder_.builder, recorder_.builder.invert(as_seen));
    return go(holds, way) && go(!holds, other) && merge(as_seen, way, other);
  }

  bool follow(int pc, Way& way) {
    for (; (pc != region_.join || steps_ == 0) && flow_.at(pc).opcode() != Opcode::Return1;
         pc = flow_.successorsOf(pc).targets[0]) {
      const Bytecode code = flow_.at(pc);
      if (++steps_ > kMostRegionSteps) return false;
      ++way.length;
      if (vm::isTest(code.opcode())) return followTest(pc, way);
      if (code.opcode() == Opcode::Jmp) continue;
      const std::optional<TraceValue> result = resultOf(way, pc);
      if (!result) return false;
      way.write(code.a(), *result);
    }
    way.end = pc;
    if (recorder_.global->counts_instructions) way.count = recorder_.builder.constant(dag::kI32, way.length);
    return true;
  }

  Recorder& recorder_;
  const Flow& flow_;
  Region region_;
  int steps_ = 0;
  bool has_branched_ = false;
};

}  // namespace

// Walks all ways from the test at once, always moving the one that is furthest behind. They meet when one is left.
std::optional<Region> regionAt(const Flow& flow, int test) {
  if (!vm::isTest(flow.at(test).opcode())) return std::nullopt;
  uint64_t pending = 1;        // a bit for each instruction from the test on
  std::optional<int> way_out;  // kReturns, or a target that is behind or far ahead
  const auto leave_by = [&](int target) { return way_out.emplace(way_out.value_or(target)) == target; };
  int pc = test;
  for (; pending != 0; pending &= pending - 1) {
    pc = test + __builtin_ctzll(pending);
    if (pc != test && (pending & (pending - 1)) == 0 && !way_out) return Region{pc, pc};
    const Opcode opcode = flow.at(pc).opcode();
    if (opcode == Opcode::Return1 ? !leave_by(Region::kReturns) : !isSpeculable(opcode)) return std::nullopt;
    if (pc != test && flow.loopAt(pc) != nullptr) return std::nullopt;
    const Flow::Successors successors = flow.successorsOf(pc);
    for (const int target : std::span(successors.targets, successors.count)) {
      if (target > pc && target - test < kLongestRegion) {
        pending |= uint64_t{1} << (target - test);
      } else if (!leave_by(target) || (target > test && target <= pc)) {
        return std::nullopt;
      }
    }
  }
  return Region{way_out.value_or(Region::kReturns), pc + 2};
}

std::optional<Next> trySelect(Recorder& recorder) {
  // If a side trace starts here, one of the select's own guards has failed, and the same select would fail again.
  if ((recorder.steps() == 0 && recorder.trace().failures_in_a_row != 0) || !recorder.isWidened(ExitKind::Branch))
    return std::nullopt;
  const std::optional<Region> region = regionAt(recorder.flow(), recorder.pc());
  return region ? Converter(recorder, *region).run() : std::nullopt;
}

}  // namespace limb::jit
