// The C API for integers, vectors and arrays.
#include <limb_native.h>

#include <cstring>
#include <lua.hpp>

#include "vm/api/index.h"
#include "vm/numeric/array/array.h"
#include "vm/numeric/types.h"
#include "vm/object/userdata.h"

using namespace limb::vm;
using namespace limb::vm::numeric;

namespace {

Format valueTypeNamed(lua_State* state, const char* name) {
  const Format format = parseFormat(name);
  if (!isIntegerType(format) && !isVectorType(format)) luaL_error(state, "'%s' is not an integer or vector type", name);
  return format;
}

Format elementNamed(lua_State* state, const char* name, size_t count) {
  const Format element = parseFormat(name);
  if (!isElementType(element)) luaL_error(state, "'%s' is not an element type", name);
  if (count > static_cast<size_t>(maxLength(element))) luaL_error(state, "the array is too large");
  return element;
}

void revoke(Loan* loan) {
  if (loan->is_revoked) return;
  loan->is_revoked = true;
  if (loan->release != nullptr) loan->release(loan->data, loan->context);
}

constexpr const char* kLoanTypeName = "limb.loan";

int collectLoan(lua_State* state) {
  revoke(static_cast<Loan*>(luaL_checkudata(state, 1, kLoanTypeName)));
  return 0;
}

}  // namespace

void limb_pushnative(lua_State* state, const char* type, const void* bytes) {
  const Format format = valueTypeNamed(state, type);
  Word words[kMaxLanes];
  std::memcpy(words, bytes, format.byteCount());
  limb::support::zeroExtend(words, format.totalBits(), format.wordCount());
  registerType(state, format);
  pushBox(state, format, words);
  safepoint(state);
}

int limb_tonative(lua_State* state, int index, const char* type, void* bytes) {
  const Format format = valueTypeNamed(state, type);
  const Value* value = slotAt(state, index);
  if (!value->isBox() || value->box->type_code != format.code()) return 0;
  if (bytes != nullptr) std::memcpy(bytes, value->box->words(), format.byteCount());
  return 1;
}

size_t limb_nativetype(lua_State* state, int index, char name[LIMB_TYPENAME_SIZE]) {
  static_assert(sizeof(FormatName) == LIMB_TYPENAME_SIZE);
  const Value* value = slotAt(state, index);
  if (!value->isBox()) return 0;
  const Format format = Format::ofCode(value->box->type_code);
  if (name != nullptr) std::memcpy(name, nameOf(format).text, LIMB_TYPENAME_SIZE);
  return format.byteCount();
}

void* limb_newarray(lua_State* state, const char* element, size_t count) {
  return pushNewArray(state, elementNamed(state, element, count), static_cast<int64_t>(count))->data;
}

void limb_wraparray(lua_State* state, const char* element, void* data, size_t count, int flags, limb_Release release,
                    void* context) {
  const Format format = elementNamed(state, element, count);
  luaL_checkstack(state, 4, nullptr);
  auto* loan = static_cast<Loan*>(lua_newuserdatauv(state, sizeof(Loan), 0));
  *loan = {false, (flags & LIMB_READONLY) != 0, data, nullptr, context};
  luaL_newmetatable(state, kLoanTypeName);
  lua_pushcfunction(state, collectLoan);
  lua_setfield(state, -2, "__gc");
  lua_setmetatable(state, -2);
  pushView(state, {static_cast<char*>(data), static_cast<int64_t>(count), format, loan});
  lua_insert(state, -2);
  lua_setiuservalue(state, -2, 1);
  loan->release = release;  // last, when nothing can raise
}

int limb_revokearray(lua_State* state, int index) {
  const Array* array = arrayOf(*slotAt(state, index));
  if (array == nullptr || array->loan == nullptr) return 0;
  revoke(array->loan);
  return 1;
}

void* limb_toarray(lua_State* state, int index, const char* element, size_t* count, int* flags) {
  const Format wanted = element != nullptr ? elementNamed(state, element, 0) : kNothing;
  const Array* array = arrayOf(*slotAt(state, index));
  if (array == nullptr || (wanted != kNothing && array->element != wanted)) return nullptr;
  if (array->loan != nullptr && array->loan->is_revoked) return nullptr;
  if (count != nullptr) *count = array->length;
  if (flags != nullptr) *flags = array->loan != nullptr && array->loan->is_read_only ? LIMB_READONLY : 0;
  return array->data;
}
