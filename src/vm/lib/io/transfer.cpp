// The formats of `read`, and `write`.
#include "vm/lib/io/transfer.h"

#include <langinfo.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <utility>

#include "vm/lib/output.h"

namespace limb::vm {
namespace {

// Each of these pushes one value, and tells whether the read succeeded.

bool readLine(lua_State* state, FILE* file, bool keeps_newline) {
  Output output(state);
  int byte = 0;
  while (byte != EOF && byte != '\n') {
    const size_t capacity = LUAL_BUFFERSIZE - luaL_bufflen(output.buffer()) % LUAL_BUFFERSIZE;
    char* bytes = output.room(capacity);  // may raise, so it comes before the lock
    size_t size = 0;
    flockfile(file);
    while (size < capacity && (byte = getc_unlocked(file)) != EOF && byte != '\n')
      bytes[size++] = static_cast<char>(byte);
    funlockfile(file);
    output.commit(size);
  }
  const bool has_line = byte == '\n' || luaL_bufflen(output.buffer()) != 0;
  if (keeps_newline && byte == '\n') output.add('\n');
  output.push();
  return has_line;
}

// What is left of a regular file. Anything else gives 0.
size_t bytesLeftIn(FILE* file) {
  const int error = errno;
  struct stat status {};
  const off_t position = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? ftello(file) : -1;
  errno = error;
  return position >= 0 && position < status.st_size ? status.st_size - position : 0;
}

// Beyond a modest size, the buffer grows with what is there to read, not with what was asked for. The last piece is
// one byte too long, which shows the end of the file.
bool readBytes(lua_State* state, FILE* file, size_t wanted) {
  constexpr size_t kTrustedSize = size_t{1} << 20;
  luaL_Buffer buffer;
  luaL_buffinit(state, &buffer);
  for (size_t piece = wanted <= kTrustedSize ? wanted : LUAL_BUFFERSIZE; buffer.n < wanted;) {
    piece = std::min(piece, wanted - buffer.n);
    const size_t size = std::fread(luaL_prepbuffsize(&buffer, piece), 1, piece, file);
    luaL_addsize(&buffer, size);
    if (size < piece || buffer.n == wanted) break;
    const size_t left = bytesLeftIn(file);
    piece = left != 0 ? left + 1 : buffer.n / 2;
  }
  luaL_pushresult(&buffer);
  return wanted == 0 ? std::ungetc(std::getc(file), file) != EOF : buffer.n != 0;
}

// Takes the longest prefix that could start a numeral, with one byte of look-ahead.
class NumeralReader {
 public:
  explicit NumeralReader(FILE* file) : file_(file) {}

  bool read(lua_State* state) {
    while (std::isspace(next_) != 0) next_ = std::getc(file_);
    accept('+', '-');
    bool has_digits = accept('0', '0');
    const bool is_hexadecimal = has_digits && accept('x', 'X');
    has_digits = acceptDigits(is_hexadecimal) || (has_digits && !is_hexadecimal);
    if (accept('.', *nl_langinfo(RADIXCHAR))) has_digits |= acceptDigits(is_hexadecimal);
    if (has_digits && (is_hexadecimal ? accept('p', 'P') : accept('e', 'E'))) {
      accept('+', '-');
      acceptDigits(false);
    }
    std::ungetc(next_, file_);
    if (!is_too_long_ && lua_stringtonumber(state, text_) != 0) return true;
    lua_pushnil(state);
    return false;
  }

 private:
  static constexpr size_t kMaxLength = 200;

  bool take() {
    is_too_long_ = length_ == kMaxLength;
    if (is_too_long_) return false;
    text_[length_++] = static_cast<char>(next_);
    next_ = std::getc(file_);
    return true;
  }

  bool accept(char first, char second) { return (next_ == first || next_ == second) && take(); }

  bool acceptDigits(bool is_hexadecimal) {
    bool has_any = false;
    while ((is_hexadecimal ? std::isxdigit(next_) : std::isdigit(next_)) != 0 && take()) has_any = true;
    return has_any;
  }

  FILE* file_;
  int next_ = ' ';
  size_t length_ = 0;
  bool is_too_long_ = false;
  char text_[kMaxLength + 1] = {};
};

bool readByFormat(lua_State* state, FILE* file, int argument) {
  if (lua_type(state, argument) == LUA_TNUMBER) return readBytes(state, file, luaL_checkinteger(state, argument));
  const char* format = luaL_checkstring(state, argument);
  switch (format[format[0] == '*' ? 1 : 0]) {
    case 'l': return readLine(state, file, false);
    case 'L': return readLine(state, file, true);
    case 'n': return NumeralReader(file).read(state);
    case 'a': readBytes(state, file, SIZE_MAX); return true;
    default: return luaL_argerror(state, argument, "invalid format") != 0;
  }
}

// Lua 5.4 writes a float as "%.14g" does, without the ".0" that tostring adds.
size_t formatForWriting(const Value& number, char* text) {
  const size_t size = formatNumber(number, text);
  const bool has_suffix =
      !kIsLua55 && number.isFloat() && size > 2 && text[size - 1] == '0' && text[size - 2] == *nl_langinfo(RADIXCHAR);
  return has_suffix ? size - 2 : size;
}

}  // namespace

int readValues(lua_State* state, FILE* file, int first, int last) {
  if (last > first) luaL_checkstack(state, last - first + LUA_MINSTACK, "too many arguments");
  std::clearerr(file);
  errno = 0;
  int count = 1;
  bool has_value = first > last ? readLine(state, file, false) : readByFormat(state, file, first);
  for (; has_value && first + count <= last; ++count) has_value = readByFormat(state, file, first + count);
  if (std::ferror(file) != 0) return luaL_fileresult(state, 0, nullptr);
  if (!has_value) state->top[-1] = Value::nil();
  return count;
}

// Small pieces are gathered first, since each call of fwrite takes a lock.
int writeValues(lua_State* state, FILE* file, int first, int last) {
  char gathered[256];
  size_t size = 0;
  lua_Integer total = 0;
  bool has_succeeded = true;
  const auto write = [&](const char* bytes, size_t count) {
    if (!has_succeeded || count == 0) return;
    const size_t written = std::fwrite(bytes, 1, count, file);
    total += static_cast<lua_Integer>(written);
    has_succeeded = written == count;
  };
  errno = 0;
  for (int argument = first; argument <= last; ++argument) {
    const Value& value = state->base[argument - 1];
    const size_t room = value.isString() ? value.string->length : value.isNumber() ? kMaxNumberText : SIZE_MAX;
    if (room > sizeof gathered - size) write(gathered, std::exchange(size, 0));
    if (value.isNumber()) {
      size += formatForWriting(value, gathered + size);
    } else if (room <= sizeof gathered) {
      Output::copyBytes(gathered + size, value.string->data(), room);
      size += room;
    } else {
      const String* text = checkString(state, argument);
      write(text->data(), text->length);
    }
  }
  write(gathered, size);
  if (has_succeeded) return 0;
  const int count = luaL_fileresult(state, 0, nullptr);
  return kIsLua55 ? (lua_pushinteger(state, total), count + 1) : count;
}

}  // namespace limb::vm
