// Lua's operations on any values, with their metamethods and errors.
//
// A resolve… function does all of an operation but call a metamethod, which it leaves to its caller: C code finishes
// with `complete`, and an instruction pushes a frame. Operands are references to the variables themselves, so that an
// error can name them.
#pragma once

#include "vm/object/number.h"
#include "vm/object/state.h"

namespace limb::vm {

// A result, or else a metamethod whose first result is the operation's.
struct Outcome {
  Value value;
  int argument_count = 0;
  bool negates = false;  // the operation's result is the opposite of the metamethod's
  Value arguments[3];

  // Assignment reads a value in the two pieces it was written in. Copying all its bytes would wait for both writes.
  Outcome(const Value& result) { value = result; }
  Outcome(const Value& handler, const Value& first, const Value& second) : argument_count(2) {
    value = handler;
    arguments[0] = first;
    arguments[1] = second;
  }

  bool needsCall() const { return argument_count != 0; }
};

// Keys that the program's text spells out make records, and computed ones soon make a dictionary.
enum class KeyOrigin : uint8_t { Computed, Literal };

Outcome resolveIndex(lua_State* state, const Value& object, const Value& key);
Outcome resolveNewIndex(lua_State* state, const Value& object, const Value& key, const Value& value,
                        KeyOrigin origin = KeyOrigin::Computed);
Outcome resolveArithmetic(lua_State* state, Arithmetic operation, const Value& left, const Value& right);
Outcome resolveLength(lua_State* state, const Value& object);
// The results of these three count only as true or false.
Outcome resolveEqual(lua_State* state, const Value& left, const Value& right);
Outcome resolveLess(lua_State* state, const Value& left, const Value& right);
Outcome resolveLessEqual(lua_State* state, const Value& left, const Value& right);
// Joins the `*count` values from `first`, from the right, counting down. When it asks for a call, the result belongs in
// first[*count - 1], and the rest is still to join. Otherwise the whole result is in *first.
Outcome resolveConcatenation(lua_State* state, Value* first, int* count);

// From a C frame: the result, calling the metamethod if need be. May move the stack.
Value callMetamethod(lua_State* state, const Outcome& outcome);
inline Value complete(lua_State* state, const Outcome& outcome) {
  return outcome.needsCall() ? callMetamethod(state, outcome) : Value(outcome.value.tag, outcome.value.bits);
}

bool rawEqual(const Value& left, const Value& right);
// `==` on two boxes, or on a box and a number in either order. The numeric library defines it.
bool equalNative(const Value& left, const Value& right);

// `left op right`, where the left is a box and its metamethod is one step of the machine, as most are. That needs no
// frame. It gives null, having done nothing, in any other case or when memory is short. Defined in vm/numeric too.
Box* tryCalculateNative(Global* global, Arithmetic operation, const Value& left, const Value& right);
// The same for an element of a limb.array that is a Lua number, given the __index or __newindex that would be called.
bool tryReadElement(const Value& handler, const Value& object, const Value& key, Value* result);
bool tryWriteElement(const Value& handler, const Value& object, const Value& key, const Value& value);

// Negative, zero or positive, by the locale's collation.
bool collatesByBytes();  // whether the locale has no rules for the order of strings
int compareStrings(const String* left, const String* right);

String* numberToString(lua_State* state, const Value& number);
// Joins strings and numbers. Null when there is another value among them, or memory is short.
String* tryConcatenate(Global* global, const Value* values, int count);

}  // namespace limb::vm
