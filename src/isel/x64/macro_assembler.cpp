// See macro_assembler.h. Its dozen forms are encoded here, several times as fast as a general assembler can.
#include "isel/common/macro_assembler.h"

#include <cstring>
#include <utility>

#include "isel/x64/stubs.h"

namespace limb::isel {
namespace {

using Kind = Place::Kind;

constexpr size_t kMostBytesAtOnce = 32;
constexpr uint32_t kTwoByteOpcode = 0x0f00;
constexpr int kCompare = 7;

// By MacroAssembler::Operation: the number that the encoding gives it within its group.
constexpr int kCodes[] = {0, 5, 4, 1, 6, 0, 4, 5, 7};

// By dag::Condition, for integers.
constexpr Flag kFlags[] = {Flag::Equal,        Flag::NotEqual, Flag::Less,       Flag::LessEqual, Flag::Greater,
                           Flag::GreaterEqual, Flag::Below,    Flag::BelowEqual, Flag::Above,     Flag::AboveEqual};

constexpr bool isInt8(int64_t number) { return number == static_cast<int8_t>(number); }

// The forms for one byte come just before the others.
constexpr uint32_t forSize(uint32_t opcode, int size) { return size == 1 ? opcode - 1 : opcode; }

uint8_t* putNumber(uint8_t* at, int64_t number, int size) {
  std::memcpy(at, &number, sizeof number);
  return at + size;
}

}  // namespace

void MacroAssembler::start(const uint8_t* address) {
  const auto rewound = [](std::vector<uint8_t>& bytes) {
    return Cursor{bytes.data(), bytes.data(), bytes.data() + bytes.size() - std::min(bytes.size(), kMostBytesAtOnce)};
  };
  address_ = address;
  section_ = Section::Hot;
  out_ = rewound(buffers_[0]);
  other_ = rewound(buffers_[1]);
  labels_.clear();
  references_.clear();
}

MacroAssembler::Section MacroAssembler::switchTo(Section section) {
  if (section != section_) std::swap(out_, other_);
  return std::exchange(section_, section);
}

MacroAssembler::Label MacroAssembler::newLabel() {
  labels_.emplace_back();
  return static_cast<Label>(labels_.size() - 1);
}

void MacroAssembler::bind(Label label) { labels_[static_cast<uint32_t>(label)] = positionOf(out_.end); }

[[gnu::noinline]] void MacroAssembler::grow() {
  const size_t used = offset();
  std::vector<uint8_t>& bytes = buffers_[static_cast<int>(section_)];
  bytes.resize(2 * used + 1024);
  out_ = {bytes.data(), bytes.data() + used, bytes.data() + bytes.size() - kMostBytesAtOnce};
}

inline uint8_t* MacroAssembler::makeRoom() {
  if (out_.end >= out_.limit) [[unlikely]]
    grow();
  return out_.end;
}

inline uint8_t* MacroAssembler::putDistance(uint8_t* at, int64_t target, bool is_label, int rest) {
  references_.emplace_back(positionOf(at), static_cast<uint8_t>(rest), is_label, target);
  return at + sizeof(int32_t);
}

// `field` is a register or a part of the opcode. A number of `number_size` bytes follows.
[[gnu::always_inline]] inline void MacroAssembler::encode(uint32_t opcode, int size, int field, Place other,
                                                          int number_size, int64_t number) {
  uint8_t* at = makeRoom();
  const int base = other.kind == Kind::Absolute ? 0 : other.reg;
  const int extension = (size == 8 ? 8 : 0) | (field >> 3) << 2 | base >> 3;
  // Without a prefix, the low bytes of these registers would be read as the second bytes of others.
  const bool names_low_byte =
      size == 1 && ((number_size == 0 && field >= kRsp) || (other.kind == Kind::Register && base >= kRsp));
  if (extension != 0 || names_low_byte) *at++ = 0x40 | extension;
  if (opcode >= kTwoByteOpcode) *at++ = 0x0f;
  *at++ = static_cast<uint8_t>(opcode);
  const int middle = (field & 7) << 3;
  if (other.kind == Kind::Register) {
    *at++ = 0xc0 | middle | (base & 7);
  } else if (other.kind == Kind::Absolute) {
    *at++ = middle | 5;
    at = putDistance(at, other.number, false, number_size);
  } else {
    const int offset_size = other.number == 0 && (base & 7) != kRbp ? 0 : isInt8(other.number) ? 1 : 4;
    *at++ = (offset_size == 4 ? 0x80 : offset_size << 6) | middle | (base & 7);
    if ((base & 7) == kRsp) *at++ = 0x24;
    at = putNumber(at, other.number, offset_size);
  }
  out_.end = number_size == 0 ? at : putNumber(at, number, number_size);
}

void MacroAssembler::move(Place to, Place from) {
  if (to.kind != Kind::Register && from.kind == Kind::Register)
    return encode(forSize(0x89, to.size), to.size, from.reg, to);
  if (from.kind != Kind::Number) {
    if (from.size == 1) return encode(kTwoByteOpcode | 0xb6, from.kind == Kind::Register ? 1 : 4, to.reg, from);
    if (to != from) encode(0x8b, from.size, to.reg, from);
  } else if (to.kind != Kind::Register || (from.number < 0 && isInt32(from.number))) {
    encode(forSize(0xc7, to.size), to.size, 0, to, to.size == 1 ? 1 : 4, from.number);
  } else {
    const bool is_long = from.number != static_cast<uint32_t>(from.number);
    uint8_t* at = makeRoom();
    if (is_long || to.reg >= kR8) *at++ = 0x40 | (is_long ? 8 : 0) | to.reg >> 3;
    *at++ = 0xb8 | (to.reg & 7);
    out_.end = putNumber(at, from.number, is_long ? 8 : 4);
  }
}

void MacroAssembler::moveAddress(Place to, Place memory) { encode(0x8d, 8, to.reg, memory); }

void MacroAssembler::encodeArithmetic(int code, Place to, Place from) {
  if (from.kind == Kind::Register) return encode(forSize(code << 3 | 1, to.size), to.size, from.reg, to);
  if (from.kind != Kind::Number) return encode(forSize(code << 3 | 3, to.size), to.size, to.reg, from);
  const int number_size = to.size == 1 || isInt8(from.number) ? 1 : 4;
  encode(to.size == 1 ? 0x80 : number_size == 1 ? 0x83 : 0x81, to.size, code, to, number_size, from.number);
}

void MacroAssembler::apply(Operation operation, Place to, Place from) {
  const int code = kCodes[static_cast<int>(operation)];
  if (operation < Operation::Multiply) return encodeArithmetic(code, to, from);
  if (operation > Operation::Multiply) {
    encode(0xc1, to.size, code, to, 1, from.number);
  } else if (from.kind == Kind::Number) {
    encode(0x69, to.size, to.reg, to, 4, from.number);
  } else {
    encode(kTwoByteOpcode | 0xaf, to.size, to.reg, from);
  }
}

void MacroAssembler::branchOnFlag(Flag flag, Label label) {
  uint8_t* at = makeRoom();
  if (flag != Flag::Always) *at++ = 0x0f;
  *at++ = flag == Flag::Always ? 0xe9 : 0x80 | static_cast<int>(flag);
  out_.end = putDistance(at, static_cast<int64_t>(label), true);
}

void MacroAssembler::jump(Label label) { branchOnFlag(Flag::Always, label); }

void MacroAssembler::jump(Place target) {
  if (target.kind != Kind::Number) return encode(0xff, 4, 4, target);
  out_.end = putDistance(putNumber(makeRoom(), 0xe9, 1), target.number, false);
}

void MacroAssembler::branch(dag::Condition condition, Place left, Place right, Label label) {
  if (left.kind == Kind::Register && right == Place::constant(int64_t{0})) {
    encode(forSize(0x85, left.size), left.size, left.reg, left);
  } else {
    encodeArithmetic(kCompare, left, right);
  }
  branchOnFlag(kFlags[static_cast<int>(condition)], label);
}

void MacroAssembler::branchOnBits(Place value, int32_t mask, bool wants_any, Label label) {
  encode(forSize(0xf7, value.size), value.size, 0, value, value.size == 1 ? 1 : 4, mask);
  branchOnFlag(wants_any ? Flag::NotEqual : Flag::Equal, label);
}

void MacroAssembler::countDown(Place counter, bool wants_positive, Label label) {
  apply(Operation::Subtract, counter, Place::constant(1));
  branchOnFlag(wants_positive ? Flag::Greater : Flag::LessEqual, label);
}

// The push and the pop align the stack.
void MacroAssembler::callFunction(const void* function) {
  const auto address = reinterpret_cast<int64_t>(function);
  const bool is_near = isInReach(address_, address);
  if (!is_near) move(Place::of(kR11), Place::constant(address));
  out_.end = putNumber(makeRoom(), 0x50 | kRax, 1);
  if (is_near) {
    out_.end = putDistance(putNumber(out_.end, 0xe8, 1), address, false);
  } else {
    encode(0xff, 4, 2, Place::of(kR11));
  }
  out_.end = putNumber(makeRoom(), 0x58 | kRcx, 1);
}

void MacroAssembler::callCode(Place target) {
  static_assert(kReturnPadding == 8);
  out_.end = putNumber(makeRoom(), 0x50 | kRax, 1);
  encode(0xff, 4, 2, target);
}

void MacroAssembler::returnFromCode() { out_.end = putNumber(makeRoom(), 0xc2 | kReturnPadding << 8, 3); }

std::span<const uint8_t> MacroAssembler::finish() {
  switchTo(Section::Hot);
  cold_start_ = offset();
  const size_t size = cold_start_ + (other_.end - other_.begin);
  std::vector<uint8_t>& bytes = buffers_[0];
  if (bytes.size() < size) bytes.resize(size);
  std::copy(other_.begin, other_.end, bytes.data() + cold_start_);
  const auto final = [this](Position place) { return place.offset + (place.is_cold != 0 ? cold_start_ : 0); };
  for (const Reference& reference : references_) {
    const uint32_t end = final(reference.place) + sizeof(int32_t);
    const void* target = reference.is_label ? address_ + final(labels_[reference.target])
                                            : reinterpret_cast<const void*>(reference.target);
    writeDisplacement(bytes.data() + end, address_ + end + reference.rest, target);
  }
  return {bytes.data(), size};
}

}  // namespace limb::isel
