// The interpreter's and the function tier's short way to the commonest operators; see tryCalculateNative.
#include "vm/exec/operations.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/operations.h"
#include "vm/object/state.h"
#include "vm/object/userdata.h"
#include "vm/table/lookup.h"

namespace limb::vm {
namespace {

using namespace numeric;

// Null unless the metamethod applies its primitive to two operands of this type, and does no more.
const Operation* plainOperationOf(const Global* global, Format format, Arithmetic operation) {
  const Value* metatable = placeInDictionary(global->box_metatables, Tag::Integer, format.code());
  if (metatable == nullptr || !metatable->isTable()) return nullptr;
  const String* name = global->metamethod_names[static_cast<int>(Metamethod::Add) + static_cast<int>(operation)];
  const Value* handler = placeOf(metatable->table, name);
  const Operation* found = handler != nullptr && handler->tag == Tag::Builtin ? operationOf(handler->builtin) : nullptr;
  return found != nullptr && found->recipe == binary && (found->subjects & subjectOf(format)) != 0 ? found : nullptr;
}

}  // namespace

Box* tryCalculateNative(Global* global, Arithmetic operation, const Value& left, const Value& right) {
  const Format format = Format::ofCode(left.box->type_code);
  const bool is_splatted = format.isFloat() && right.isFloat();
  if (!is_splatted && (right.tag != left.tag || right.box->type_code != left.box->type_code)) return nullptr;
  const Operation* plain = plainOperationOf(global, format, operation);
  Box* result = plain != nullptr ? tryNewBox(global, left.tag, format.code(), format.wordCount()) : nullptr;
  if (result == nullptr) return nullptr;
  Word lanes[kMaxLanes];
  if (is_splatted) splatLane(lanes, format, encodeFloat(format, right.number));
  const Term operands[] = {{nullptr, left.box->words(), format, 0},
                           {nullptr, is_splatted ? lanes : right.box->words(), format, 0}};
  const Step step{plain->primitive, format, operands, 0};
  if (format.bits <= 64) support::fill(result->words(), 0, format.wordCount());  // lanes are put in one by one
  evaluate(step, result->words());
  return result;
}

}  // namespace limb::vm
