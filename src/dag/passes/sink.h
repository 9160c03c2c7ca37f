// Allocation sinking: moves each allocation down to where its object first escapes, or out of the trace if it never
// does.
//
// In `v = {x = v.x + 1}` the builder has forwarded every load from the table, so only exits still need it. An object
// therefore starts out virtual: no code, only a list of what has been stored in it. Snapshots name it as Sunk, with the
// fields that it has at their guard, and an exit that is taken builds it. The first use that needs a real address, such
// as a call, allocates it there and stores its fields.
//
// An object that one iteration of a loop hands to the next stays virtual too, with a Carried node for each field.
// Whether that works is known only at the end of the body, so it is tried, and the pass starts over without those that
// fail.
#pragma once

#include "dag/ir/rewriter.h"

namespace limb::dag {

class Sinker {
 public:
  // The graph is swept, and has a LoopHead if it loops. `rewriter` does not fold. The result needs sweeping.
  void run(Graph& graph, Rewriter& rewriter);

 private:
  // A node of the new graph, or else a place in an object.
  struct Value {
    Ref ref = kNoRef;
    uint32_t object = 0;
    int64_t offset = 0;
  };

  struct Field {
    Ref store = kNoRef;  // in the old graph: it gives the offset, the type and the alias class
    Value value;
    uint32_t next = 0;
    Ref sunk = kNoRef;  // the latest SunkField for it
  };

  struct Object {
    int64_t source = 0;    // the immediate of its Allocate
    Ref address = kNoRef;  // once it is real
    Ref sunk = kNoRef;
    uint32_t first_field = 0;
    uint32_t visit = 0;
  };

  // A Carried node of the old graph.
  struct Loop {
    Ref ref;
    Ref next;
    bool is_sunk;
    uint32_t first_field = 0;  // when sunk: its fields at the head, which lie side by side
    uint32_t field_count = 0;
  };

  Builder& builder() { return rewriter_->builder(); }
  const Graph& source() const { return rewriter_->source(); }
  bool isVirtual(const Value& value) const { return value.object != 0 && objects_[value.object].address == kNoRef; }

  bool attempt();
  void visit(Ref ref);
  Value newObject(int64_t cell_source);
  Value valueOf(Ref old) const;
  void store(uint32_t object, Ref old);
  Ref real(Value value);
  void materialize(uint32_t object);
  void copyWithRealOperands(Ref old);
  Ref deferred(Value value);
  bool gatherFields();
  void emitSnapshot(Ref old);

  void findLoopValues();
  bool settleLoopValues(bool at_end);
  bool enterLoop(Ref head);
  void carryFields(Loop& loop);
  bool appendNextFields(const Loop& loop);
  bool repeat();

  Rewriter* rewriter_ = nullptr;
  std::vector<Object> objects_;  // like fields_, from index 1
  std::vector<Field> fields_;
  std::vector<Value> places_;       // by old reference, for those that point into an object
  std::vector<uint32_t> versions_;  // by old reference: when a snapshot was last emitted
  std::vector<Loop> loops_;
  std::vector<uint32_t> reached_;
  std::vector<Ref> operands_;
  uint32_t version_ = 0;  // counts changes to objects
  uint32_t visit_ = 0;
};

}  // namespace limb::dag
