// The memory that compiled code lives in: one private mapping, with writable data below code that is never writable
// and executable at once. Being private, it is safe across fork. It starts small, and grows at both ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace limb::jit {

class CodeCache {
 public:
  CodeCache() = default;
  CodeCache(const CodeCache&) = delete;
  CodeCache& operator=(const CodeCache&) = delete;
  ~CodeCache();

  // The parts that grow.
  struct Extent {
    size_t below_data;
    size_t code;
  };
  // False where the system grants no executable memory.
  bool open(size_t data_size, Extent first, Extent largest);

  void* data() const { return data_; }     // zeroed
  uint8_t* next() const { return next_; }  // where `append` will put code
  size_t used() const { return next_ - code_; }
  bool tryMakeRoom(size_t size);    // for so much more code. False when the addresses that follow cannot be had
  bool tryReachBelow(size_t size);  // for so many bytes in all below the data
  bool isAtItsLargest() const { return end_ == limit_; }

  void append(std::span<const uint8_t> bytes);
  void fill(std::span<const uint8_t> bytes);  // the same, where a Window is open already
  void truncate(size_t size);                 // gives back all the code after this much
  void endPage();                             // so that no later Window covers what is there

  // The system has refused to change a page's protection, as it may under a host's seccomp filter or at its limit of
  // mappings. Some code can no longer run, or was not patched, so none may be entered again.
  bool isDenied() const { return is_denied_; }

  // Makes code writable for as long as it lives.
  class Window {
   public:
    Window(CodeCache& cache, uint8_t* start, size_t size);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();
    bool isOpen() const { return is_open_; }

   private:
    CodeCache& cache_;
    uint8_t* first_page_;
    size_t size_;
    bool is_open_;
  };

 private:
  uint8_t* mapping_ = nullptr;
  uint8_t* data_ = nullptr;
  uint8_t* code_ = nullptr;
  uint8_t* next_ = nullptr;
  uint8_t* end_ = nullptr;
  uint8_t* limit_ = nullptr;  // of `end_`
  bool is_denied_ = false;
};

}  // namespace limb::jit
