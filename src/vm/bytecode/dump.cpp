// Writes a function as a binary chunk.
#include <algorithm>

#include "vm/bytecode/chunk_format.h"
#include "vm/bytecode/encoding.h"
#include "vm/exec/stack.h"
#include "vm/object/string.h"
#include "vm/table/table.h"

namespace limb::vm {
namespace {

struct ChunkWriter {
  lua_State* state;
  lua_Writer writer;
  void* data;
  bool strip;
  Table* numbers;  // of the strings so far
  int64_t string_count = 0;
  size_t offset = 0;
  int status = 0;

  void bytes(const void* first, size_t size) {
    if (status == 0 && size != 0) status = writer(state, first, size, data);
    offset += size;
  }

  void byte(uint8_t value) { bytes(&value, 1); }

  void align() {
    constexpr uint32_t kZeros = 0;
    if (kIsLua55) bytes(&kZeros, -offset % sizeof kZeros);
  }

  void count(size_t value) {
    uint8_t digits[10];
    size_t first = sizeof digits - 1;
    digits[first] = kLastDigit | (value & 0x7f);
    while ((value >>= 7) != 0) digits[--first] = (kLastDigit ^ 0x80) | (value & 0x7f);
    bytes(digits + first, sizeof digits - first);
  }

  bool tryRepeat(const String* text) {
    const Value number = text != nullptr ? rawGet(numbers, Value::ofObject(text)) : Value::ofInteger(0);
    if (number.isNil()) {
      rawSet(state, numbers, Value::ofObject(text), Value::ofInteger(++string_count));
      return false;
    }
    count(0);
    count(number.bits);
    return true;
  }

  void string(const String* text) {
    if (kIsLua55 && tryRepeat(text)) return;
    count(text == nullptr ? 0 : text->length + 1);
    if (text != nullptr) bytes(text->data(), text->length + (kIsLua55 ? 1 : 0));
  }

  void instructions(const Prototype& prototype) {
    count(prototype.code.size);
    align();
    uint32_t words[64];
    for (int first = 0; first < prototype.code.size; first += std::size(words)) {
      const int size = std::min<int>(std::size(words), prototype.code.size - first);
      for (int index = 0; index < size; ++index) words[index] = encode(prototype, {prototype.code[first + index]});
      bytes(words, size * sizeof(uint32_t));
    }
  }

  void constant(const Value& value) {
    for (const auto& [tag, code] : kConstantCodes) {
      if (tag == value.tag) byte(code);
    }
    if (kIsLua55 && value.isInteger()) return count(value.bits << 1 ^ static_cast<uint64_t>(value.integer >> 63));
    if (value.isNumber()) bytes(&value.bits, sizeof value.bits);
    if (value.isString()) string(value.string);
  }

  void absoluteLines(const Block<AbsoluteLine>& lines) {
    count(lines.size);
    if (lines.size != 0) align();
    if (kIsLua55) return bytes(lines.data, lines.size * sizeof(AbsoluteLine));
    for (const AbsoluteLine& entry : lines) {
      count(entry.pc);
      count(entry.line);
    }
  }

  void debugInformation(const Prototype& prototype) {
    count(prototype.line_deltas.size);
    bytes(prototype.line_deltas.data, prototype.line_deltas.size);
    absoluteLines(prototype.absolute_lines);
    count(prototype.locals.size);
    for (const LocalVariable& local : prototype.locals) {
      string(local.name);
      count(local.start_pc);
      count(local.end_pc);
    }
    count(prototype.upvalues.size);
    for (const UpvalueDescription& upvalue : prototype.upvalues) string(upvalue.name);
  }

  void function(const Prototype& prototype, const String* parent_source) {
    if (!kIsLua55) string(strip || prototype.source == parent_source ? nullptr : prototype.source);
    count(prototype.first_line);
    count(prototype.last_line);
    const uint8_t flags = prototype.has_vararg_table ? kVarargsInTable : prototype.is_vararg ? kPlainVarargs : 0;
    const uint8_t sizes[] = {prototype.parameter_count, flags, prototype.listed_frame_size};
    bytes(sizes, sizeof sizes);
    instructions(prototype);
    count(prototype.constants.size);
    for (const Value& value : prototype.constants) constant(value);
    count(prototype.upvalues.size);
    for (const UpvalueDescription& upvalue : prototype.upvalues) {
      const uint8_t fields[] = {upvalue.in_stack, upvalue.index, upvalue.variable_kind};
      bytes(fields, sizeof fields);
    }
    count(prototype.children.size);
    for (const Prototype* child : prototype.children) function(*child, prototype.source);
    if (kIsLua55) string(strip ? nullptr : prototype.source);
    debugInformation(strip ? Prototype{} : prototype);
  }
};

// The format has no place for LuaJIT's literals.
bool hasCdata(const Prototype* prototype) {
  return std::ranges::any_of(prototype->constants, &Value::isCdata) ||
         std::ranges::any_of(prototype->children, hasCdata);
}

}  // namespace

int dumpChunk(lua_State* state, const Prototype* prototype, lua_Writer writer, void* writer_data, bool strip) {
  if (hasCdata(prototype)) return 1;
  if (kIsLua55) {
    ensureStack(state, 1);
    push(state, Value::ofObject(newTable(state)));
    objectBarrier(state->global, state);
  }
  ChunkWriter chunk{state, writer, writer_data, strip, kIsLua55 ? state->top[-1].table : nullptr};
  chunk.bytes(kSignature.bytes.data(), kSignature.bytes.size());
  chunk.byte(kChunkVersion);
  for (const HeaderField& field : kRestOfHeader) chunk.bytes(field.bytes.data(), field.bytes.size());
  chunk.byte(prototype->upvalues.size);
  chunk.function(*prototype, nullptr);
  return kIsLua55 && chunk.status == 0 ? writer(state, nullptr, 0, writer_data) : chunk.status;
}

}  // namespace limb::vm
