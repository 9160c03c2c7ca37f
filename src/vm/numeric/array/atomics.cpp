// Atomic access to an array's elements.
#include "support/atomics.h"
#include "vm/numeric/array/array.h"
#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;
using Update = support::AtomicOperation;

struct Cell {
  Format format;
  Term address;
};

Cell cellOf(Call& call, bool writes = true) {
  const Elements elements = writes ? writableArrayAt(call, 0) : arrayAt(call, 0);
  if (elements.element.isFloat() || elements.element.bits > 128) {
    call.fail("atomics need integer elements of up to 128 bits, not %s", nameOf(elements.element).text);
  }
  if (!call.branch(equals(elements.data & (elements.stride - 1), 0)))
    call.fail("atomics need aligned elements, and this view is not aligned");
  return {elements.element, elementAt(call, elements, 1)};
}

Term update(Call& call, Update if_unsigned, Update if_signed) {
  const Cell cell = cellOf(call);
  const Term operand = toElement(call, call.argument(2), cell.format);
  const Update kind = cell.format.isSigned() ? if_signed : if_unsigned;
  return call.apply(AtomicUpdate, cell.format, {cell.address, operand}, static_cast<int64_t>(kind));
}

// The only atomic load of 128 bits is a compare-and-exchange, which writes.
void atomicLoad(Call& call) {
  const Cell cell = cellOf(call, arrayAt(call, 0).element.bits > 64);
  giveElement(call, call.apply(AtomicLoad, cell.format, {cell.address}));
}

void atomicStore(Call& call) { update(call, Update::Exchange, Update::Exchange); }

template <Update kIfUnsigned, Update kIfSigned = kIfUnsigned>
void fetch(Call& call) {
  giveElement(call, update(call, kIfUnsigned, kIfSigned));
}

void compareExchange(Call& call) {
  const Cell cell = cellOf(call);
  const Term expected = toElement(call, call.argument(2), cell.format);
  const Term desired = toElement(call, call.argument(3), cell.format);
  const Term old_value = call.apply(CompareExchange, cell.format, {cell.address, expected, desired});
  giveElement(call, old_value);
  call.giveBoolean(equals(old_value, expected));
}

void fence(Call& call) { call.apply(Fence, kNothing, {}); }

constexpr Operation kOperations[] = {
    {"array.fence", kArrays, fence, Role::Function},
    {"array.atomic_load", kArrays, atomicLoad},
    {"array.atomic_store", kArrays, atomicStore},
    {"array.exchange", kArrays, fetch<Update::Exchange>},
    {"array.compare_exchange", kArrays, compareExchange},
    {"array.fetch_add", kArrays, fetch<Update::Add>},
    {"array.fetch_sub", kArrays, fetch<Update::Sub>},
    {"array.fetch_and", kArrays, fetch<Update::And>},
    {"array.fetch_or", kArrays, fetch<Update::Or>},
    {"array.fetch_xor", kArrays, fetch<Update::Xor>},
    {"array.fetch_nand", kArrays, fetch<Update::Nand>},
    {"array.fetch_min", kArrays, fetch<Update::MinU, Update::MinS>},
    {"array.fetch_max", kArrays, fetch<Update::MaxU, Update::MaxS>},
};

}  // namespace

constinit const Operations kAtomicOperations = kOperations;

}  // namespace limb::vm::numeric
