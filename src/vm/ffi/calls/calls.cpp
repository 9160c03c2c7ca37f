// See calls.h.
//
// Each argument is cut into eightbytes, which go to their places in an image of the call. A trace then calls with those
// nodes in registers. The interpreter hands the image to libffi, which so never has to describe a union or a bit-field.
#include "vm/ffi/calls/calls.h"

#include <alloca.h>

#include <algorithm>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/calls/libffi.h"
#include "vm/ffi/data/conversions.h"
#include "vm/ffi/data/shortcuts.h"
#include "vm/ffi/ffi.h"

namespace limb::vm::ffi {
namespace {

using numeric::kFloat64;
using numeric::Piece;
using support::kFirstStackWord;
using support::RegisterClass;
using support::Word;

constexpr int kMostWordsOfVararg = 3;  // two, and one that aligns them
constexpr Format kWholeVector = kUint64.withLanes(2);

Format formatIn(RegisterClass kind, const Type* type) {
  if (kind == RegisterClass::None) return numeric::kNothing;
  if (kind == RegisterClass::Vector) return kWholeVector;
  return kind == RegisterClass::Integer ? kInt64 : isPassedAsWord(type) ? type->format : kFloat64;
}

class Image {
 public:
  // A recording fills in `pieces`, and the interpreter `words`.
  Image(Call& call, Word* words, Piece* pieces) : call_(call), words_(words), pieces_(pieces) {}

  const support::ArgumentPlaces& places() const { return places_; }

  void addWord(const Term& word) {
    put(places_.place(support::Passing::in(word.format.isFloat() ? RegisterClass::Float : RegisterClass::Integer))
            .words[0],
        word);
  }

  void add(Type* type, const Argument& value) {
    if (isPassedAsWord(type)) return addWord(wordFor(toScalar(call_, type, value, Conversion::OfArgument)));
    const support::Passing passing = checkedPassing(call_, type);
    const Place source = materialize(call_, type, value);
    const auto place = places_.place(passing);
    if (!place.isOnStack() && passing.classes[0] == RegisterClass::Vector)
      return put(place.words[0], load(kWholeVector, source.address, source.region()));
    for (uint32_t index = 0; index < passing.words; ++index) {
      const size_t mark = call_.mark();
      if (place.isOnStack()) {
        put(place.words[0] + static_cast<int>(index), loadEightbyte(call_, source, index));
      } else if (passing.classes[index] != RegisterClass::None) {
        put(place.words[index], bitcast(formatIn(passing.classes[index], type), loadEightbyte(call_, source, index)));
      }
      call_.release(mark);
    }
  }

 private:
  void put(int place, const Term& piece) {
    if (pieces_ != nullptr) {
      pieces_[place] = {piece.format, piece.node};
    } else {
      std::copy_n(piece.words, piece.format.wordCount(), words_ + place);
    }
  }

  Call& call_;
  Word* words_;
  Piece* pieces_;
  support::ArgumentPlaces places_;
};

Type* typeOfBoxedVararg(Call& call, Format format) {
  return derive(call, [format](TypeTable& types, lua_State* state) {
    if (!format.isVector()) return types.integer(state, format.bits <= 64 ? 64 : 128, format.isSigned());
    Type* lane = format.isFloat() ? types.floating(state, format.bits)
                                  : types.integer(state, std::max<int>(format.bits, 8), format.isSigned());
    return lane != nullptr ? types.vectorOf(state, lane, 16, true) : nullptr;
  });
}

// C's default promotions. As in LuaJIT, a Lua number is a double, and an array or a struct is passed by its address.
Type* typeOfVararg(Call& call, const Argument& value) {
  const Registry& registry = registryOf(call.global());
  if (value.value.isNumber()) return registry.double_type;
  if (value.value.tag == Tag::False || value.value.tag == Tag::True) return registry.int_type;
  if (value.value.isBox()) return typeOfBoxedVararg(call, value.boxFormat());
  Type* type = value.value.isCdata() ? placeOf(call, value).type->bare : nullptr;
  if (type == nullptr || type->isAggregate() || (type->isScalar() && !type->isNumber()))
    return registry.const_void_pointer;
  if (type->size > 16) call.fail("'%s' is too large for a variable argument", nameOf(type).text);
  if (type->kind == Kind::Float) return type->size < 8 ? registry.double_type : type;
  return type->isInteger() && type->size < 4 ? registry.int_type : type;
}

// An upper bound.
int stackWordsOf(Call& call, const Type* function) {
  const int count = call.argumentCount() - 1;
  const auto declared = static_cast<int>(function->parameters.size());
  if (count < declared || (count > declared && !function->is_variadic))
    call.fail("wrong number of arguments for function call: %s%d expected, got %d",
              function->is_variadic ? "at least " : "", declared, count);
  int64_t words = int64_t{count - declared} * kMostWordsOfVararg;
  for (const Type* parameter : function->parameters)
    words += isPassedAsWord(parameter) ? 1 : checkedPassing(call, parameter).words + 1;
  if (words > kMostStackWords)
    call.fail("the arguments take more than %d bytes", static_cast<int>(kMostStackWords * sizeof(Word)));
  return static_cast<int>(words);
}

void addArguments(Call& call, const Type* function, Image& image) {
  for (int index = 1; index < call.argumentCount(); ++index) {
    const size_t mark = call.mark();
    call.blame(luaL_argerror, index);
    const Argument value = call.argument(index);
    const bool is_declared = static_cast<size_t>(index) <= function->parameters.size();
    image.add(is_declared ? function->parameters[index - 1] : typeOfVararg(call, value), value);
    call.release(mark);
  }
  call.blame(nullptr, 0);
}

// A struct or a complex number is given as the cdata that it is in, and anything else as if it were read from there.
void giveMade(Call& call, const NewCdata& made) {
  const Type* type = made.place.type;
  if (type->isScalar() || type->is_boxed) return giveCopy(call, made.place);
  call.giveCdata(made.object);
}

void giveResult(Call& call, Type* type, const Returning& returning, const Word* words, const Piece* pieces) {
  if (type->kind == Kind::Void) return;
  const auto piece = [&](int index) {
    const Format format = returning.is_in_x87 ? kInt64 : formatIn(returning.classes[index], type);
    return call.input(format, words + index, pieces != nullptr ? pieces[index].node : 0);
  };
  if (type->kind == Kind::Reference) return giveValue(call, Place::at(type->element, piece(0)));
  if (type->kind == Kind::Boolean)
    return call.giveBoolean(differs(convert(kUint64.withBits(static_cast<int>(type->size) * 8), piece(0)), 0));
  if (type->kind == Kind::Pointer && type->size == 4)
    return giveScalar(call, type, convert(numeric::kUint32, piece(0)));
  if (isPassedAsWord(type)) return giveScalar(call, type, convert(formatOf(type), piece(0)));
  const NewCdata made = newZeroedCdata(call, type, type->size);
  for (int index = 0; index < 2; ++index) {
    if (returning.is_in_x87 || returning.classes[index] != RegisterClass::None)
      store(made.place.address + index * 8, piece(index), made.place.region());
  }
  giveMade(call, made);
}

// A result that is not in registers would have to be kept alive, or read, as the trace is being recorded.
bool isCompiled(const Registry& registry, const Type* result, const Returning& returning, int stack_words) {
  const bool reads_through = result->kind == Kind::Reference && !result->element->isAggregate();
  return !reads_through && !returning.is_in_x87 && !(returning.is_in_memory && registry.has_callbacks) &&
         stack_words <= support::kMostDirectStackWords;
}

}  // namespace

Term wordFor(const Term& scalar) { return scalar.format.isFloat() ? scalar : convert(kInt64, scalar); }

support::Passing checkedPassing(Call& call, const Type* type) {
  if (!type->hasFixedSize()) call.fail("the size of '%s' is unknown", nameOf(type).text);
  if (type->bare->alignment > 16)
    call.fail("'%s' is aligned to more than 16 bytes, and cannot be passed by value", nameOf(type).text);
  return passingOf(type);
}

Returning returningOf(Call& call, const Type* type) {
  if (type->kind == Kind::Void) return {};
  if (type->kind == Kind::Complex && type->size > 16) call.fail("'%s' cannot be returned", nameOf(type).text);
  const support::Passing passing = checkedPassing(call, type);
  return {{passing.classes[0], passing.classes[1]}, passing.is_in_memory && !returnsInX87(type), returnsInX87(type)};
}

void callFunction(Call& call, Type* function, const Term& address) {
  const Registry& registry = registryOf(call.global());
  Type* result = function->element;
  if (call.branch(equals(address, 0))) call.fail("attempt to call a null pointer");
  const Returning returning = returningOf(call, result);
  const int stack_words = stackWordsOf(call, function);
  if (!isCompiled(registry, result, returning, stack_words)) call.interpreter();
  const size_t size = kFirstStackWord + stack_words;
  auto* words = static_cast<Word*>(alloca(size * sizeof(Word)));
  std::fill_n(words, size, 0);
  static_assert(sizeof(Piece) == sizeof(Word));
  Piece* pieces = call.isRecorded() ? reinterpret_cast<Piece*>(words) : nullptr;
  Image image(call, words, pieces);
  const std::optional<NewCdata> made =
      returning.is_in_memory ? std::optional(newZeroedCdata(call, result, result->size)) : std::nullopt;
  if (made) image.addWord(made->place.address);
  addArguments(call, function, image);

  Word results[2] = {};
  const RegisterClass* classes = returning.classes;
  numeric::ForeignCall recorded{address.node,
                                {pieces, pieces != nullptr ? size : 0},
                                image.places(),
                                function->is_variadic,
                                registry.has_callbacks,
                                {classes[0], classes[1]},
                                {{formatIn(classes[0], result)}, {formatIn(classes[1], result)}}};
  if (made && made->place.is_immutable) call.interpreter();  // a trace would not expect the callee to write it
  if (call.isRecorded()) {
    call.tracer()->callForeign(recorded);
  } else {
    invoke(call.interpreter(), address.words[0], words, image.places(), returning, results);
  }
  made ? giveMade(call, *made)
       : giveResult(call, result, returning, results, call.isRecorded() ? recorded.results : nullptr);
}

bool tryCallPlainly(Call& call) {
  lua_State* state = call.interpreter();
  const Cdata* callee = state->base->cdata;
  const Type* type = typeOf(state->global, callee);
  const Type* function = type->kind == Kind::Pointer && type->size == sizeof(Word) ? type->element : type;
  if (function->kind != Kind::Function || std::ssize(function->parameters) != call.argumentCount() - 1) return false;
  Type* result = function->element;
  const Word address = *reinterpret_cast<const Word*>(callee->data());
  if (address == 0 || (result->kind != Kind::Void && !isPassedAsWord(result))) return false;
  Word image[kFirstStackWord];
  support::ArgumentPlaces places;
  const Value* argument = state->base;
  for (const Type* parameter : function->parameters) {
    const int place = places.placeInRegister(classOfWord(parameter));
    if (place < 0 || !tryMakeWord(state->global, parameter, *++argument, &image[place])) return false;
  }
  Word results[2] = {};
  const Returning returning{{classOfWord(result)}};
  invoke(state, address, image, places, returning, results);
  const Value value = tryRead(state->global, result, results);
  value.isNil() ? giveResult(call, result, returning, results, nullptr)
                : (pushWithBarrier(state, value), call.gavePushed());
  return true;
}

int finishForeignCall(lua_State* state) {
  Word scratch[numeric::kSmallScratchWords];
  Call call(state, kToNumber, {&state->base, 2}, scratch);
  Type* type = withoutReference(typeOf(state->global, state->base[0].cdata));
  Type* result = (type->kind == Kind::Pointer ? type->element : type)->element;
  giveResult(call, result, returningOf(call, result), static_cast<const Word*>(state->base[1].pointer), nullptr);
  return call.resultCount();
}

}  // namespace limb::vm::ffi
