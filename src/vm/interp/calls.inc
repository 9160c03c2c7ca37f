// Handlers for calls and returns. None of them calls a hook on entry; see `hooked_transfer`.

// The frame at `base` is pushed, and has its arguments up to `end`. A function that is not quickened has no heat.
#define ENTER_FUNCTION()                                                                                      \
  {                                                                                                           \
    Prototype* prototype = base[-1].closure->prototype;                                                       \
    if (UNLIKELY(prototype->heat <= 1 || base + prototype->frame_size > state->stack_limit) || INTERRUPTED()) \
      goto enter_slowly;                                                                                      \
    --prototype->heat;                                                                                        \
    pc = prototype->instructions;                                                                             \
    for (const Value* last = base + prototype->parameter_count; UNLIKELY(end < last); ++end) end->tag = Tag::Nil; \
    state->top = end;                                                                                         \
    DISPATCH();                                                                                               \
  }
#define CALL()                                                    \
  if (UNLIKELY(first->tag != Tag::LuaClosure)) goto call_c_function;  \
  CallWord::make(Tag::LuaClosure, CallKind::Lua, pc).storeIn(first);  \
  base = first + 1;                                               \
  ENTER_FUNCTION()

#define ITERATE()                                                                                      \
  first = RA;                                                                                          \
  if (UNLIKELY(!tryIterate(global, first - kForKey))) goto call_iterator;                              \
  for (int variable = 2; UNLIKELY(variable < pc->c - 1); ++variable) first[variable].tag = Tag::Nil;

Iterate:
  ITERATE()
  NEXT(1);

call_iterator:
  copyIteratorCall(first - kForKey);
  end = first + kIteratorCallSize;
  goto call;

CallOpen:
  first = RA;
  end = state->top;
call:
  CALL()

Call:
  first = RA;
  end = RB;
  CALL()

call_handler:
  state->top = end;
  if (first->tag != Tag::LuaClosure) {
    SAVE_POSITION();
    transfer = startCall(state, first, CallWord::make(Tag::Nil, CallKind::Lua, pc).with(CallWord::kThroughHandler));
    goto act;
  }
  CallWord::make(Tag::LuaClosure, CallKind::Lua, pc).with(CallWord::kThroughHandler).storeIn(first);
  base = first + 1;
enter_function:
  ENTER_FUNCTION()

TailCall:
  first = RA;
  end = pc->b == kOpenList ? state->top : RB;
  if (first->tag == Tag::LuaClosure) {
    if (UNLIKELY(hasOpenUpvalue(state, base))) closeUpvalues(state, base);
    Value* slot = Frame{base, pc}.calledSlot();
    slot->closure = first->closure;
    CallWord::of(slot).with(CallWord::kTailCalled).storeIn(slot);
    base = slot + 1;
    Value* to = base;
    for (const Value* from = first + 1; from < end; ++from) *to++ = *from;
    end = to;
    goto enter_function;
  }
call_c_function: {
  const Builtin* builtin = nullptr;
  CFunction function = first->function;
  if (LIKELY(first->tag == Tag::Builtin)) {
    builtin = first->builtin;
    if (builtin == global->type_function && pc->c == 2 && end > first + 1) {
      *first = Value(Tag::ShortString, nameOfType(global, first[1].tag));
      NEXT(1);
    }
    function = builtin->function;
  } else if (first->tag == Tag::CClosure) {
    builtin = first->c_closure->builtin;
    function = first->c_closure->function;
  } else if (UNLIKELY(first->tag != Tag::LightFunction)) {
    if (pc->plain == static_cast<uint8_t>(Handler::TailCall) || !tryInsertCallHandler(global, first, end)) goto general;
    ++end;
    if (kLanguage.counts_extra_arguments) goto call_handler;
    goto call;
  }
  if (builtin != nullptr && builtin->fast != nullptr) {
    const int count = builtin->fast(state, first + 1, static_cast<int>(end - first - 1), first);
    if (LIKELY(count + 1 == pc->c && count != kDeclined)) NEXT(1);
    if (count != kDeclined) {
      first = RA;
      state->top = first + count;
      for (int missing = count; missing < pc->c - 1; ++missing) first[missing].tag = Tag::Nil;
      NEXT(1);
    }
  }
  if (UNLIKELY(end + LUA_MINSTACK > state->stack_limit)) goto general;
  CallWord::make(first->tag, CallKind::Lua, pc).storeIn(first);
  state->base = first + 1;
  state->top = end;
  if (builtin != nullptr && builtin->control != nullptr) {
    transfer = builtin->control(state);
    goto act;
  }
  const int count = function(state);
  KEEP_IN_REGISTERS();  // the profiler reads `pc` during the call
  if (UNLIKELY(!returnsPlainly(state))) {
    transfer = returnFromC(state, count);
    goto act;
  }
  base = state->base;
  end = state->top;
  first = end - count;
  goto return_values;
}

Return1: {
  const CallWord call_word = CallWord::of(base - 1);
  first = RA;
  if (LIKELY(call_word.kind() == CallKind::Lua && call_word.instruction()->c == 2)) {
    base[-1] = *first;
    pc = call_word.instruction();
    base = offsetBy(base - 1, -pc->a);
    NEXT(1);
  }
  end = first + 1;
  goto return_values;
}

Return0: {
  const CallWord call_word = CallWord::of(base - 1);
  if (LIKELY(call_word.kind() == CallKind::Lua && call_word.instruction()->c == 1)) {
    pc = call_word.instruction();
    base = offsetBy(base - 1, -pc->a);
    NEXT(1);
  }
  first = end = base;
  goto return_values;
}

Return:
  if (pc->c != 0) {
    if (UNLIKELY(hasPendingClose(state, base))) goto general;
    if (hasOpenUpvalue(state, base)) closeUpvalues(state, base);
  }
  first = RA;
  end = pc->b == kOpenList ? state->top : RB;
  base = Frame{base, pc}.calledSlot() + 1;
// The closed frame at `base` returns the values in first..end.
return_values: {
  const CallWord call_word = CallWord::of(base - 1);
  const ptrdiff_t given = end - first;
  if (LIKELY(call_word.kind() == CallKind::Lua)) {
    pc = call_word.instruction();
    const ptrdiff_t count = pc->c == 0 ? given : pc->c - 1;
    adjustValues(base - 1, count, first, given);
    state->top = base - 1 + count;
    base = offsetBy(base - 1, -pc->a);
    NEXT(1);
  }
  if (call_word.kind() == CallKind::Metamethod) goto metamethod_returns;
  if (call_word.kind() == CallKind::Protected && state->to_be_closed.size == 0) {
    // pcall's own frame returns `true` and these values.
    (--first)->tag = Tag::True;
    base -= call_word.distance();
    --state->c_calls;
    goto return_values;
  }
}
return_to_runtime:
  moveValues(base, first, end - first);
  state->base = base;
  state->top = base + (end - first);
  transfer = Transfer::Return;
  goto act;
