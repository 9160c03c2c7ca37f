// Reads a binary chunk. The reader may collect at any point, so each prototype is valid for the collector throughout.
#include "vm/bytecode/chunk_format.h"
#include "vm/bytecode/control_flow.h"
#include "vm/exec/error.h"
#include "vm/object/string.h"
#include "vm/parse/input.h"
#include "vm/parse/symbols.h"

namespace limb::vm {
namespace {

struct ChunkReader {
  lua_State* state;
  Input& input;
  Symbols& symbols;
  Scratch<char>& buffer;
  const char* name;

  [[noreturn]] void fail(const char* reason) const {
    pushFormatted(state, "%s: bad binary format (%s)", name, reason);
    throwStatus(state, LUA_ERRSYNTAX);
  }

  // Good until the next read. The buffer grows only as bytes arrive, so a false length costs no memory.
  std::string_view bytes(size_t size) {
    buffer.resize(0);
    while (buffer.size() < size) {
      const std::string_view piece = input.available().substr(0, size - buffer.size());
      if (piece.empty()) fail("truncated chunk");
      input.skip(piece.size());
      if (piece.size() == size) return piece;
      buffer.resize(buffer.size() + piece.size());
      std::memcpy(buffer.end() - piece.size(), piece.data(), piece.size());
    }
    return {buffer.begin(), size};
  }

  uint8_t byte() { return bytes(1)[0]; }

  size_t number(size_t limit) {
    for (size_t value = 0;;) {
      const uint8_t digit = byte();
      if (value >= limit >> 7) fail("integer overflow");
      value = value << 7 | (digit & 0x7f);
      if (digit >= 0x80) return value;
    }
  }

  int count() { return static_cast<int>(number(INT32_MAX)); }

  // To be stored in `owner` before anything else is read.
  String* string(Prototype* owner) {
    const size_t size = number(SIZE_MAX);
    if (size == 0) return nullptr;
    String* text = symbols.intern(bytes(size - 1));
    objectBarrier(state->global, owner);
    return text;
  }

  template <typename Element>
  void rawList(Block<Element>* block) {
    const std::string_view content = bytes(count() * sizeof(Element));
    allocateBlock(state, block, content.size() / sizeof(Element));
    if (!content.empty()) std::memcpy(block->data, content.data(), content.size());
  }

  template <typename Element>
  Block<Element>& list(Block<Element>* block) {
    allocateBlock(state, block, count());
    return *block;
  }

  Tag constantTag() {
    const uint8_t wanted = byte();
    for (const auto& [tag, code] : kConstantCodes) {
      if (code == wanted) return tag;
    }
    fail("bad constant type");
  }

  Value constant(Prototype* owner) {
    Value value(constantTag(), uint64_t{0});
    if (value.isNumber()) std::memcpy(&value.bits, bytes(sizeof value.bits).data(), sizeof value.bits);
    if (!value.isString()) return value;
    const String* text = string(owner);
    if (text == nullptr) fail("bad format for constant string");
    return Value::ofObject(text);
  }

  void debugInformation(Prototype* prototype) {
    rawList(&prototype->line_deltas);
    for (AbsoluteLine& entry : list(&prototype->absolute_lines)) entry = {count(), count()};
    for (LocalVariable& local : list(&prototype->locals)) {
      local.name = string(prototype);
      local.start_pc = count();
      local.end_pc = count();
    }
    if (count() == 0) return;
    for (UpvalueDescription& upvalue : prototype->upvalues) upvalue.name = string(prototype);
  }

  // Checks what loading itself relies on.
  void checkReferences(const Prototype& prototype) const {
    bool is_valid = prototype.code.size > 0;
    for (int pc = 0; is_valid && pc < prototype.code.size; ++pc) {
      const Bytecode code{prototype.code[pc]};
      is_valid = static_cast<int>(code.opcode()) < kOpcodeCount &&
                 (code.opcode() != Opcode::Closure || code.bx() < prototype.children.size) &&
                 (code.opcode() != Opcode::SetUpval || code.b() < prototype.upvalues.size);
      for (const int next : successorsOf(code, pc)) is_valid &= next >= 0 && next < prototype.code.size;
    }
    for (const Prototype* child : prototype.children) {
      for (const UpvalueDescription& upvalue : child->upvalues) {
        is_valid &= upvalue.in_stack || upvalue.index < prototype.upvalues.size;
      }
    }
    if (!is_valid || prototype.upvalues.size > UINT8_MAX) fail("corrupted chunk");
  }

  Prototype* function(String* parent_source, int depth) {
    if (depth > kMaxCCalls) fail("functions nested too deeply");
    Prototype* prototype = symbols.newPrototype();
    String* source = string(prototype);
    prototype->source = source != nullptr ? source : parent_source;
    objectBarrier(state->global, prototype);
    prototype->first_line = count();
    prototype->last_line = count();
    prototype->parameter_count = byte();
    prototype->is_vararg = byte() != 0;
    prototype->frame_size = byte();
    rawList(&prototype->code);
    for (Value& value : list(&prototype->constants)) value = constant(prototype);
    for (UpvalueDescription& upvalue : list(&prototype->upvalues)) upvalue = {nullptr, byte() != 0, byte(), byte()};
    for (Prototype*& child : list(&prototype->children)) {
      child = function(prototype->source, depth + 1);
      objectBarrier(state->global, prototype);
    }
    debugInformation(prototype);
    checkReferences(*prototype);
    return prototype;
  }
};

const char* displayName(const char* name) {
  if (name[0] == '@' || name[0] == '=') return name + 1;
  return name[0] == LUA_SIGNATURE[0] ? "binary string" : name;
}

}  // namespace

Prototype* readBinaryChunk(lua_State* state, Input& input, Symbols& symbols, Scratch<char>& buffer, const char* name) {
  ChunkReader chunk{state, input, symbols, buffer, displayName(name)};
  for (const HeaderField& field : kChunkHeader) {
    if (chunk.bytes(field.bytes.size()) != field.bytes) chunk.fail(field.complaint);
  }
  chunk.byte();  // the function repeats its upvalue count
  return chunk.function(nullptr, 0);
}

}  // namespace limb::vm
