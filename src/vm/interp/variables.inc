// Handlers for registers, constants, upvalues, closures and varargs.

Move:
  *RA = *RB;
  NEXT(1);

Load:
  *RA = Value(static_cast<Tag>(pc->c), static_cast<uint64_t>(pc->integer));
  NEXT(1);

LoadAndSkip:
  *RA = Value(static_cast<Tag>(pc->c), static_cast<uint64_t>(pc->integer));
  NEXT(2);

LoadNil:
  for (Value *slot = RA, *last = RB; slot <= last; ++slot) slot->tag = Tag::Nil;
  NEXT(1);

GetUpvalue:
  *RA = *share(UPVALUE(pc->b)->location);
  NEXT(1);

SetUpvalue: {
  Upvalue* upvalue = UPVALUE(pc->b);
  *upvalue->location = *RA;
  writeBarrier(global, upvalue, upvalue->location);
  NEXT(1);
}

Close:
  if (UNLIKELY(hasPendingClose(state, RA))) goto general;
  if (hasOpenUpvalue(state, RA)) closeUpvalues(state, RA);
  NEXT(1);

Closure: {
  SAVE_POSITION();
  const LuaClosure* closure = instantiate(state, base, base[-1].closure->prototype->children[pc->integer]);
  *RA = Value(Tag::LuaClosure, closure);
  NEXT_AFTER_ALLOCATING(1);
}

VarargPrep:
  SAVE_POSITION();
  prepareVarargs(state);
  base = state->base;
  NEXT(1);

Vararg:
  if (UNLIKELY(!tryCopyVarargs(state, base, pc))) goto general;
  NEXT(1);

GetVararg:
  *RA = varargAt(base, *RC);
  NEXT(1);
