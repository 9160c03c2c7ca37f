// Lua 5.4's binary chunks, as its 64-bit little-endian builds write them.
//
// A chunk is the header, the main function's upvalue count in a byte, and that function. A function is its source name,
// first and last line, three bytes (parameters, vararg, frame size), and then counted lists: instructions, constants,
// upvalues, functions, line deltas, absolute lines, local variables and upvalue names. A count or a line has seven
// bits a byte, high ones first, with the top bit set in the last byte. A string is its length + 1 (0 for none) and
// bytes.
#pragma once

#include <string_view>

#include "lua.h"
#include "vm/object/function.h"

namespace limb::vm {

class Input;
class Symbols;
template <typename Element>
class Scratch;

struct HeaderField {
  std::string_view bytes;
  const char* complaint;  // when a chunk has other bytes there
};

inline constexpr HeaderField kChunkHeader[] = {
    {LUA_SIGNATURE, "not a binary chunk"},
    {"T", "version mismatch"},  // 0x54
    {{"\0", 1}, "format mismatch"},
    {"\x19\x93\r\n\x1a\n", "corrupted chunk"},  // shows a transfer in text mode
    {"\4", "Instruction size mismatch"},
    {"\10", "lua_Integer size mismatch"},
    {"\10", "lua_Number size mismatch"},
    {{"\x78\x56\0\0\0\0\0\0", 8}, "integer format mismatch"},  // 0x5678
    {{"\0\0\0\0\0\x28\x77\x40", 8}, "float format mismatch"},  // 370.5
};

struct ConstantCode {
  Tag tag;
  uint8_t code;
};

inline constexpr ConstantCode kConstantCodes[] = {
    {Tag::ShortString, 4}, {Tag::Integer, 3}, {Tag::Float, 19}, {Tag::LongString, 20},
    {Tag::Nil, 0},         {Tag::False, 1},   {Tag::True, 17},
};

// Gives the first nonzero result of the writer, or 0.
int dumpChunk(lua_State* state, const Prototype* prototype, lua_Writer writer, void* writer_data, bool strip);

// Raises a syntax error for a chunk that is truncated or foreign. As in Lua, instructions are otherwise trusted.
Prototype* readBinaryChunk(lua_State* state, Input& input, Symbols& symbols, Scratch<char>& buffer, const char* name);

}  // namespace limb::vm
