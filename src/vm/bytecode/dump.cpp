// Writes a function as a binary chunk.
#include <algorithm>

#include "vm/bytecode/chunk_format.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

struct ChunkWriter {
  lua_State* state;
  lua_Writer writer;
  void* data;
  bool strip;
  int status = 0;

  void bytes(const void* first, size_t size) {
    if (status == 0 && size != 0) status = writer(state, first, size, data);
  }

  void byte(uint8_t value) { bytes(&value, 1); }

  void count(size_t value) {
    uint8_t digits[10];
    size_t first = sizeof digits - 1;
    digits[first] = 0x80 | (value & 0x7f);
    while ((value >>= 7) != 0) digits[--first] = value & 0x7f;
    bytes(digits + first, sizeof digits - first);
  }

  void string(const String* text) {
    count(text == nullptr ? 0 : text->length + 1);
    if (text != nullptr) bytes(text->data(), text->length);
  }

  template <typename Element>
  void rawList(const Block<Element>& block) {
    count(block.size);
    bytes(block.data, block.size * sizeof(Element));
  }

  void constant(const Value& value) {
    for (const auto& [tag, code] : kConstantCodes) {
      if (tag == value.tag) byte(code);
    }
    if (value.isNumber()) bytes(&value.bits, sizeof value.bits);
    if (value.isString()) string(value.string);
  }

  void debugInformation(const Prototype& prototype) {
    rawList(prototype.line_deltas);
    count(prototype.absolute_lines.size);
    for (const AbsoluteLine& entry : prototype.absolute_lines) {
      count(entry.pc);
      count(entry.line);
    }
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
    string(strip || prototype.source == parent_source ? nullptr : prototype.source);
    count(prototype.first_line);
    count(prototype.last_line);
    const uint8_t sizes[] = {prototype.parameter_count, prototype.is_vararg, prototype.frame_size};
    bytes(sizes, sizeof sizes);
    rawList(prototype.code);
    count(prototype.constants.size);
    for (const Value& value : prototype.constants) constant(value);
    count(prototype.upvalues.size);
    for (const UpvalueDescription& upvalue : prototype.upvalues) {
      const uint8_t fields[] = {upvalue.in_stack, upvalue.index, upvalue.variable_kind};
      bytes(fields, sizeof fields);
    }
    count(prototype.children.size);
    for (const Prototype* child : prototype.children) function(*child, prototype.source);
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
  ChunkWriter chunk{state, writer, writer_data, strip};
  for (const HeaderField& field : kChunkHeader) chunk.bytes(field.bytes.data(), field.bytes.size());
  chunk.byte(prototype->upvalues.size);
  chunk.function(*prototype, nullptr);
  return chunk.status;
}

}  // namespace limb::vm
