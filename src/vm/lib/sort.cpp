// table.sort: a quicksort on the median of three, which makes the comparisons that Lua 5.4 makes and so leaves equal
// elements in the same order. After a very uneven split Lua picks pivots by the clock; here they are scattered by a
// hash, so that a run can be repeated.
//
// The algorithm is written once over a Store, which holds up to three elements in numbered hands.
#include "vm/exec/operations.h"
#include "vm/lib/sequence.h"

namespace limb::vm {
namespace {

enum Hand : uint8_t { kLow, kHigh, kPivot, kHandCount };

constexpr uint32_t kMinScatteredRange = 100;
constexpr uint32_t kUnevenRatio = 128;

// An array of integers, floats or strings in their natural order. No Lua code runs.
template <typename Element>
struct RawStore {
  lua_State* state;
  Table* table;
  Element* elements = static_cast<Element*>(table->array);
  Element hands[kHandCount] = {};

  void take(Hand hand, uint32_t key) { hands[hand] = elements[key - 1]; }
  void put(Hand hand, uint32_t key) { elements[key - 1] = hands[hand]; }
  bool isLess(Hand left, Hand right) const {
    if constexpr (sizeof(Element) == sizeof(Value)) {
      raiseIfStopped(state);  // strings can be of any length
      return compareStrings(hands[left].string, hands[right].string) < 0;
    } else {
      return hands[left] < hands[right];
    }
  }
};

// Any sequence and any order. Lua code may change the table at each step, and the hands are stack slots.
struct GeneralStore {
  static constexpr int kFirstSlot = 2;

  lua_State* state;

  Value& slot(Hand hand) const { return state->base[kFirstSlot + hand]; }

  // The table, if it holds the key in its array part, so that no metamethod applies.
  Table* holderOf(uint32_t key) const {
    const Value& sequence = state->base[0];
    const bool holds =
        sequence.isTable() && key <= sequence.table->length && !elementAt(sequence.table, key - 1).isNil();
    return holds ? sequence.table : nullptr;
  }

  void take(Hand hand, uint32_t key) const {
    if (const Table* table = holderOf(key)) [[likely]] {
      slot(hand) = elementAt(table, key - 1);
    } else {
      lua_geti(state, 1, key);
      slot(hand) = *--state->top;
    }
  }

  void put(Hand hand, uint32_t key) const {
    Table* table = holderOf(key);
    if (table != nullptr && tryPutElement(state->global, table, key - 1, slot(hand))) [[likely]]
      return;
    push(state, slot(hand));
    lua_seti(state, 1, key);
  }

  bool isLess(Hand left, Hand right) const {
    raiseIfStopped(state);
    if (state->base[1].isNil()) return !complete(state, resolveLess(state, slot(left), slot(right))).isFalsy();
    Value* function = state->top;
    function[0] = state->base[1];
    function[1] = slot(left);
    function[2] = slot(right);
    state->top = function + 3;
    call(state, function, 1);
    return !(--state->top)->isFalsy();
  }
};

template <typename Store>
struct Sorter : Store {
  using Store::isLess, Store::put, Store::take;

  void swapHeld(uint32_t low_key, uint32_t high_key) {
    put(kHigh, low_key);
    put(kLow, high_key);
  }

  // Leaves the median of the three in `middle`, given that the outer two are in order.
  void orderMiddle(uint32_t low, uint32_t middle, uint32_t high) {
    take(kHigh, middle);
    take(kLow, low);
    if (isLess(kHigh, kLow)) return swapHeld(low, middle);
    take(kLow, high);
    if (isLess(kLow, kHigh)) swapHeld(high, middle);
  }

  void failOrder() const { luaL_error(Store::state, "invalid order function for sorting"); }

  // The pivot waits beside the last element. Gives its final place.
  uint32_t partition(uint32_t low, uint32_t middle, uint32_t high) {
    const uint32_t waiting = high - 1;
    take(kPivot, middle);
    take(kLow, waiting);
    put(kLow, middle);
    put(kPivot, waiting);
    for (uint32_t up = low, down = waiting;; swapHeld(up, down)) {
      for (take(kLow, ++up); isLess(kLow, kPivot); take(kLow, ++up)) {
        if (up == waiting) failOrder();
      }
      for (take(kHigh, --down); isLess(kPivot, kHigh); take(kHigh, --down)) {
        if (down < up) failOrder();
      }
      if (down < up) {
        put(kLow, waiting);
        put(kPivot, up);
        return up;
      }
    }
  }

  static uint32_t choosePivot(uint32_t low, uint32_t high, bool scatters) {
    if (!scatters || high - low < kMinScatteredRange) return (low + high) / 2;
    const uint32_t quarter = (high - low) / 4;
    const uint64_t hash = (uint64_t{low} << 32 | high) * 0x9e3779b97f4a7c15 >> 32;
    return low + quarter + static_cast<uint32_t>(hash % (2 * quarter));
  }

  // Recurses into the smaller part only.
  void sort(uint32_t low, uint32_t high, bool scatters) {
    while (low < high) {
      take(kLow, low);
      take(kHigh, high);
      if (isLess(kHigh, kLow)) swapHeld(low, high);
      if (high - low == 1) return;
      const uint32_t middle = choosePivot(low, high, scatters);
      orderMiddle(low, middle, high);
      if (high - low == 2) return;
      raiseIfStopped(Store::state);
      const uint32_t split = partition(low, middle, high);
      const uint32_t below = split - low;
      const uint32_t above = high - split;
      if (below < above) {
        sort(low, split - 1, scatters);
        low = split + 1;
      } else {
        sort(split + 1, high, scatters);
        high = split - 1;
      }
      scatters |= (high - low) / kUnevenRatio > (below < above ? below : above);
    }
  }
};

bool holdsOnlyStrings(const Table* table) {
  for (uint32_t index = 0; index < table->length; ++index) {
    if (!elementAt(table, index).isString()) return false;
  }
  return true;
}

bool trySortRaw(lua_State* state, Table* table) {
  if (table->array_kind == ArrayKind::Integer) {
    Sorter<RawStore<int64_t>>{{state, table}}.sort(1, table->length, false);
  } else if (table->array_kind == ArrayKind::Float) {
    Sorter<RawStore<double>>{{state, table}}.sort(1, table->length, false);
  } else if (holdsOnlyStrings(table)) {
    objectBarrier(state->global, table);  // nothing collects before the sort ends or is interrupted
    Sorter<RawStore<Value>>{{state, table}}.sort(1, table->length, false);
  } else {
    return false;
  }
  return true;
}

}  // namespace

int sortSequence(lua_State* state) {
  const int64_t length = checkedLength(state, kReads | kWrites);
  if (length <= 1) return 0;
  luaL_argcheck(state, length < INT32_MAX, 1, "array too big");
  Table* plain = asPlainTable(state->base[0], kMeasures);  // only an array with no holes is sorted raw
  if (!lua_isnoneornil(state, 2)) {
    luaL_checktype(state, 2, LUA_TFUNCTION);
  } else if (plain != nullptr && trySortRaw(state, plain)) {
    return 0;
  }
  lua_settop(state, GeneralStore::kFirstSlot + kHandCount);
  Sorter<GeneralStore>{{state}}.sort(1, static_cast<uint32_t>(length), false);
  return 0;
}

}  // namespace limb::vm
