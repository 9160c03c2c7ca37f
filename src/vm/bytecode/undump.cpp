// Reads a binary chunk. The reader may collect at any point, so each prototype is valid for the collector throughout.
#include "vm/bytecode/chunk_format.h"
#include "vm/bytecode/control_flow.h"
#include "vm/bytecode/encoding.h"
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
  Scratch<String*>& strings;  // so far
  const char* name;
  size_t offset = 0;

  [[noreturn]] void fail(const char* reason) const {
    pushFormatted(state, "%s: bad binary format (%s)", name, reason);
    throwStatus(state, LUA_ERRSYNTAX);
  }

  // Good until the next read. The buffer grows only as bytes arrive, so a false length costs no memory.
  std::string_view bytes(size_t size) {
    offset += size;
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
      if (value > limit >> 7) fail("integer overflow");
      value = value << 7 | (digit & 0x7f);
      if ((digit & 0x80) == kLastDigit) return value;
    }
  }

  int count() { return static_cast<int>(number(INT32_MAX)); }

  void expect(const HeaderField& field) {
    if (bytes(field.bytes.size()) != field.bytes) fail(field.complaint);
  }

  void checkVersion() {
    const uint8_t version = byte();
    if (version == kChunkVersion) return;
    if (version == 0x54) fail("version mismatch: it is for Lua 5.4, which the command 'limb' runs");
    fail(version == 0x55 ? "version mismatch: it is for Lua 5.5, which the command 'limb5.5' runs"
                         : "version mismatch");
  }

  String* repeatedString() {
    const size_t place = number(SIZE_MAX);
    if (place > strings.size()) fail("invalid string index");
    return place != 0 ? strings[place - 1] : nullptr;
  }

  // To be stored in `owner` before anything else is read.
  String* string(Prototype* owner) {
    const size_t size = number(SIZE_MAX);
    if (size == 0 && !kIsLua55) return nullptr;
    String* text = size == 0 ? repeatedString() : symbols.intern(bytes(kIsLua55 ? size : size - 1).substr(0, size - 1));
    if (kIsLua55 && size != 0) strings.push(text);
    objectBarrier(state->global, owner);
    return text;
  }

  template <typename Element>
  void rawList(Block<Element>* block) {
    const size_t size = count() * sizeof(Element);
    if (kIsLua55 && size != 0) bytes(-offset % alignof(Element));
    const std::string_view content = bytes(size);
    allocateBlock(state, block, content.size() / sizeof(Element));
    if (!content.empty()) std::memcpy(block->data, content.data(), content.size());
  }

  void instructions(Prototype* prototype) {
    rawList(&prototype->code);
    for (uint32_t& word : prototype->code) {
      const std::optional<Bytecode> code = decode(*prototype, word);
      if (!code) fail("corrupted chunk");
      word = code->word;
    }
    settleFrameSize(prototype);
  }

  int64_t packedInteger() {
    const uint64_t packed = number(UINT64_MAX);
    return static_cast<int64_t>(packed >> 1 ^ (0 - (packed & 1)));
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
    if (kIsLua55 && value.isInteger()) return Value::ofInteger(packedInteger());
    if (value.isNumber()) std::memcpy(&value.bits, bytes(sizeof value.bits).data(), sizeof value.bits);
    if (!value.isString()) return value;
    const String* text = string(owner);
    if (text == nullptr) fail("bad format for constant string");
    return Value::ofObject(text);
  }

  void debugInformation(Prototype* prototype) {
    rawList(&prototype->line_deltas);
    if (kIsLua55) {
      rawList(&prototype->absolute_lines);
    } else {
      for (AbsoluteLine& entry : list(&prototype->absolute_lines)) entry = {count(), count()};
    }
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
      is_valid = (code.opcode() != Opcode::Closure || code.bx() < prototype.children.size) &&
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
    String* source = kIsLua55 ? nullptr : string(prototype);
    prototype->source = source != nullptr ? source : parent_source;
    objectBarrier(state->global, prototype);
    prototype->first_line = count();
    prototype->last_line = count();
    prototype->parameter_count = byte();
    const uint8_t flags = byte();
    prototype->is_vararg = kIsLua55 ? (flags & (kPlainVarargs | kVarargsInTable)) != 0 : flags != 0;
    prototype->has_vararg_table = kIsLua55 && (flags & kVarargsInTable) != 0;
    prototype->listed_frame_size = byte();
    instructions(prototype);
    for (Value& value : list(&prototype->constants)) value = constant(prototype);
    for (UpvalueDescription& upvalue : list(&prototype->upvalues)) upvalue = {nullptr, byte() != 0, byte(), byte()};
    for (Prototype*& child : list(&prototype->children)) {
      child = function(prototype->source, depth + 1);
      objectBarrier(state->global, prototype);
    }
    if (kIsLua55) prototype->source = string(prototype);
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

Prototype* readBinaryChunk(lua_State* state, Input& input, Symbols& symbols, Scratch<char>& buffer,
                           Scratch<String*>& strings, const char* name) {
  ChunkReader chunk{state, input, symbols, buffer, strings, displayName(name)};
  chunk.expect(kSignature);
  chunk.checkVersion();
  for (const HeaderField& field : kRestOfHeader) chunk.expect(field);
  chunk.byte();  // the function repeats its upvalue count
  return chunk.function(nullptr, 0);
}

}  // namespace limb::vm
