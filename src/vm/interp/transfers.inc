// The interpreter's hub: acts on a Transfer, and runs the modes that look at every instruction.

// The compiler's answer starts or ends recording. The runtime's leaves the mode as it is.
compiler_answered:
  handlers = transfer == Transfer::Record ? kRecording : kFast;
act:
  state = global->running;
  while (transfer == Transfer::Return) {
    const CallWord call_word = CallWord::of(state->base - 1);
    if (call_word.kind() == CallKind::Lua && state->hook_mask == 0) {
      base = first = state->base;
      end = state->top;
      goto return_values;
    }
    if (endsActivation(state)) return;
    transfer = finishReturn(state);
    state = global->running;
  }
  if (transfer == Transfer::Call) {
    base = state->base;
    end = state->top;
    if (LIKELY(state->hook_mask == 0) || state->hook_shield != 0) goto enter_function;
    goto enter_slowly;
  }
  if (UNLIKELY(transfer == Transfer::Yield)) return;
resume:
  base = state->base;
  pc = state->pc;
  if (UNLIKELY(state->hook_mask != 0) && (handlers != kRecording || !allowsCompiledCode(state))) handlers = kHooked;
  DISPATCH();

General:
general:
  SAVE_POSITION();
  transfer = startInstruction(state);
  if (transfer != Transfer::Resume) goto act;
  state = global->running;
  goto resume;

// `top` ends the live registers.
interrupt:
  SAVE_POSITION();
  handleInterruptsBelowTop(state);
  goto resume;

// `pc` is a backward jump that is to be taken, and its counter ran out or there is an interrupt.
back_edge: {
  int32_t* counter = &pc->counter;
  pc = offsetBy(pc, pc->jump);
  SAVE_POSITION();
  if (INTERRUPTED()) handleInterrupts(state);
  if (!isDueForCompiler(state, counter, handlers == kRecording)) goto resume;
  transfer = global->compiler->enter(state, counter);
  goto compiler_answered;
}

// The frame at `base` is pushed, and has its arguments up to `end`.
enter_slowly: {
  state->base = base;
  state->top = end;
  int32_t* heat = &base[-1].closure->prototype->heat;
  if (!enterFunction(state, handlers == kRecording)) goto resume;
  transfer = global->compiler->enter(state, heat);
  goto compiler_answered;
}

calls_hooked:
  if (kindOf(pc) != HandlerKind::Transfer) goto* kFast[pc->plain];
hooked: {
  const int mask = state->hook_mask;
  const bool is_unseen =
      state->hook_shield != 0 || isJumpOfTest(pc) || pc->plain == static_cast<uint8_t>(Handler::VarargPrep);
  const bool is_plain = !is_unseen && pc->plain != static_cast<uint8_t>(Handler::Return);  // see followsTailCall
  if (LIKELY(mask == LUA_MASKCOUNT && is_plain && state->hook_countdown > 1 && !state->yielded_in_hook)) {
    --state->hook_countdown;
    goto* kFast[pc->plain];
  }
  if (mask == 0) {
    handlers = kFast;
    DISPATCH();
  }
  if (is_unseen) goto* kFast[pc->plain];
  if (kindOf(pc) == HandlerKind::Transfer) goto hooked_transfer;
  if ((mask & (LUA_MASKLINE | LUA_MASKCOUNT)) == 0 && !state->yielded_in_hook) {
    handlers = kCallsHooked;
  } else if (!trySkipHooks(state, base, pc)) {
    SAVE_POSITION();
    hookInstruction(state);
    base = state->base;
  }
  goto* kFast[pc->plain];
}

// The commonest calls and returns keep their handlers, unless there is a hook to call within them.
hooked_transfer: {
  const auto handler = static_cast<Handler>(pc->plain);
  const bool is_common = handler == Handler::Call || handler == Handler::Return0 || handler == Handler::Return1;
  if (!is_common || !trySkipHooks(state, base, pc)) {
    SAVE_POSITION();
    hookInstruction(state);
    base = state->base;
  }
  if (!is_common) goto general;
  if (handler == Handler::Call) {
    if ((state->hook_mask & (LUA_MASKCALL | LUA_MASKRET)) == 0) goto Call;
    first = RA;
    if (first->tag != Tag::LuaClosure) goto general;
    if ((state->hook_mask & LUA_MASKCALL) == 0) goto Call;
    CallWord::make(Tag::LuaClosure, CallKind::Lua, pc).storeIn(first);
    end = RB;
    base = first + 1;
    goto enter_slowly;
  }
  const CallWord call_word = CallWord::of(base - 1);
  if (call_word.kind() != CallKind::Lua) goto general;
  if ((state->hook_mask & LUA_MASKRET) != 0) {
    const int count = handler == Handler::Return1 ? 1 : 0;
    SAVE_POSITION();
    state->top = RA + count;
    hookReturn(state, count);
    handlers = kHooked;  // the hook may have asked for lines
    base = state->base;
  }
  state->traced_pc = call_word.instruction();
  goto* kFast[pc->plain];
}

recording:
  if (!isJumpOfTest(pc)) {
    SAVE_POSITION();
    transfer = global->compiler->record(state);
    if (transfer != Transfer::Record) goto compiler_answered;
    // The compiler may have run some code before it began to record again, from somewhere else.
    if (state != global->running || state->base != base || state->pc != pc) goto compiler_answered;
    const Prototype* prototype = base[-1].closure->prototype;
    if (state->hook_mask != 0 && isCounted(prototype, indexOf(prototype, pc))) --state->hook_countdown;
  }
  goto* kFast[pc->plain];
