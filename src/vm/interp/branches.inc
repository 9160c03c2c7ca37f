// Handlers for tests, jumps and numeric loops. A test that does not jump skips its JMP.

#define DECIDE(sense, condition)           \
  {                                        \
    if ((condition) == (sense)) JUMP();    \
    NEXT(2);                               \
  }
#define TEST(name, body, ...)                    \
  Unless##name : body(false, __VA_ARGS__)        \
  If##name : body(true, __VA_ARGS__)

#define WHETHER(sense, condition) DECIDE(sense, condition)

// Cdata can equal a constant of any type, as a null pointer does nil.
#define MATCHES(sense, condition)                \
  {                                              \
    if (condition) DECIDE(sense, true)           \
    if (UNLIKELY(RA->isCdata())) goto general;   \
    DECIDE(sense, false)                         \
  }

#define EQUAL(sense, other)                                                                  \
  {                                                                                          \
    const Value* left = RA;                                                                  \
    const Value* right = (other);                                                            \
    if (left->tag == right->tag) {                                                           \
      if (LIKELY(hasTag(kEqualByPayload, left->tag))) DECIDE(sense, left->bits == right->bits) \
      if (left->tag <= Tag::True) DECIDE(sense, true)                                        \
      if (left->isFloat()) DECIDE(sense, left->number == right->number)                      \
      if (left->isTable()) {                                                                 \
        if (left->table == right->table) DECIDE(sense, true)                                 \
        if (!lacksMetamethod(left->table, Metamethod::Eq)) CALL_METAMETHOD(Metamethod::Eq, *left, *right); \
        if (lacksMetamethod(right->table, Metamethod::Eq)) DECIDE(sense, false)              \
      }                                                                                      \
    } else if (!hasTag(kNumeric, left->tag) || !hasTag(kNumeric, right->tag)) {              \
      if (LIKELY(!left->isCdata() && !right->isCdata())) DECIDE(sense, false)                \
    } else if (left->isNumber() && right->isNumber()) {                                      \
      DECIDE(sense, numbersEqual(*left, *right))                                             \
    }                                                                                        \
    goto general;                                                                            \
  }

#define ORDER(sense, relation, exactly, event)                                                                  \
  {                                                                                                      \
    const Value* left = RA;                                                                              \
    const Value* right = RB;                                                                             \
    if (LIKELY(left->isInteger() && right->isInteger())) DECIDE(sense, left->integer relation right->integer) \
    if (LIKELY(left->isFloat() && right->isFloat())) DECIDE(sense, left->number relation right->number) \
    if (left->isNumber() && right->isNumber()) DECIDE(sense, exactly(*left, *right))                     \
    if (left->isString() && right->isString()) DECIDE(sense, compareStrings(left->string, right->string) relation 0) \
    CALL_METAMETHOD(event, *left, *right);                                                                                        \
  }

// `settles` says whether a value that is not a number simply fails the test.
#define AGAINST_IMMEDIATE(sense, relation, settles)                                     \
  {                                                                                     \
    const Value* left = RA;                                                             \
    if (LIKELY(left->isInteger())) DECIDE(sense, left->integer relation pc->immediate)  \
    if (left->isFloat()) DECIDE(sense, left->number relation pc->immediate)             \
    if (settles) DECIDE(sense, false)                                                   \
    goto general;                                                                       \
  }

  TEST(Equal, EQUAL, RB)
  TEST(EqualConstant, EQUAL, constantOf(pc))
  TEST(EqualTag, MATCHES, RA->tag == static_cast<Tag>(pc->c))
  TEST(EqualString, MATCHES, RA->string == constantOf(pc)->string && RA->tag == Tag::ShortString)
  TEST(True, WHETHER, !RA->isFalsy())
  TEST(Less, ORDER, <, numberLess, Metamethod::Lt)
  TEST(LessEqual, ORDER, <=, numberLessEqual, Metamethod::Le)
  TEST(EqualImmediate, AGAINST_IMMEDIATE, ==, !left->isBox() && !left->isCdata())
  TEST(LessImmediate, AGAINST_IMMEDIATE, <, false)
  TEST(LessEqualImmediate, AGAINST_IMMEDIATE, <=, false)
  TEST(GreaterImmediate, AGAINST_IMMEDIATE, >, false)
  TEST(GreaterEqualImmediate, AGAINST_IMMEDIATE, >=, false)

SetUnlessTrue:
  if (!RB->isFalsy()) NEXT(2);
  *RA = *RB;
  JUMP();

SetIfTrue:
  if (RB->isFalsy()) NEXT(2);
  *RA = *RB;
  JUMP();

Jump:
JumpOfTest:
  JUMP();

#define JUMP_BACK()                                                   \
  do {                                                                \
    if (UNLIKELY(--pc->counter <= 0) || INTERRUPTED()) goto back_edge; \
    JUMP();                                                           \
  } while (false)

JumpBack:
JumpBackOfTest:
  JUMP_BACK();

ForPrep: {
  Value* loop = RA;
  if (UNLIKELY(!isPlainIntegerLoop(loop))) {
    SAVE_POSITION();
    if (startNumericLoop(state, loop)) NEXT(1);
    JUMP();
  }
  if (LIKELY(startIntegerLoop(loop, loop[kForGivenLimit].integer))) NEXT(1);
  JUMP();
}

ForLoop: {
  Value* loop = RA;
  if (LIKELY(loop[kForStep].isInteger())) {
    const uint64_t remaining = loop[kForLimit].bits;
    if (UNLIKELY(remaining == 0)) NEXT(1);
    const uint64_t index = loop[kForIndex].bits + loop[kForStep].bits;
    loop[kForLimit].bits = remaining - 1;
    if (kCopiesIndex) loop[kForIndex].bits = index;
    loop[kForVariable] = Value(Tag::Integer, index);
    JUMP_BACK();
  }
  if (!stepFloatLoop(loop)) NEXT(1);
  JUMP_BACK();
}

IteratePrep:
  if (UNLIKELY(!RA[kForGivenClosing].isFalsy())) goto general;
  startTraversal(RA);
  JUMP();

IterateLoop: {
  Value* loop = RA;
  if (UNLIKELY(loop[kForKey].isNil())) NEXT(1);
  loop[kForControl] = loop[kForKey];
  for (int index = 1; index < movedResults(pc->c); ++index) loop[kForControl + index] = loop[kForKey + index];
  JUMP_BACK();
}
