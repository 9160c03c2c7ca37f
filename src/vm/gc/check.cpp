// The heap checker: walks every object that may be reachable and tests the invariants of the collector and of tables.
#include <algorithm>
#include <cstdio>
#include <functional>

#include "vm/exec/thread.h"
#include "vm/gc/collector_state.h"
#include "vm/object/userdata.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

class Checker {
 public:
  explicit Checker(Global* global) : collector_(global->heap.collector), heap_(global->heap) {}

  const char* fault() const { return fault_; }

  void check(Object* object) {
    if (!isSurelyIntact(object)) return;
    owner_ = object;
    // While a major cycle marks, gray objects and weak tables refer to unmarked ones too.
    is_settled_ = collector_->phase != Phase::Marking && collector_->isLive(object) &&
                  (object->mark & kMarkNeedsBarrier) != 0 && !collector_->needs_full;
    switch (object->kind) {
      case Tag::Table: return checkTable(static_cast<Table*>(object));
      case Tag::LuaClosure: return checkClosure(static_cast<LuaClosure*>(object));
      case Tag::CClosure:
        return checkValues(static_cast<CClosure*>(object)->upvalues(), static_cast<CClosure*>(object)->upvalue_count);
      case Tag::Userdata: return checkUserdata(static_cast<Userdata*>(object));
      case Tag::Thread: return checkThread(static_cast<lua_State*>(object));
      case Tag::Prototype: return checkPrototype(static_cast<Prototype*>(object));
      case Tag::Upvalue: return checkUpvalue(static_cast<Upvalue*>(object));
      case Tag::Shape: return checkShape(static_cast<Shape*>(object));
      default: return;
    }
  }

 private:
  // In a page that waits for its sweep, a young object cannot be told from a dead one.
  bool isSurelyIntact(const Object* object) const {
    return collector_->phase != Phase::Sweeping || collector_->isLive(object);
  }

  void require(bool condition, const char* fault) {
    if (!condition && fault_ == nullptr) fault_ = fault;
  }

  bool hasRememberedSpan() const {
    for (const Span& span : collector_->remembered_spans) {
      if (span.table == owner_) return true;
    }
    return false;
  }

  void checkReference(const Object* object, Tag kind) {
    if (object == nullptr) return;
    require(object->kind == kind, "a reference to a freed object");
    if (collector_->isLive(object)) return;
    require((object->mark & heap_.unswept_colour) == 0, "a reference to a dead object");
    require(!is_settled_ || hasRememberedSpan(), "a store with no barrier");
  }

  void checkValues(const Value* values, size_t count) {
    for (size_t index = 0; index < count; index++) {
      if (values[index].isCollectable()) checkReference(values[index].object, values[index].sharedTag());
    }
  }

  void checkDictionary(Table* table) {
    uint32_t index_count = 0;
    for (uint32_t index = 0; index < table->dictionary->count; index++) {
      Entry* entry = table->dictionary->entries() + index;
      if (hasObjectKey(entry)) checkReference(entry->key().object, entry->key_tag);
      checkValues(entry->value(), 1);
      if (hasIndexKey(entry)) {
        index_count++;
        require(entry->key_bits > table->capacity + uint64_t{1}, "a dictionary key within reach of the array part");
      }
      if (entry->value_tag == Tag::Nil || fault_ != nullptr) continue;
      require(!isInMappedGap(table->dictionary, index), "an entry that traversals would skip");
      require(findEntry(table->dictionary, entry->key()) == entry, "an entry that its key does not find");
    }
    require(index_count == table->dictionary->index_count, "a wrong count of integer keys");
  }

  void checkTable(Table* table) {
    checkReference(table->shape, Tag::Shape);
    if ((table->mark & kMarkOuterSlots) != 0) checkReference(fieldStorage(table), Tag::Storage);
    if ((table->mark & kMarkOuterArray) != 0) checkReference(arrayStorage(table), Tag::Storage);
    if (fault_ != nullptr) return;
    require(table->shape_id == table->shape->id, "a table with the id of another shape");
    require(table->length <= table->capacity, "an array part beyond its capacity");
    require(table->length == 0 || !elementAt(table, table->length - 1).isNil(), "an array part that ends in nil");
    checkValues(static_cast<Value*>(table->array), referenceElementCount(table));
    if (isDictionary(table)) return checkDictionary(table);
    if (holdsMetatable(table)) checkReference(metatableOf(table), Tag::Table);
    checkValues(table->slots, table->shape->key_count);
  }

  void checkClosure(LuaClosure* closure) {
    checkReference(closure->prototype, Tag::Prototype);
    for (int index = 0; index < closure->upvalue_count; index++)
      checkReference(closure->upvalues()[index], Tag::Upvalue);
  }

  void checkUserdata(Userdata* userdata) {
    checkReference(userdata->metatable, Tag::Table);
    checkReference(userdata->storage, Tag::Storage);
    checkValues(userdata->userValues(), userdata->user_value_count);
  }

  void checkThread(lua_State* thread) {
    if (thread->stack == nullptr) return;
    for (Upvalue* upvalue = thread->open_upvalues; upvalue != nullptr; upvalue = upvalue->open.next) {
      checkReference(upvalue, Tag::Upvalue);
    }
    is_settled_ = is_settled_ && thread->open_upvalues == nullptr;  // else the upvalue may be what was remembered
    checkValues(thread->stack, stackEnd(thread) - thread->stack);
    require(std::none_of(thread->stack, stackEnd(thread), std::mem_fn(&Value::isExclusive)),
            "an exclusive box on a stack");
  }

  void checkUpvalue(Upvalue* upvalue) {
    is_settled_ = is_settled_ && !upvalue->isOpen();
    if (upvalue->isOpen()) checkReference(upvalue->open.thread, Tag::Thread);
    if (fault_ == nullptr) checkValues(upvalue->location, 1);
  }

  void checkString(const String* string) {
    if (string != nullptr)
      checkReference(string, string->length > kMaxShortString ? Tag::LongString : Tag::ShortString);
  }

  void checkPrototype(Prototype* prototype) {
    checkString(prototype->source);
    checkValues(prototype->constants.data, prototype->constants.size);
    for (const Prototype* child : prototype->children) checkReference(child, Tag::Prototype);
    for (const UpvalueDescription& upvalue : prototype->upvalues) checkString(upvalue.name);
    for (const LocalVariable& local : prototype->locals) checkString(local.name);
  }

  void checkShape(Shape* shape) {
    checkReference(shape->metatable, Tag::Table);
    checkReference(shape->parent, Tag::Shape);
    checkReference(shape->key_list, Tag::Storage);
    for (uint32_t slot = 0; slot < shape->key_count && fault_ == nullptr; slot++) {
      checkReference(shape->keyAt(slot), Tag::ShortString);
      require(shape->find(shape->keyAt(slot)) == static_cast<int>(slot), "a key that its shape does not find");
    }
  }

  const Collector* collector_;
  const Heap& heap_;
  const Object* owner_ = nullptr;
  bool is_settled_ = false;  // the owner will not be scanned whole by the next young collection
  const char* fault_ = nullptr;
};

}  // namespace

const char* checkHeap(Global* global) {
  Checker checker(global);
  checker.check(global->main_thread);
  forEachObject(
      global, [](Object* object, void* context) { static_cast<Checker*>(context)->check(object); }, &checker);
  return checker.fault();
}

void abortOnHeapFault(const char* fault) {
  std::fprintf(stderr, "limb: the heap has %s\n", fault);
  std::abort();
}

}  // namespace limb::vm
