// Handlers that make, read and write tables. A nil is the answer only where there is no metatable to ask.

#define GET_FIELD(operand)                                                                      \
  {                                                                                             \
    const Value* object = (operand);                                                            \
    const Value* value = fieldByInlineCache(*object, pc);                                       \
    if (LIKELY(value != nullptr)) {                                                             \
      *RA = *value;                                                                             \
      NEXT(1);                                                                                  \
    }                                                                                           \
    if (LIKELY(object->isTable())) value = fieldByStateCache(global, object->table, pc);        \
    if (UNLIKELY(value == nullptr)) value = findField(global, *object, pc);                     \
    if (UNLIKELY(value == nullptr)) CALL_METAMETHOD(Metamethod::Index, *object, *constantOf(pc)); \
    *RA = *value;                                                                               \
    NEXT(1);                                                                                    \
  }

GetGlobal:
  GET_FIELD(share(UPVALUE(pc->b)->location))
GetField:
  GET_FIELD(RB)

#define GET_METHOD()                                                                            \
  {                                                                                             \
    const Value* object = RB;                                                                   \
    const Value* method = LIKELY(object->isTable()) ? fieldByStateCache(global, object->table, pc) \
                          : object->isString()      ? stringMethodByStateCache(global, constantOf(pc)->string) \
                                                    : nullptr;                                  \
    if (UNLIKELY(method == nullptr)) method = findField(global, *object, pc);                   \
    if (UNLIKELY(method == nullptr)) goto method_by_call;                                       \
    Value* function = RA;                                                                       \
    function[1] = *object;                                                                      \
    function[0] = *method;                                                                      \
  }

Self:
  GET_METHOD()
  NEXT(1);

method_by_call:
  first = tryPushMetamethod(global, base, pc, Metamethod::Index, *RB, *constantOf(pc));
  if (first != nullptr) RA[1] = *RB;
  goto metamethod_pushed;

#define GET_ELEMENT(table, index)                                                \
  if (LIKELY((index) < (table)->length)) {                                       \
    const ArrayKind kind = (table)->array_kind;                                  \
    if (kind == ArrayKind::Any) {                                                \
      const Value* element = static_cast<const Value*>((table)->array) + (index); \
      if (LIKELY(!element->isNilOrExclusive())) {                                \
        *RA = *element;                                                          \
        NEXT(1);                                                                 \
      }                                                                          \
    } else if (const Value element = elementAt(table, index); !element.isNil()) { \
      *RA = element;                                                             \
      NEXT(1);                                                                   \
    }                                                                            \
  } else if ((table)->shape->metatable == nullptr && !isDictionary(table)) {     \
    RA->tag = Tag::Nil;                                                          \
    NEXT(1);                                                                     \
  }

GetTable: {
  if (UNLIKELY(!RB->isTable())) CALL_METAMETHOD(Metamethod::Index, *RB, *RC);
  const Table* table = RB->table;
  const Value* key = RC;
  if (LIKELY(key->isInteger())) {
    const uint64_t index = key->bits - 1;
    GET_ELEMENT(table, index)
  } else if (key->tag == Tag::ShortString) {
    const Value* place = findThroughIndex(global, table, key->string);
    if (UNLIKELY(place == nullptr)) CALL_METAMETHOD(Metamethod::Index, *RB, *key);
    *RA = *place;
    NEXT(1);
  }
  if (UNLIKELY(!tryGet(global, table, *key, RA))) CALL_METAMETHOD(Metamethod::Index, *RB, *key);
  NEXT(1);
}

GetElement: {
  if (UNLIKELY(!RB->isTable())) CALL_METAMETHOD(Metamethod::Index, *RB, Value::ofInteger(pc->integer + 1));
  const Table* table = RB->table;
  const uint64_t index = pc->integer;
  GET_ELEMENT(table, index)
  const Value key(Tag::Integer, index + 1);
  if (UNLIKELY(!tryGet(global, table, key, RA))) CALL_METAMETHOD(Metamethod::Index, *RB, key);
  NEXT(1);
}

#define CALL_NEWINDEX(object, key, value)                       \
  first = tryPushNewIndex(global, base, pc, object, key, value); \
  if (first == nullptr || state->hook_mask != 0) goto general;  \
  end = first + 4;                                              \
  goto call_metamethod

#define SET_FIELD(target, source)                                                         \
  {                                                                                       \
    const Value* object = (target);                                                       \
    if (UNLIKELY(!object->isTable())) {                                                   \
      CALL_NEWINDEX(*object, *constantOf(pc), *(source));                                 \
    }                                                                                     \
    Table* table = object->table;                                                         \
    const Value* value = (source);                                                        \
    if (LIKELY(table->shape_id == pc->shape_id)) {                                        \
      Value* slot = offsetBy(table->slots, pc->c);                                        \
      if (UNLIKELY(slot->isNil() && !lacksMetamethod(table, Metamethod::NewIndex))) goto general; \
      *slot = *value;                                                                     \
      writeBarrier(global, table, slot);                                                  \
      NEXT(1);                                                                            \
    }                                                                                     \
    if (lacksMetamethod(table, Metamethod::NewIndex) &&                                   \
        tryAddFieldByHint(global, table, constantOf(pc)->string, *value, pc))             \
      NEXT(1);                                                                            \
    if (LIKELY(tryStoreField(global, table, *value, pc))) NEXT(1);                        \
    CALL_NEWINDEX(*object, *constantOf(pc), *value);                                                                              \
  }
#define CONSTANT_BESIDE_KEY offsetBy(constantOf(pc), static_cast<int16_t>(pc->b))

SetGlobal:
  SET_FIELD(share(UPVALUE(pc->a)->location), RB)
SetGlobalConstant:
  SET_FIELD(share(UPVALUE(pc->a)->location), CONSTANT_BESIDE_KEY)
SetField:
  SET_FIELD(RA, RB)
SetFieldConstant:
  SET_FIELD(RA, CONSTANT_BESIDE_KEY)

#define SET_INDEXED(key, source)                                                                        \
  {                                                                                                     \
    if (UNLIKELY(!RA->isTable())) {                                                                     \
      CALL_NEWINDEX(*RA, key, *(source));                                                               \
    }                                                                                                   \
    Table* table = RA->table;                                                                           \
    const Value* value = (source);                                                                      \
    if (LIKELY((key).isInteger() && lacksMetamethod(table, Metamethod::NewIndex) &&                     \
               tryStoreElement(global, table, (key).bits - 1, *value)))                                 \
      NEXT(1);                                                                                          \
    if (LIKELY(tryStore(global, table, key, *value))) NEXT(1);                                          \
    CALL_NEWINDEX(*RA, key, *value);                                                                    \
  }

SetTable:
  SET_INDEXED(*RB, RC)
SetTableConstant:
  SET_INDEXED(*RB, constantOf(pc))
SetElement:
  SET_INDEXED(Value::ofInteger(pc->b), RC)
SetElementConstant:
  SET_INDEXED(Value::ofInteger(pc->b), constantOf(pc))

NewTable: {
  if (UNLIKELY(global->heap.is_overdrawn)) goto general;
  const Table* table = newTableAt(global, &pc->site);
  *RA = Value(Tag::Table, table);
  NEXT_AFTER_ALLOCATING(2);
}

SetList: {
  const Value* values = RA + 1;
  SAVE_POSITION();
  setList(state, values[-1].table, pc->c, values, pc->b == kOpenList ? state->top - values : pc->b);
  NEXT(1);
}
