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
  const auto handler = static_cast<Handler>(link.instruction()->plain);
  const bool is_test = handler >= Handler::UnlessEqual && handler <= Handler::IfGreaterEqualImmediate;
  const bool has_result = is_test || (handler >= Handler::GetGlobal && handler <= Handler::Length);
  if (!has_result || link.has(Link::kNegates) || caller == state->stack + global->landing->base) goto return_to_runtime;
  pc = link.instruction();
  base = caller;
  if (first == end) first->tag = Tag::Nil;
  if (is_test) DECIDE((pc->plain - static_cast<int>(Handler::UnlessEqual)) % 2 != 0, !first->isFalsy())
  if (handler > Handler::Self && handler < Handler::Add) NEXT(1);  // an assignment
  *RA = *first;
  NEXT(handler >= Handler::Add && handler < Handler::Negate ? 2 : 1);
}
