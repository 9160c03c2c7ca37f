// Entering and leaving the common metamethods without the runtime: those of tables and userdata.

metamethod_pushed:
  if (first == nullptr || state->hook_mask != 0) goto general;
  end = first + 3;
call_metamethod: {
  if (LIKELY(first->tag == Tag::LuaClosure)) {
    base = first + 1;
    goto enter_function;
  }
  if (UNLIKELY(end + LUA_MINSTACK > state->stack_limit)) goto general;
  state->base = first + 1;
  state->top = end;
  const int count = addressOfHostFunction(*first)(state);
  if (UNLIKELY(!returnsPlainly(state))) {
    transfer = returnFromC(state, count);
    goto act;
  }
  base = state->base;
  end = state->top;
  first = end - count;
}

// The frame at `base` has a Metamethod call word, and returns the values in first..end.
metamethod_returns: {
  const CallWord call_word = CallWord::of(base - 1);
  Value* caller = base - 1 - base[-2].integer;
  const HandlerKind kind = kindOf(call_word.instruction());
  const bool ends_activation = caller == state->stack + state->activation->base;
  const bool is_finished_here = kind != HandlerKind::Other && kind != HandlerKind::Transfer;
  if (!is_finished_here || call_word.has(CallWord::kNegates) || ends_activation) goto return_to_runtime;
  pc = call_word.instruction();
  base = caller;
  if (first == end) first->tag = Tag::Nil;
  if (kind == HandlerKind::Unless || kind == HandlerKind::If) DECIDE(kind == HandlerKind::If, !first->isFalsy())
  if (kind == HandlerKind::Assignment) NEXT(1);
  *RA = *first;
  NEXT(kind == HandlerKind::Arithmetic ? 2 : 1);
}
