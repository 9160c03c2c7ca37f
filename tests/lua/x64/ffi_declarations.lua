-- What the FFI's parser takes, how it lays types out, and what it says about mistakes.
local ffi = require "limb.ffi"

local function fails(pattern, f, ...)
  local ok, problem = pcall(f, ...)
  assert(not ok and problem:find(pattern), problem)
end

for text, size in pairs {
  char = 1, ["unsigned short int"] = 2, ["long unsigned long"] = 8, ["long double"] = 16, ["float complex"] = 8, bool = 1,
  ["const char* volatile"] = 8, ["int[3][5]"] = 60, ["int (*)[7]"] = 8, ["int (*[4])(void)"] = 32, size_t = 8,
  ["unsigned __int128"] = 16, ["_BitInt(200)"] = 32, ["char[2 * (1 << 3) - sizeof(int) + (1 > 2 ? 5 : 'a' % 10)]"] = 19,
  ["struct { char a; double b; }"] = 16, ["struct __attribute__((packed)) { char a; double b; }"] = 9,
  ["union { char a[5]; short b; }"] = 6, ["struct { int a : 3, : 0, b : 3; }"] = 8, ["struct { char a; } __attribute__((aligned(32)))"] = 32,
  ["float __attribute__((vector_size(32)))"] = 32, ["int __attribute__((mode(QI)))"] = 1,
} do
  assert(ffi.sizeof(text) == size, text)
end
assert(ffi.sizeof "void" == nil and ffi.sizeof "struct never_defined" == nil and ffi.sizeof("short[?]", 5) == 10)
assert(ffi.sizeof("struct { int count; double items[?]; }", 3) == 32)

ffi.cdef "\xef\xbb\xbf/* comment */ typedef struct node node; // another\r\nstruct node { node* next; int value; };\r\n"
ffi.cdef [[
  enum level { low = -1, middle, high = middle + 10 };
  static const int limit = high * 2;
  #pragma pack(push, 2)
  struct squeezed { char a; long b; };
  #pragma pack(pop)
  struct nested { char a; union { short b; struct { char c, d; }; }; unsigned e : 4, f : 9; static const int kind = 3; };
  int absolute(int) asm("abs");
  static inline int skipped(int x) { return x ? '}' : 0; }
]]
assert(ffi.offsetof("node", "value") == 8 and ffi.offsetof("struct squeezed", "b") == 2)
assert(ffi.C.middle == 0 and ffi.C.limit == 20 and ffi.C.absolute(-4) == 4 and ffi.typeof "struct nested".kind == 3)
assert(ffi.offsetof("struct nested", "d") == 3 and table.concat({ ffi.offsetof("struct nested", "f") }, " ") == "4 4 9")

local pair = ffi.typeof("struct { $ $, other[$]; }", ffi.typeof "short", "first", 3)
assert(ffi.sizeof(pair) == 8 and pair(5).first == 5 and ffi.sizeof(ffi.typeof("$*[2]", pair)) == 16)
assert(tostring(ffi.typeof "const char* (*(*)[2])(char, ...)") == "ctype<const char *(*(*)[2])()>")
assert(ffi.typeof "unsigned" == ffi.typeof "uint32_t" and ffi.typeof "int" ~= ffi.typeof "const int")

fails("line 3", ffi.cdef, "int good;\n\nint bad bad;")
fails("mystery", ffi.cdef, "mystery value;")
fails("node", ffi.cdef, "struct node { int again; };")
fails("size", ffi.cdef, "struct holder { struct never_defined inside; };")
fails("bit%-field", ffi.cdef, "struct wide { char a : 9; };")
fails("zero", ffi.typeof, "int[1 / 0]")
fails("large", ffi.typeof, "int[1 << 30]")
fails("missing declaration for symbol 'undeclared'", function() return ffi.C.undeclared end)
ffi.cdef "void in_no_library(void);"
fails("cannot resolve symbol 'in_no_library'", function() return ffi.C.in_no_library end)
fails("no_such_library", ffi.load, "no_such_library")

-- Each limit is met with an error, and the state goes on.
fails("100", ffi.typeof, "int" .. ("*"):rep(100000))
fails("100", ffi.typeof, "int[" .. ("("):rep(100000))
fails("100", ffi.cdef, ("struct { "):rep(100000))
fails("250", ffi.cdef, "void many(" .. ("int, "):rep(300) .. "int);")
assert(ffi.new("node", nil, 7).value == 7)
