// Handlers for pairs of instructions: the first one's fastest case, and then a direct jump in place of a dispatch.

#define CACHED_FIELD_OR(handler, operand)                    \
  {                                                          \
    const Value* value = fieldByInlineCache(*(operand), pc); \
    if (UNLIKELY(value == nullptr)) goto handler;            \
    *RA = *value;                                            \
  }

#define FIRST_Move *RA = *RB;
#define FIRST_Load *RA = Value(static_cast<Tag>(pc->c), static_cast<uint64_t>(pc->integer));
#define FIRST_GetUpvalue *RA = *share(UPVALUE(pc->b)->location);
#define FIRST_GetGlobal CACHED_FIELD_OR(GetGlobal, UPVALUE(pc->b)->location)
#define FIRST_GetField CACHED_FIELD_OR(GetField, RB)
#define FIRST_Self GET_METHOD()
#define FIRST_Iterate ITERATE()

#define PAIR(first, second) \
  first##_##second : FIRST_##first pc += 1; \
  goto second;
#include "vm/interp/pairs.def"
#undef PAIR
