// Growing a buffer's storage, and turning it into a string.
#include "vm/api/growing_text.h"

#include <algorithm>
#include <cstring>

#include "vm/object/allocation.h"

namespace limb::vm {
namespace {

static_assert(sizeof(Storage) <= sizeof(String));

size_t sizeFor(size_t length) { return sizeof(String) + length + 1; }

// In this range, malloc maps fresh pages for a block unless it has lately been given back one as large. If each result
// were cut to its length, the next buffer would always be larger, and page faults would take most of the time. So such
// a buffer grows by half, and its result keeps the spare room.
bool isMapped(size_t size) { return size >= size_t{128} << 10 && size <= size_t{32} << 20; }

}  // namespace

bool tryGrowText(Global* global, const Object* owner, luaL_Buffer* buffer, size_t extra) {
  const size_t size = std::max(buffer->n + extra, buffer->size + buffer->size / (isMapped(buffer->size) ? 2 : 1));
  Storage* storage = isInline(buffer)
                         ? tryNewStorage(global, owner, sizeFor(size))
                         : tryResizeStorage(global, owner, storageOf(buffer), sizeFor(buffer->n), sizeFor(size));
  if (storage == nullptr) return false;
  char* bytes = reinterpret_cast<char*>(storage) + sizeof(String);
  if (isInline(buffer)) std::memcpy(bytes, buffer->b, buffer->n);
  buffer->b = bytes;
  buffer->size = size;
  return true;
}

String* tryTakeText(Global* global, luaL_Buffer* buffer) {
  const size_t length = buffer->n;
  Storage* storage = storageOf(buffer);
  if (length <= kMaxCellSize) {
    String* copy = tryNewString(global, buffer->b, length);
    if (copy != nullptr) dropStorage(global, storage);
    return copy;
  }
  const size_t tolerated = isMapped(buffer->size) ? length / 2 : 0;
  if (buffer->size - length > tolerated)
    storage = tryResizeStorage(global, storage, storage, sizeFor(length), sizeFor(length));
  if (storage == nullptr) return nullptr;
  auto* string = reinterpret_cast<String*>(storage);
  *string = {{Tag::LongString, storage->mark}, false, 0, length};
  string->data()[length] = '\0';
  return string;
}

}  // namespace limb::vm
