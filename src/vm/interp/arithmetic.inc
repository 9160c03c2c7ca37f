// Handlers for the operators that give a value. A binary one skips the MMBIN after it.

// The expressions are in terms of `x` and `y`. Integers are unsigned here, so that they wrap.
#define INTEGER_RESULT(left, right, expression)                  \
  {                                                              \
    const uint64_t x = (left);                                   \
    [[maybe_unused]] const uint64_t y = (right);                 \
    *RA = Value(Tag::Integer, static_cast<uint64_t>(expression)); \
    NEXT(2);                                                     \
  }
#define FLOAT_RESULT(left, right, expression) \
  {                                           \
    const double x = (left);                  \
    const double y = (right);                 \
    Value* result = RA;                       \
    result->number = (expression);            \
    result->tag = Tag::Float;                 \
    NEXT(2);                                  \
  }

// `allows` says whether the integer expression can take its right operand.
#define ON_REGISTERS(name, allows, on_integers, on_floats)                                                \
  name : {                                                                                                \
    const Value* left = RB;                                                                               \
    const Value* right = RC;                                                                              \
    if (left->isInteger()) {                                                                              \
      if (LIKELY(right->isInteger() && (allows))) INTEGER_RESULT(left->bits, right->bits, on_integers)    \
      if (right->isFloat()) FLOAT_RESULT(static_cast<double>(left->integer), right->number, on_floats)    \
    } else if (LIKELY(left->isFloat())) {                                                                 \
      if (LIKELY(right->isFloat())) FLOAT_RESULT(left->number, right->number, on_floats)                  \
      if (right->isInteger()) FLOAT_RESULT(left->number, static_cast<double>(right->integer), on_floats)  \
    }                                                                                                     \
    goto other_operands;                                                                                   \
  }
#define ON_REGISTERS_AS_FLOATS(name, on_floats)                                                            \
  name : {                                                                                                 \
    const Value* left = RB;                                                                                \
    const Value* right = RC;                                                                               \
    if (LIKELY(left->isFloat() && right->isFloat())) FLOAT_RESULT(left->number, right->number, on_floats)  \
    if (left->isNumber() && right->isNumber()) FLOAT_RESULT(floatOf(*left), floatOf(*right), on_floats)    \
    goto other_operands;                                                                                    \
  }
#define ON_INTEGER(name, on_integers, on_floats)                                                 \
  name : {                                                                                       \
    const Value* left = RB;                                                                      \
    if (LIKELY(left->isInteger())) INTEGER_RESULT(left->bits, pc->integer, on_integers)          \
    if (left->isFloat()) FLOAT_RESULT(left->number, static_cast<double>(pc->integer), on_floats) \
    goto other_operands;                                                                          \
  }
#define ON_FLOAT(name, on_floats)                                                                  \
  name : {                                                                                         \
    const Value* left = RB;                                                                        \
    if (LIKELY(left->isFloat())) FLOAT_RESULT(left->number, pc->number, on_floats)                 \
    if (left->isInteger()) FLOAT_RESULT(static_cast<double>(left->integer), pc->number, on_floats) \
    goto other_operands;                                                                            \
  }
#define ARITHMETIC(name, allows, on_integers, on_floats) \
  ON_REGISTERS(name, allows, on_integers, on_floats)     \
  ON_INTEGER(name##Integer, on_integers, on_floats)      \
  ON_FLOAT(name##Float, on_floats)

#define BITWISE_ON_INTEGER(name, expression)                                           \
  name : {                                                                             \
    const Value* left = RB;                                                            \
    if (LIKELY(left->isInteger())) INTEGER_RESULT(left->bits, pc->integer, expression) \
    goto other_operands;                                                                \
  }
#define BITWISE(name, on_registers, on_integer)                                                                 \
  name : {                                                                                                      \
    const Value* left = RB;                                                                                     \
    const Value* right = RC;                                                                                    \
    if (LIKELY(left->isInteger() && right->isInteger())) INTEGER_RESULT(left->bits, right->bits, on_registers) \
    goto other_operands;                                                                                         \
  }                                                                                                             \
  BITWISE_ON_INTEGER(name##Integer, on_integer)

  ARITHMETIC(Add, true, x + y, x + y)
  ARITHMETIC(Sub, true, x - y, x - y)
  ARITHMETIC(Mul, true, x * y, x * y)
  ARITHMETIC(Mod, right->integer != 0, floorModulo(x, y), floatModulo(x, y))
  ARITHMETIC(IDiv, right->integer != 0, floorDivide(x, y), std::floor(x / y))
  ON_INTEGER(ModPowerOfTwo, x & (y - 1), floatModulo(x, y))
  ON_INTEGER(IDivPowerOfTwo, static_cast<int64_t>(x) >> pc->c, std::floor(x / y))
  ON_REGISTERS_AS_FLOATS(Div, x / y)
  ON_FLOAT(DivFloat, x / y)
  ON_REGISTERS_AS_FLOATS(Pow, floatPower(x, y))
  ON_FLOAT(PowFloat, floatPower(x, y))
  BITWISE(BAnd, x & y, x & y)
  BITWISE(BOr, x | y, x | y)
  BITWISE(BXor, x ^ y, x ^ y)
  BITWISE(Shl, shiftLeft(x, y), x << y)
  BITWISE(Shr, shiftRight(x, y), x >> y)
  BITWISE_ON_INTEGER(IntegerShl, shiftLeft(y, x))

other_operands: {
  const Instruction* written = pc + 1;
  const auto event = static_cast<Metamethod>(written->c);
  if (event == Metamethod::Count) goto general;
  const Value* left = offsetBy(base, written->a);
  const Value constant(static_cast<Tag>(written->b & UINT8_MAX), static_cast<uint64_t>(written->integer));
  const Value* right = (written->b & kConstantOperand) != 0 ? &constant : offsetBy(base, written->b);
  const auto operation = static_cast<Arithmetic>(written->c - static_cast<int>(Metamethod::Add));
  if (left->isBox()) {
    const Box* result = hooksEvents(state) ? nullptr : tryCalculateNative(global, operation, *left, *right);
    if (result == nullptr) goto general;
    *RA = Value::ofObject(result);
    NEXT(2);  // the result may be in any register, so this is no place to collect
  }
  if (!left->isNumber()) CALL_METAMETHOD(event, *left, *right);
  if (!tryArithmetic(operation, *left, *right, RA)) goto general;
  NEXT(2);
}

Negate: {
  const Value* operand = RB;
  if (!operand->isNumber()) CALL_METAMETHOD(Metamethod::Unm, *operand, *operand);
  *RA = operand->isFloat() ? Value::ofFloat(-operand->number) : Value(Tag::Integer, 0 - operand->bits);
  NEXT(1);
}

BNot:
  if (UNLIKELY(!RB->isInteger())) goto general;
  *RA = Value(Tag::Integer, ~RB->bits);
  NEXT(1);

Not:
  RA->tag = RB->isFalsy() ? Tag::True : Tag::False;
  NEXT(1);

Length: {
  const Value* object = RB;
  if (LIKELY(object->isTable() && lacksMetamethod(object->table, Metamethod::Len))) {
    *RA = Value::ofInteger(borderOf(object->table));
    NEXT(1);
  }
  if (!object->isString()) CALL_METAMETHOD(Metamethod::Len, *object, *object);
  *RA = Value(Tag::Integer, object->string->length);
  NEXT(1);
}

Concat: {
  const String* result = tryConcatenate(global, RA, pc->b);
  if (UNLIKELY(result == nullptr)) goto general;
  *RA = Value::ofObject(result);
  NEXT_AFTER_ALLOCATING(1);
}
