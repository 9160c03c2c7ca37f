// Entering and leaving the common metamethods without the runtime: Lua functions of tables.

metamethod_linked:
  if (first == nullptr || state->hook_mask != 0) goto general;
  end = first + 3;
  base = first + 1;
  goto enter_function;

// The frame at `base` has a Metamethod link, and returns the values in first..end.
metamethod_returns: {
  const Link link = Link::of(base - 1);
  Value* caller = base - 1 - base[-2].integer;
  const HandlerKind kind = kindOf(link.instruction());
  const bool ends_activation = caller == state->stack + global->landing->base;
  const bool is_finished_here = kind != HandlerKind::Other && kind != HandlerKind::Transfer;
  if (!is_finished_here || link.has(Link::kNegates) || ends_activation) goto return_to_runtime;
  pc = link.instruction();
  base = caller;
  if (first == end) first->tag = Tag::Nil;
  if (kind == HandlerKind::Unless || kind == HandlerKind::If) DECIDE(kind == HandlerKind::If, !first->isFalsy())
  if (kind == HandlerKind::Assignment) NEXT(1);
  *RA = *first;
  NEXT(kind == HandlerKind::Arithmetic ? 2 : 1);
}
