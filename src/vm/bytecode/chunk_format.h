// Binary chunks, as Lua's 64-bit little-endian builds write them.
//
// A chunk is the header, the main function's upvalue count in a byte, and that function. A function is its source name,
// first and last line, three bytes (parameters, vararg flags, frame size), and then counted lists: instructions,
// constants, upvalues, functions, line deltas, absolute lines, local variables and upvalue names. A count or a line has
// seven bits a byte, high ones first. A string is its length + 1 (0 for none) and its bytes.
//
//                      Lua 5.4                        Lua 5.5
//   a count's top bit  is set in the last byte        is set in the others
//   a string           is repeated                    ends in a zero. A repeat is 0 and its number, from 1; none is 0,
//   0 an integer         has 8 bytes                    is a count: 2n, or -2n - 1 below zero the source name    is
//   left out if the parent's    comes after the functions absolute lines     are counts                     are ints.
//   They and the instructions are aligned to 4 bytes
#pragma once

#include <span>
#include <string_view>

#include "vm/object/function.h"
#include "vm/object/language.h"

namespace limb::vm {

class Input;
class Symbols;
template <typename Element>
class Scratch;

struct HeaderField {
  std::string_view bytes;
  const char* complaint;  // when a chunk has other bytes there
};

inline constexpr HeaderField kSignature{LUA_SIGNATURE, "not a binary chunk"};
constexpr uint8_t kChunkVersion = kIsLua55 ? 0x55 : 0x54;  // which follows that

inline constexpr HeaderField kHeaderOf54[] = {
    {{"\0", 1}, "format mismatch"},
    {"\x19\x93\r\n\x1a\n", "corrupted chunk"},  // shows a transfer in text mode
    {"\4", "Instruction size mismatch"},
    {"\10", "lua_Integer size mismatch"},
    {"\10", "lua_Number size mismatch"},
    {{"\x78\x56\0\0\0\0\0\0", 8}, "integer format mismatch"},  // 0x5678
    {{"\0\0\0\0\0\x28\x77\x40", 8}, "float format mismatch"},  // 370.5
};
inline constexpr HeaderField kHeaderOf55[] = {
    {{"\0", 1}, "format mismatch"},       {"\x19\x93\r\n\x1a\n", "corrupted chunk"},
    {"\4", "int size mismatch"},          {"\x88\xa9\xff\xff", "int format mismatch"},  // -0x5678
    {"\4", "instruction size mismatch"},  {"\x78\x56\x34\x12", "instruction format mismatch"},
    {"\10", "Lua integer size mismatch"}, {"\x88\xa9\xff\xff\xff\xff\xff\xff", "Lua integer format mismatch"},
    {"\10", "Lua number size mismatch"},  {{"\0\0\0\0\0\x28\x77\xc0", 8}, "Lua number format mismatch"},  // -370.5
};
inline constexpr auto kRestOfHeader = kIsLua55 ? std::span<const HeaderField>(kHeaderOf55) : kHeaderOf54;

constexpr uint8_t kLastDigit = kIsLua55 ? 0 : 0x80;  // the top bit of a count's last byte
constexpr uint8_t kPlainVarargs = 1;
constexpr uint8_t kVarargsInTable = 2;

struct ConstantCode {
  Tag tag;
  uint8_t code;
};

inline constexpr ConstantCode kConstantCodes[] = {
    {Tag::ShortString, 4}, {Tag::Integer, 3}, {Tag::Float, 19}, {Tag::LongString, 20},
    {Tag::Nil, 0},         {Tag::False, 1},   {Tag::True, 17},
};

// Gives the first nonzero result of the writer, or 0. For Lua 5.5 it pushes a table first, and leaves it.
int dumpChunk(lua_State* state, const Prototype* prototype, lua_Writer writer, void* writer_data, bool strip);

// Raises a syntax error for a chunk that is truncated or foreign. As in Lua, instructions are otherwise trusted.
Prototype* readBinaryChunk(lua_State* state, Input& input, Symbols& symbols, Scratch<char>& buffer,
                           Scratch<String*>& strings, const char* name);

}  // namespace limb::vm
