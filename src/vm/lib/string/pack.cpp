// string.pack, packsize and unpack.
#include "vm/lib/output.h"
#include "vm/lib/string/string_library.h"

namespace limb::vm {
namespace {

constexpr int kMaxIntegerSize = 16;
constexpr int kWordSize = 8;
constexpr int kNativeAlignment = 8;
constexpr int64_t kMaxSize = kIsLua55 ? INT64_MAX : INT32_MAX;

// Those before Padding stand for a value.
enum class ItemKind : uint8_t { Signed, Unsigned, Float, Fixed, Counted, Terminated, Padding, Alignment, Setting };

struct Item {
  ItemKind kind;
  int64_t size;     // for Counted, of the count
  int padding = 0;  // before it

  bool hasValue() const { return kind < ItemKind::Padding; }
};

struct FixedOption {
  char letter;
  Item item;
};

constexpr FixedOption kFixedOptions[] = {
    {'b', {ItemKind::Signed, 1}},     {'B', {ItemKind::Unsigned, 1}}, {'h', {ItemKind::Signed, 2}},
    {'H', {ItemKind::Unsigned, 2}},   {'l', {ItemKind::Signed, 8}},   {'L', {ItemKind::Unsigned, 8}},
    {'j', {ItemKind::Signed, 8}},     {'J', {ItemKind::Unsigned, 8}}, {'T', {ItemKind::Unsigned, 8}},
    {'f', {ItemKind::Float, 4}},      {'d', {ItemKind::Float, 8}},    {'n', {ItemKind::Float, 8}},
    {'z', {ItemKind::Terminated, 0}}, {'x', {ItemKind::Padding, 1}},  {'X', {ItemKind::Alignment, 0}},
    {' ', {ItemKind::Setting, 0}},
};

// Walks the format in argument 1.
class Layout {
 public:
  explicit Layout(lua_State* state) : state_(state), cursor_(checkString(state, 1)->data()) {}

  bool hasMore() const { return *cursor_ != '\0'; }

  Item next(size_t offset) {
    Item item = readOption();
    int64_t alignment = item.size;
    if (item.kind == ItemKind::Alignment) {
      const Item model = hasMore() ? readOption() : item;
      luaL_argcheck(state_, model.kind != ItemKind::Fixed && model.size != 0, 1, "invalid next option for option 'X'");
      alignment = model.size;
    }
    if (alignment <= 1 || item.kind == ItemKind::Fixed) return item;
    if (alignment > max_alignment_) alignment = max_alignment_;
    luaL_argcheck(state_, (alignment & (alignment - 1)) == 0, 1, "format asks for alignment not power of 2");
    item.padding = static_cast<int>((0 - offset) & (alignment - 1));
    return item;
  }

  // Where the byte of this weight goes in a number of `size` bytes.
  int placeOf(int weight, int size) const { return is_little_endian_ ? weight : size - 1 - weight; }

 private:
  bool isAtDigit() const { return *cursor_ >= '0' && *cursor_ <= '9'; }

  int64_t readCount(int fallback) {
    if (!isAtDigit()) return fallback;
    int64_t count = 0;
    while (isAtDigit() && count <= (kMaxSize - 9) / 10) count = count * 10 + (*cursor_++ - '0');
    return count;
  }

  int readIntegerSize(int fallback) {
    const int64_t size = readCount(fallback);
    if (size < 1 || size > kMaxIntegerSize)
      luaL_error(state_, "integral size (%d) out of limits [1,%d]", static_cast<int>(size), kMaxIntegerSize);
    return static_cast<int>(size);
  }

  Item readOption() {
    const char letter = *cursor_++;
    switch (letter) {
      case 'i': return {ItemKind::Signed, readIntegerSize(sizeof(int))};
      case 'I': return {ItemKind::Unsigned, readIntegerSize(sizeof(int))};
      case 's': return {ItemKind::Counted, readIntegerSize(sizeof(size_t))};
      case 'c':
        if (!isAtDigit()) luaL_error(state_, "missing size for format option 'c'");
        return {ItemKind::Fixed, readCount(0)};
      case '!': max_alignment_ = readIntegerSize(kNativeAlignment); break;
      case '<':
      case '=':
      case '>': is_little_endian_ = letter != '>'; break;
      default:
        for (const FixedOption& option : kFixedOptions) {
          if (option.letter == letter) return option.item;
        }
        luaL_error(state_, "invalid format option '%c'", letter);
    }
    return {ItemKind::Setting, 0};
  }

  lua_State* state_;
  const char* cursor_;
  bool is_little_endian_ = true;
  int max_alignment_ = 1;
};

// The low `size` bytes of a word, as an integer of that size means them.
uint64_t extend(uint64_t bits, int size, bool is_signed) {
  if (size >= kWordSize) return bits;
  const int unused = 64 - 8 * size;
  return is_signed ? static_cast<int64_t>(bits << unused) >> unused : bits << unused >> unused;
}

char extensionByte(uint64_t bits, bool is_signed) {
  return is_signed && static_cast<int64_t>(bits) < 0 ? '\xff' : '\0';
}

void addWord(Output& output, const Layout& layout, uint64_t bits, int size, bool is_signed = false) {
  char* bytes = output.room(size);
  for (int weight = 0; weight < size; ++weight) {
    bytes[layout.placeOf(weight, size)] =
        weight < kWordSize ? static_cast<char>(bits >> 8 * weight) : extensionByte(bits, is_signed);
  }
  output.commit(size);
}

void addZeros(Output& output, size_t count) {
  if (count == 0) return;
  std::memset(luaL_prepbuffsize(output.buffer(), count), 0, count);
  output.commit(count);
}

void packString(lua_State* state, Output& output, const Layout& layout, const Item& item, int argument) {
  const std::string_view text = checkString(state, argument)->view();
  const auto size = static_cast<size_t>(item.size);
  if (item.kind == ItemKind::Counted) {
    luaL_argcheck(state, extend(text.size(), item.size, false) == text.size(), argument,
                  "string length does not fit in given size");
    addWord(output, layout, text.size(), item.size);
  } else if (item.kind == ItemKind::Fixed) {
    luaL_argcheck(state, text.size() <= size, argument, "string longer than given size");
  } else {
    luaL_argcheck(state, text.find('\0') == std::string_view::npos, argument, "string contains zeros");
  }
  output.add(text);
  if (item.kind != ItemKind::Counted) addZeros(output, item.kind == ItemKind::Fixed ? size - text.size() : 1);
}

void packValue(lua_State* state, Output& output, const Layout& layout, const Item& item, int argument) {
  if (item.kind >= ItemKind::Fixed) return packString(state, output, layout, item, argument);
  if (item.kind == ItemKind::Float) {
    const double number = luaL_checknumber(state, argument);
    const uint64_t bits = item.size == kWordSize ? __builtin_bit_cast(uint64_t, number)
                                                 : __builtin_bit_cast(uint32_t, static_cast<float>(number));
    return addWord(output, layout, bits, item.size);
  }
  const bool is_signed = item.kind == ItemKind::Signed;
  const auto bits = static_cast<uint64_t>(luaL_checkinteger(state, argument));
  luaL_argcheck(state, extend(bits, item.size, is_signed) == bits, argument,
                is_signed ? "integer overflow" : "unsigned overflow");
  addWord(output, layout, bits, item.size, is_signed);
}

int pack(lua_State* state) {
  Layout layout(state);
  lua_pushnil(state);  // a missing argument must not find the output's slot
  Output output(state);
  for (int argument = 2; layout.hasMore();) {
    const Item item = layout.next(luaL_bufflen(output.buffer()));
    luaL_argcheck(state, !kIsLua55 || luaL_bufflen(output.buffer()) + item.padding + item.size <= kMaxSize,
                  argument - 1, "result too long");
    addZeros(output, item.padding + (item.hasValue() ? 0 : item.size));
    if (item.hasValue()) packValue(state, output, layout, item, argument++);
  }
  output.push();
  return 1;
}

int packSize(lua_State* state) {
  size_t total = 0;
  for (Layout layout(state); layout.hasMore();) {
    const Item item = layout.next(total);
    luaL_argcheck(state, item.kind != ItemKind::Counted && item.kind != ItemKind::Terminated, 1,
                  "variable-length format");
    total += item.padding + item.size;
    luaL_argcheck(state, total <= kMaxSize, 1, "format result too large");
  }
  lua_pushinteger(state, static_cast<lua_Integer>(total));
  return 1;
}

uint64_t readWord(lua_State* state, const Layout& layout, const char* bytes, int size, bool is_signed) {
  uint64_t bits = 0;
  for (int weight = 0; weight < size; ++weight) {
    const char byte = bytes[layout.placeOf(weight, size)];
    if (weight < kWordSize) {
      bits |= uint64_t{static_cast<uint8_t>(byte)} << 8 * weight;
    } else if (byte != extensionByte(bits, is_signed)) {
      luaL_error(state, "%d-byte integer does not fit into Lua Integer", size);
    }
  }
  return extend(bits, size, is_signed);
}

// Pushes the value at the start of `data`, which holds the item's size, and gives the bytes that it takes.
size_t unpackValue(lua_State* state, const Layout& layout, const Item& item, std::string_view data) {
  const size_t size = item.size;
  if (item.kind == ItemKind::Fixed) return lua_pushlstring(state, data.data(), size), size;
  if (item.kind == ItemKind::Terminated) {
    const size_t length = data.find('\0');
    luaL_argcheck(state, length != std::string_view::npos, 2, "unfinished string for format 'z'");
    return lua_pushlstring(state, data.data(), length), length + 1;
  }
  const uint64_t bits = readWord(state, layout, data.data(), item.size, item.kind == ItemKind::Signed);
  if (item.kind == ItemKind::Counted) {
    luaL_argcheck(state, bits <= data.size() - size, 2, "data string too short");
    return lua_pushlstring(state, data.data() + size, bits), size + bits;
  }
  if (item.kind == ItemKind::Float && size != kWordSize) {
    push(state, Value::ofFloat(__builtin_bit_cast(float, static_cast<uint32_t>(bits))));
  } else {
    push(state, {item.kind == ItemKind::Float ? Tag::Float : Tag::Integer, bits});
  }
  return size;
}

int unpack(lua_State* state) {
  Layout layout(state);
  const std::string_view data = checkString(state, 2)->view();
  size_t offset = startOffset(luaL_optinteger(state, 3, 1), data.size());
  luaL_argcheck(state, offset <= data.size(), 3, "initial position out of string");
  int count = 0;
  while (layout.hasMore()) {
    const Item item = layout.next(offset);
    offset += item.padding;
    luaL_argcheck(state, offset + item.size <= data.size(), 2, "data string too short");
    if (count >= LUA_MINSTACK / 2) luaL_checkstack(state, 2, "too many results");
    offset += item.hasValue() ? unpackValue(state, layout, item, data.substr(offset)) : item.size;
    count += item.hasValue() ? 1 : 0;
  }
  lua_pushinteger(state, static_cast<lua_Integer>(offset) + 1);
  return count + 1;
}

constexpr Builtin kFunctions[] = {{"string.pack", pack}, {"string.packsize", packSize}, {"string.unpack", unpack}};

}  // namespace

constinit const std::span<const Builtin> kPackingFunctions = kFunctions;

}  // namespace limb::vm
