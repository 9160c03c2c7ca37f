// One call of a numeric operation: its arguments, results and errors, whether it is being run or recorded.
//
// An operation makes every check before its first effect, since a failed guard runs the whole call again. Failing and
// declining leave by longjmp, so an operation holds nothing with a destructor.
#pragma once

#include "support/assembly.h"
#include "support/calling_convention.h"
#include "vm/numeric/machine/terms.h"
#include "vm/object/builtin.h"

namespace limb::vm {
struct Global;
}

namespace limb::vm::numeric {

class Call;
struct Array;

// What an operation can be applied to, as bits.
enum Subject : uint8_t {
  kIntegers = 1,
  kIntegerLanes = 2,
  kFloatLanes = 4,
  kMasks = 8,
  kArrays = 16,
  kForeign = 32,  // the FFI's operations, which need only kSmallScratchWords
  kVectors = kIntegerLanes | kFloatLanes,
  kIntegral = kIntegers | kIntegerLanes,
  kNumeric = kIntegers | kVectors,
};

Subject subjectOf(Format format);

// Where scripts find an operation. Its key there is the last part of its name.
enum class Role : uint8_t {
  Method,        // of its subjects; in their metatable, if the key starts with "__"
  TypeFunction,  // of its subjects' types, as a closure over the type's code; "__call" goes in the type's metatable
  Function,      // of its subjects' module
  Hidden,        // handed out by another operation
};

int runOperation(lua_State* state);

struct Operation : Builtin {
  void (*recipe)(Call&);
  uint8_t subjects;
  Role role;
  Primitive primitive;  // for a recipe that serves several operations

  constexpr Operation(const char* qualified_name, int subject_bits, void (*body)(Call&),
                      Primitive variant = Primitive::None, Role place = Role::Method)
      : Builtin{qualified_name, runOperation}, recipe(body), subjects(subject_bits), role(place), primitive(variant) {}
  constexpr Operation(const char* qualified_name, int subject_bits, void (*body)(Call&), Role place)
      : Operation(qualified_name, subject_bits, body, Primitive::None, place) {}

  // For an operation that is too short for the machine's overhead. It must give what the recipe gives.
  constexpr Operation withFastForm(FastFunction form, FastEffects touched = FastEffects::None) const {
    Operation copy = *this;
    copy.fast = form;
    copy.effects = touched;
    return copy;
  }

  const char* key() const;
  bool isMetamethod() const { return key()[0] == '_'; }
};

// Null when the builtin is not one of these.
inline const Operation* operationOf(const Builtin* builtin) {
  return builtin != nullptr && builtin->function == runOperation ? static_cast<const Operation*>(builtin) : nullptr;
}

constexpr size_t kSmallScratchWords = 512;

// A value that an operation works on: one of its arguments, or something that it has read from one.
struct Argument {
  Value value;
  uint32_t node;

  Format boxFormat() const;  // kNothing for other values
};

// A term without its value, which outlasts Machine::release.
struct Piece {
  Format format;
  uint32_t node;
};

struct ForeignCall {
  uint32_t function;
  std::span<const Piece> image;  // as in support/calling_convention.h, with kNothing in the places that are not used
  support::ArgumentPlaces places;
  bool is_variadic;
  bool may_run_lua;
  support::RegisterClass classes[2];
  Piece results[2];  // the tracer sets their nodes
};

struct AssemblyCall {
  const support::Assembly* assembly;
  Purity purity;
  bool is_volatile;
  std::span<const Piece> inputs;
  std::span<Piece> outputs;  // the tracer sets their nodes
};

// Arguments count from 0, and -1 is the function.
class Tracer : public StepTracer {
 public:
  // Guards the argument's type, and gives its payload; a box's is its value.
  virtual uint32_t argument(int index) = 0;
  // Guards the identity of an argument that is an object.
  virtual void pin(int index) = 0;
  // Tag::True stands for a boolean.
  virtual void give(Tag tag, const Term& term) = 0;
  virtual void giveConstant(const Value& value) = 0;
  virtual void giveArgument(int index) = 0;
  // Guards a condition that holds now and is not needed, unless that has failed here before. Gives whether it has.
  virtual bool guess(uint32_t condition) = 0;
  // An array over the memory of argument 0. `seen` is what it holds in this run.
  virtual void giveView(const Array& seen, const Term& data, const Term& length) = 0;
  // The operation raises an error, or needs the library. These do not return.
  virtual void decline() = 0;
  // It needs the library only this once, to fill a cache.
  virtual void postpone() = 0;

  // What the FFI needs besides. The first guards the type of a table's own field, and the second relies on its value.
  virtual Argument field(const Argument& table, const Value& key) = 0;
  virtual void watch(Table* table, String* key) = 0;
  virtual void pin(const Argument& object) = 0;
  virtual uint32_t allocate(size_t size) = 0;  // a cell, whose header is stored next
  virtual void giveString(const Term& data, const Term& length) = 0;
  virtual void callForeign(ForeignCall& call) = 0;
  virtual void runAssembly(AssemblyCall& call) = 0;

 protected:
  ~Tracer() = default;
};

class Call : public Machine {
 public:
  // The function is just before them. They are found through a variable, since a stack can move.
  struct Arguments {
    const Value* const* first;
    int count;
  };
  Call(lua_State* state, const Operation& operation, Arguments arguments, std::span<Word> scratch,
       Tracer* tracer = nullptr)
      : Machine(tracer, scratch),
        state_(state),
        operation_(operation),
        arguments_(arguments.first),
        count_(arguments.count),
        tracer_(tracer) {}

  const Operation& operation() const { return operation_; }
  Primitive primitive() const { return operation_.primitive; }
  int argumentCount() const { return count_; }
  int resultCount() const { return result_count_; }

  Argument argument(int index);                             // nil past the last
  Argument field(const Argument& table, const Value& key);  // raw
  bool hasArgument(int index) { return !argument(index).value.isNil(); }
  // A number, a box's value, or an object's address.
  Term payload(const Argument& argument);
  // The same divisor, which a trace takes as a constant if it is wide and has not been seen to change.
  Term likelyConstant(const Term& divisor);
  // An argument, or the closure's upvalue, that the trace is specialized to.
  Value pinnedArgument(int index);
  Value pinned(const Argument& object);
  Value upvalue();
  Value watchedField(Table* table, String* key);
  // The type that a Role::TypeFunction belongs to.
  Format ownType();
  Global* global() const;
  Tracer* tracer() const { return tracer_; }  // or null
  // For work that is left to the library. A trace calls the operation as it does any C function.
  lua_State* interpreter();
  lua_State* interpreterOnce();  // for work whose result is kept, so that a later recording can do without it

  void giveBox(const Term& term);
  void giveNumber(const Term& term);  // a scalar of up to 64 bits, as a Lua number
  void giveBoolean(const Term& condition);
  void givePointer(const Term& address) { give(Tag::LightUserdata, address); }
  void giveCdata(const Term& object) { give(Tag::Cdata, object); }
  void giveString(const Term& data, const Term& length);
  void giveConstant(const Value& value);
  void giveArgument(int index);
  // These count a result that was pushed on the interpreter's stack, or popped from it.
  void gavePushed() { ++result_count_; }
  void tookResult() { --result_count_; }

  // From here on a failure is raised by this function, which is given the number.
  using Complaint = int (*)(lua_State* state, int number, const char* cause);
  void blame(Complaint complaint, int number) {
    complaint_ = complaint;
    blamed_ = number;
  }
  [[noreturn]] [[gnu::format(printf, 2, 3)]] void fail(const char* format, ...);
  [[noreturn]] void failType(const Argument& argument, const char* expected);

 private:
  void give(Tag tag, const Term& term);
  void push(const Value& value);

  lua_State* state_;
  const Operation& operation_;
  const Value* const* arguments_;
  int count_;
  int result_count_ = 0;
  Tracer* tracer_;
  Complaint complaint_ = nullptr;
  int blamed_ = 0;
};

// `left == right` for the two arguments, of which at least one is a box. It never fails, and needs no state.
extern const Operation kEquality;

}  // namespace limb::vm::numeric
